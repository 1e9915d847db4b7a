package tool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// decode reads a call's arguments into In. Its errors tell a model what to change.
func decode[In any](schema *jsonschema.Schema, args json.RawMessage) (In, error) {
	var in In
	object, err := parseArguments(args)
	if err != nil {
		return in, err
	}
	fitted, err := fitObject(schema, object, "")
	if err != nil {
		return in, err
	}
	data, err := json.Marshal(fitted)
	if err != nil {
		return in, err
	}
	err = json.Unmarshal(data, &in)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return in, fmt.Errorf("argument %q cannot be the %s", mismatch.Field, mismatch.Value)
	}
	return in, err
}

// parseArguments reads a JSON object, keeping every digit of its numbers. No
// text at all, or null, is a call without arguments.
func parseArguments(args json.RawMessage) (map[string]any, error) {
	if len(bytes.TrimSpace(args)) == 0 {
		return map[string]any{}, nil
	}
	value, _ := parseJSON(args)
	object, ok := value.(map[string]any)
	switch {
	case ok:
		return object, nil
	case string(bytes.TrimSpace(args)) == "null":
		return map[string]any{}, nil
	default:
		return nil, errors.New("the arguments must be one JSON object")
	}
}

func parseJSON(data []byte) (value any, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return value, json.Valid(data) && decoder.Decode(&value) == nil
}

// fit returns value in the form that s asks for. Small models quote numbers and
// objects, and write one item for a list; where the meaning is beyond doubt,
// converting saves a round.
func fit(s *jsonschema.Schema, value any, name string) (any, error) {
	if text, ok := value.(string); ok && s.Type != "string" {
		if inner, ok := parseJSON([]byte(text)); ok && typeOf(inner) == strings.Replace(s.Type, "integer", "number", 1) {
			value = inner
		} else if pairs, ok := parsePairs(text); ok && s.Type == "object" {
			value = pairs
		}
	}
	switch got := typeOf(value); {
	case s.Type == "array":
		return fitList(s.Items, value, name)
	case s.Type == "object" && got == "object":
		return fitObject(s, value.(map[string]any), name+".")
	case s.Type == "object" && got == "string" && len(s.PropertyOrder) > 0:
		return nil, fmt.Errorf("argument %q must be an object, or text such as %s=%.40s; its keys are: %s", name, s.PropertyOrder[0], value, strings.Join(s.PropertyOrder, ", "))
	case s.Type == "string" && (got == "number" || got == "boolean"):
		value = fmt.Sprint(value)
	case s.Type == "integer" && got == "number":
		value = json.Number(strings.TrimSuffix(fmt.Sprint(value), ".0"))
	case s.Type != got:
		return nil, fmt.Errorf("argument %q must be of type %s, not %s", name, s.Type, got)
	}
	if len(s.Enum) > 0 && !slices.Contains(s.Enum, value) {
		return nil, fmt.Errorf("argument %q must be one of %v, not %q", name, s.Enum, value)
	}
	return value, nil
}

func fitList(item *jsonschema.Schema, value any, name string) (_ []any, err error) {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	for i := range list {
		if list[i], err = fit(item, list[i], name); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func fitObject(s *jsonschema.Schema, object map[string]any, prefix string) (_ map[string]any, err error) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		property := cmp.Or(s.Properties[key], s.AdditionalProperties)
		if property == nil {
			valid := cmp.Or(strings.Join(s.PropertyOrder, ", "), "none")
			return nil, fmt.Errorf("unknown argument %q; the valid ones are: %s", prefix+key, valid)
		}
		// Models fill in null or "" for what they mean to leave out. In a map,
		// though, "" is a value: it matches a missing label.
		meant := s.AdditionalProperties != nil || slices.Contains(s.Required, key)
		if object[key] == nil || (object[key] == "" && !meant) {
			delete(object, key)
		} else if object[key], err = fit(property, object[key], prefix+key); err != nil {
			return nil, err
		}
	}
	for _, key := range s.Required {
		if _, ok := object[key]; !ok {
			return nil, fmt.Errorf("argument %q is required", prefix+key)
		}
	}
	return object, nil
}

func typeOf(value any) string {
	switch value.(type) {
	case string:
		return "string"
	case json.Number:
		return "number"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	default:
		return "null"
	}
}
