package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"srelens/internal/telemetry"
)

// New completes t with the Schema and Run of a handler whose arguments are the
// struct In. The handler sees only arguments that fit the schema.
//
// A field is optional if its json tag has omitempty or omitzero. Its jsonschema
// tag describes it, and an enum tag, such as `enum:"count,patterns"`, lists its
// values. If In has a method Target() string, it becomes the tool's Target.
// New panics if In has no schema, which is a mistake in the program.
func New[In any](t Tool, run func(context.Context, In) (Result, error)) Tool {
	schema, encoded, err := schemaOf(reflect.TypeFor[In]())
	if err != nil {
		panic(fmt.Sprintf("tool %s: %v", t.Name, err))
	}
	t.Schema = encoded
	t.Run = func(ctx context.Context, args json.RawMessage) (Result, error) {
		in, err := decode[In](schema, args)
		if err != nil {
			return Result{}, &telemetry.Error{Kind: telemetry.Invalid, Err: err}
		}
		return run(ctx, in)
	}
	if _, ok := any(new(In)).(targeted); ok {
		t.Target = func(args json.RawMessage) string {
			in, _ := decode[In](schema, args) // Run reports bad arguments
			return any(&in).(targeted).Target()
		}
	}
	return t
}

type targeted interface{ Target() string }

// schemas holds a *typeSchema for each type of arguments, because every run makes its tools anew.
var schemas sync.Map

type typeSchema struct {
	parsed  *jsonschema.Schema
	encoded json.RawMessage
}

// schemaOf returns values that all callers share, and none may change.
func schemaOf(typ reflect.Type) (*jsonschema.Schema, json.RawMessage, error) {
	if known, ok := schemas.Load(typ); ok {
		return known.(*typeSchema).parsed, known.(*typeSchema).encoded, nil
	}
	schema, err := jsonschema.ForType(typ, nil)
	if err != nil {
		return nil, nil, err
	}
	refine(schema, typ)
	encoded, err := json.Marshal(schema)
	if err == nil {
		schemas.Store(typ, &typeSchema{schema, slices.Clip(encoded)})
	}
	return schema, slices.Clip(encoded), err
}

// refine adds the enums of typ to its schema, and removes what some providers
// refuse: lists of types, and schemas that are a bare true or false.
func refine(s *jsonschema.Schema, typ reflect.Type) {
	for typ.Kind() == reflect.Pointer {
		typ = typ.Elem()
	}
	if len(s.Types) > 0 {
		s.Type, s.Types = s.Types[len(s.Types)-1], nil // the first is "null"
	}
	switch {
	case s.Type == "array":
		refine(s.Items, typ.Elem())
	case typ.Kind() == reflect.Map:
		refine(s.AdditionalProperties, typ.Elem())
	case s.Type == "object":
		s.AdditionalProperties = nil // decode refuses unknown names
		if s.Properties == nil {
			s.Properties = map[string]*jsonschema.Schema{}
		}
		for _, field := range reflect.VisibleFields(typ) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if property := s.Properties[name]; property != nil {
				refine(property, field.Type)
				setEnum(property, field.Tag.Get("enum"))
			}
		}
	}
}

func setEnum(s *jsonschema.Schema, tag string) {
	if tag == "" {
		return
	}
	if s.Items != nil {
		s = s.Items
	}
	for value := range strings.SplitSeq(tag, ",") {
		s.Enum = append(s.Enum, value)
	}
}
