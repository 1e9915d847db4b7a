package tool

import (
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// DescribeOnce returns the tools with each argument that several share described
// only in the first. It suits a model that reads them all together in every round.
func DescribeOnce(tools []Tool) []Tool {
	tools = slices.Clone(tools)
	described := map[[2]string]bool{}
	for i, t := range tools {
		for name, property := range gjson.GetBytes(t.Schema, "properties").ForEach {
			key := [2]string{name.Str, property.Get("description").Str}
			if described[key] {
				if shorter, err := sjson.DeleteBytes(tools[i].Schema, "properties."+gjson.Escape(name.Str)+".description"); err == nil {
					tools[i].Schema = shorter
				}
			}
			described[key] = true
		}
	}
	return tools
}
