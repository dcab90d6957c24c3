package mcpserver

import (
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/skein/skein/internal/base/model"
)

// schemaOf returns T's schema in a form that every model's API takes. A host sends all its tools
// with each request, so one schema that the API refuses would make every request fail.
func schemaOf[T any]() *jsonschema.Schema {
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[model.ID](): {Type: "string"},
		reflect.TypeFor[zone]():     {Type: "string"},
		reflect.TypeFor[labels]():   {Type: "array", Items: &jsonschema.Schema{Type: "string"}},
	}})
	if err != nil {
		panic(err) // T is one of this package's types, so any test finds this.
	}
	simplify(schema)
	return schema
}

// simplify removes what Gemini refuses: lists of types, and additionalProperties.
// [decodeArguments] refuses unknown arguments instead.
func simplify(s *jsonschema.Schema) {
	if i := slices.IndexFunc(s.Types, func(t string) bool { return t != "null" }); i >= 0 {
		s.Type = s.Types[i]
		s.Types = nil
	}
	s.AdditionalProperties = nil
	if s.Items != nil {
		simplify(s.Items)
	}
	for _, property := range s.Properties {
		simplify(property)
	}
}
