package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/skein/skein/internal/store"
)

// A table is a place in a config file. It knows the line of each key below it.
type table struct {
	file  string
	lines map[string]int
	path  string
}

func (t table) sub(key string) table { return table{t.file, t.lines, t.path + "\x00" + key} }

func (t table) has(key string) bool { return t.lines[t.sub(key).path] > 0 }

// errorf describes a fault at a key, or at the table itself if it lacks the key.
func (t table) errorf(key, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", t.file, cmp.Or(t.lines[t.sub(key).path], t.lines[t.path], 1), fmt.Errorf(format, args...))
}

// tableOf returns the top of a document that is known to parse.
func tableOf(file string, document []byte) table {
	var parser unstable.Parser
	top := table{file: file, lines: map[string]int{}}
	var note func(within table, node *unstable.Node) table
	note = func(within table, node *unstable.Node) table {
		for keys := node.Key(); keys.Next(); {
			within = within.sub(string(keys.Node().Data))
			top.lines[within.path] = cmp.Or(top.lines[within.path], parser.Shape(keys.Node().Raw).Start.Line)
		}
		if node.Kind == unstable.KeyValue && node.Value().Kind == unstable.InlineTable {
			for members := node.Value().Children(); members.Next(); {
				note(within, members.Node())
			}
		}
		return within
	}
	parser.Reset(document)
	for current := top; parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			note(current, node)
		} else {
			current = note(top, node)
		}
	}
	return top
}

// require asks for at least one of the keys.
func (t table) require(keys ...string) error {
	if slices.ContainsFunc(keys, t.has) {
		return nil
	}
	return t.errorf("", "this table needs %s; config.example.toml shows how", strings.Join(keys, " or "))
}

func (t table) oneOf(key, value string, choices ...string) error {
	if !t.has(key) || slices.Contains(choices, value) {
		return nil
	}
	return t.errorf(key, "%s cannot be %q; %s", key, value, suggest(value, choices))
}

func (t table) secrets(names ...string) error {
	for _, name := range names {
		if t.has(name+"_env") && t.has(name+"_file") {
			return t.errorf(name+"_file", "both %s_env and %[1]s_file are set; remove one", name)
		}
	}
	return nil
}

func (t table) collection(name string) error {
	if err := store.CheckName(name); err != nil && t.has("collection") {
		return t.errorf("collection", "%w", err)
	}
	return nil
}

func (t table) webAddress(key, value string) error {
	if u, err := url.Parse(value); t.has(key) && (err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http") {
		return t.errorf(key, "%s is no web address; start it with https://", key)
	}
	return nil
}

// suggest names the choice that was probably meant, or else all of them.
func suggest(wrong string, choices []string) string {
	distance := func(choice string) int { return levenshtein.ComputeDistance(strings.ToLower(wrong), choice) }
	nearest := slices.MinFunc(choices, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	if distance(nearest) <= max(min(2, len(nearest)/2), len(nearest)/3) {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use one of " + strings.Join(choices, ", ")
}

// locate describes a decoding error by its line. It never quotes the line, which
// may hold a secret.
func locate(file string, err error) error {
	bad, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("config %s: %w", file, err)
	}
	line, _ := bad.Position()
	cause := strings.TrimPrefix(bad.Error(), "toml: ")
	switch _, goType, _ := strings.Cut(cause, " of type "); {
	case expected[goType] != "":
		cause = "the value has the wrong type; write " + expected[goType]
	case strings.Contains(cause, "cannot be stored in"):
		cause = "the number is out of range; check it"
	case strings.Contains(cause, "U+00C2"), strings.Contains(cause, "U+00E2"): // The library names a character's first byte.
		cause = "the line has a no-break space, a curly quote or the like; type it again in plain characters"
	case strings.Contains(cause, "escape"):
		cause += "; put text with backslashes in 'single quotes'"
	default:
		cause += "; config.example.toml shows the form"
	}
	return fmt.Errorf("%s:%d: %s", file, line, cause)
}

var expected = map[string]string{
	"string": "text in quotes", "[]string": `a list, as in ["a", "b"]`, "bool": "true or false",
	"map[string]string": `a table, as in { "eng-*" = "engineering" }`,
	"uint16":            "a number without quotes", "int32": "a number without quotes",
}

// checkKeys refuses the first key that Config lacks. The decoder's own check would
// let one through in the wrong case.
func (t table) checkKeys() error {
	for _, path := range slices.SortedFunc(maps.Keys(t.lines), func(a, b string) int { return cmp.Compare(t.lines[a], t.lines[b]) }) {
		if fault := unknownKey(strings.Split(path, "\x00")[1:]); fault != "" {
			return fmt.Errorf("%s:%d: %s", t.file, t.lines[path], fault)
		}
	}
	return nil
}

// unknownKey follows a key's path through Config, and describes the first step that
// it lacks, if any.
func unknownKey(path []string) string {
	within := reflect.TypeFor[Config]()
	for _, key := range path {
		if within.Kind() == reflect.Pointer {
			within = within.Elem()
		}
		if within.Kind() == reflect.Map {
			within = within.Elem() // The key is a source's name.
			continue
		} else if within.Kind() != reflect.Struct {
			return fmt.Sprintf("unknown key %q; remove it", key)
		}
		fields := map[string]reflect.Type{}
		for field := range within.Fields() {
			if name := field.Tag.Get("toml"); name != "-" && name != "" {
				fields[name] = field.Type
			}
		}
		within = fields[key]
		switch {
		case within != nil:
		case fields[key+"_env"] != nil:
			return fmt.Sprintf("unknown key %q; a secret stays out of this file, so use %[1]s_env or %[1]s_file", key)
		default:
			return fmt.Sprintf("unknown key %q; %s", key, suggest(key, slices.Sorted(maps.Keys(fields))))
		}
	}
	return ""
}
