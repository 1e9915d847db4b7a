package plugin

import (
	"encoding/json"
	"fmt"
	"maps"
	"mime"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"go.yaml.in/yaml/v3"

	"srelens/internal/app/httpapi"
)

var openAPI = sync.OnceValue(func() (document object) {
	text, err := os.ReadFile("../../../api/openapi.yaml")
	if err == nil {
		err = yaml.Unmarshal([]byte(strings.ReplaceAll(string(text), "#/components/schemas/", "#/$defs/")), &document)
	}
	if err != nil {
		panic(err)
	}
	return document
})

func dig(from any, keys ...string) object {
	for _, key := range keys {
		parent, _ := from.(object)
		from = parent[key]
	}
	found, _ := from.(object)
	return found
}

// operations returns the plugin's documented operations by route.
func operations() map[string]object {
	all := map[string]object{}
	for path, item := range dig(openAPI(), "paths") {
		for method := range dig(item) {
			if method != "parameters" && !strings.Contains(fmt.Sprint(dig(item, method)["tags"]), "serve") {
				all[strings.ToUpper(method)+" "+path] = dig(item, method)
			}
		}
	}
	return all
}

var parameter = regexp.MustCompile(`\{\w+\}`)

func TestRoutesAreThoseOfTheOpenAPIFile(t *testing.T) {
	served := slices.Sorted(slices.Values(httpapi.Routes(new(site))))
	if diff := cmp.Diff(slices.Sorted(maps.Keys(operations())), served); diff != "" {
		t.Errorf("-documented +served:\n%s", diff)
	}
}

// conform checks an answer, and the request if it was accepted, against their route's description.
func (w *world) conform(req *backend.CallResourceRequest, a answer) {
	w.Helper()
	for route, operation := range operations() {
		if !regexp.MustCompile("^" + parameter.ReplaceAllString(route, "[^/]+") + "$").MatchString(req.Method + " " + req.Path[len("v1"):]) {
			continue
		}
		response := dig(operation, "responses", strconv.Itoa(a.status))
		if a.status < 300 {
			w.succeeded.Store(route, true)
			if len(req.Body) > 0 {
				w.validate(route, dig(operation, "requestBody", "content", "application/json", "schema"), strings.TrimPrefix(string(req.Body), "\ufeff"))
			}
		} else if response == nil {
			response = dig(operation, "responses", "default")
		}
		if ref, ok := response["$ref"].(string); ok {
			response = dig(openAPI(), strings.Split(ref, "/")[1:]...)
		}
		w.conformResponse(fmt.Sprint(route, " ", a.status), response, a)
	}
}

func (w *world) conformResponse(name string, response object, a answer) {
	w.Helper()
	for header := range dig(response, "headers") {
		if a.header.Get(header) == "" {
			w.Errorf("%s lacks the header %s", name, header)
		}
	}
	mediaType, _, _ := mime.ParseMediaType(a.header.Get("Content-Type"))
	switch schema := dig(response, "content", mediaType, "schema"); {
	case response == nil, schema == nil && (a.body != "" || response["content"] != nil):
		w.Errorf("%s as %q is not documented", name, mediaType)
	case mediaType == "application/json":
		w.validate(name, schema, a.body)
	case mediaType == "text/event-stream":
		w.validate(name, schema, a.events()...)
	}
}

func (w *world) validate(name string, schema object, values ...string) {
	w.Helper()
	if schema == nil {
		w.Errorf("%s has no schema", name)
		return
	}
	resolved, err := resolve(schema)
	for i := 0; err == nil && i < len(values); i++ {
		var value any
		if err = json.Unmarshal([]byte(values[i]), &value); err == nil {
			err = resolved.Validate(value)
		}
	}
	if err != nil {
		message := err.Error()
		w.Errorf("%s departs from the OpenAPI file: %s", name, message[max(0, len(message)-500):])
	}
}

// resolvedSchemas are kept by their text, since resolving one takes far longer than a request.
var resolvedSchemas sync.Map

func resolve(schema object) (*jsonschema.Resolved, error) {
	key, _ := json.Marshal(schema)
	if known, ok := resolvedSchemas.Load(string(key)); ok {
		return known.(*jsonschema.Resolved), nil
	}
	root := closed(schema, true).(object)
	root["$defs"] = closed(dig(openAPI(), "components", "schemas"), false)
	var parsed jsonschema.Schema
	text, _ := json.Marshal(root)
	if err := json.Unmarshal(text, &parsed); err != nil {
		return nil, err
	}
	resolved, err := parsed.Resolve(nil)
	if err == nil {
		resolvedSchemas.Store(string(key), resolved)
	}
	return resolved, err
}

// closed returns a copy of a schema that also refuses fields that it does not
// describe. Only a whole value is closed, not the parts that allOf joins.
func closed(node any, whole bool) any {
	if list, ok := node.([]any); ok {
		parts := make([]any, len(list))
		for i, part := range list {
			parts[i] = closed(part, false)
		}
		return parts
	}
	schema, ok := node.(object)
	if !ok {
		return node
	}
	out := object{}
	for key, child := range schema {
		out[key] = closed(child, key == "items")
	}
	for name, property := range dig(schema, "properties") {
		dig(out, "properties")[name] = closed(property, true)
	}
	if whole && (out["properties"] != nil || out["$ref"] != nil || out["allOf"] != nil) {
		out["unevaluatedProperties"] = false
	}
	return out
}
