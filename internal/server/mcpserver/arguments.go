package mcpserver

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/service"
)

func invalid(format string, args ...any) error {
	return usererr.Errorf(usererr.Invalid, format, args...)
}

// decodeArguments reads a call's arguments into in. A null counts as left out. Each
// error is worded so that the model can correct its call.
func decodeArguments(raw json.RawMessage, schema *jsonschema.Schema, in any) error {
	var given map[string]any
	if len(raw) > 0 && json.Unmarshal(raw, &given) != nil {
		return invalid("the arguments are not an object; give them by name: %s", strings.Join(schema.PropertyOrder, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		property := schema.Properties[name]
		if property == nil {
			return invalid("unknown argument %.100q; this tool takes %s", name, strings.Join(schema.PropertyOrder, ", "))
		}
		if given[name] == nil {
			continue
		}
		if _, isWrite := in.(*rememberArguments); isWrite && name == "user" && given[name] == "" {
			return service.ErrEmptyUser
		}
		// Encoding the value again also turns 10.0, as Gemini writes a number, into 10.
		one, err := json.Marshal(map[string]any{name: given[name]})
		if err != nil || json.Unmarshal(one, in) != nil {
			return invalid("the argument %s must be %s", name, describe(name, property))
		}
	}
	for _, name := range schema.Required {
		if given[name] == nil {
			return invalid("the argument %s is missing; it must be %s", name, describe(name, schema.Properties[name]))
		}
	}
	return nil
}

func describe(name string, s *jsonschema.Schema) string {
	switch name {
	case "metadata":
		return `a list such as ["name=value"]`
	case "turns":
		return `a list such as [{"role": "user", "content": "Hello."}]`
	case "timezone":
		return `a time zone such as "Europe/Berlin", "UTC" or "+02:00"`
	}
	return typeNames[s.Type]
}

var typeNames = map[string]string{
	"string":  "a string",
	"integer": "a whole number",
	"boolean": "true or false",
	"array":   "a list of strings",
}

// labels are a memory's metadata. The schema asks for a list of "name=value", since some
// APIs refuse an object whose properties are not named. An object is taken too.
type labels map[string]string

func (l *labels) UnmarshalJSON(raw []byte) error {
	var entries []string
	if json.Unmarshal(raw, &entries) != nil {
		return json.Unmarshal(raw, (*map[string]string)(l))
	}
	parsed, err := service.ParseMetadata(entries)
	if err != nil {
		return err
	}
	*l = parsed
	return nil
}
