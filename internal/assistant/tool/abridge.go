package tool

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Abridge returns tools made by New with shorter schemas, for a model that reads
// them all together in every round. They take the same calls as before.
//
// An argument that several share is described only in the first, an object of
// texts is offered as one text, and the needless arguments are left out.
func Abridge(tools []Tool, needless ...string) []Tool {
	tools = slices.Clone(tools)
	described := map[[2]string]bool{}
	for i, t := range tools {
		var properties []string
		for name, property := range gjson.GetBytes(t.Schema, "properties").ForEach {
			if slices.Contains(needless, name.Str) {
				continue
			}
			schema := asPairs(property)
			if description := gjson.Get(schema, "description"); description.Exists() {
				key := [2]string{name.Str, description.Str}
				if described[key] {
					schema = strings.Replace(schema, `,"description":`+description.Raw, "", 1)
				}
				described[key] = true
			}
			properties = append(properties, name.Raw+":"+schema)
		}
		schema := `{"type":"object","properties":{` + strings.Join(properties, ",") + `}`
		if required := gjson.GetBytes(t.Schema, "required"); required.Exists() {
			schema += `,"required":` + required.Raw
		}
		tools[i].Schema = json.RawMessage(schema + "}")
	}
	return tools
}

// asPairs turns the schema of an object of texts into that of the text which parsePairs reads.
func asPairs(schema gjson.Result) string {
	var pairs []string
	for name, property := range schema.Get("properties").ForEach {
		if property.Raw != `{"type":"string"}` {
			return schema.Raw
		}
		pairs = append(pairs, name.Str+"=…")
	}
	if len(pairs) == 0 {
		return schema.Raw
	}
	return `{"type":"string","description":"any of ` + strings.Join(pairs, ", ") + `"}`
}

// parsePairs reads "a=1, b=2" as an object.
func parsePairs(text string) (map[string]any, bool) {
	object := map[string]any{}
	for pair := range strings.SplitSeq(text, ",") {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, false
		}
		object[strings.TrimSpace(name)] = strings.Trim(value, ` "'`)
	}
	return object, true
}
