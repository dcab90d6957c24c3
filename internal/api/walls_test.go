package api

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/internal/journal"
	"github.com/skein/skein/internal/keys"
	"github.com/skein/skein/internal/memory"
	"github.com/skein/skein/internal/model"
)

type schema struct {
	Ref        string `json:"$ref"`
	Type       any
	Enum       []any
	Required   []string
	Properties map[string]schema
	Items      *schema
}

// A target is a route or a tool, as the server itself describes it.
type target struct {
	name string
	// inputs holds its parameters and its body's fields.
	inputs   map[string]schema
	required []string
	readOnly bool
	send     func(secret string, values fields) string
}

// targets reads the OpenAPI document and the list of tools, so that whatever is
// added to either is tested unasked.
func (d *door) targets(secret string) (all []target) {
	document := decode[struct {
		Paths map[string]map[string]struct {
			Parameters []struct {
				Name, In string
				Required bool
				Schema   schema
			}
			RequestBody struct {
				Content map[string]struct{ Schema schema }
			}
		}
		Components struct{ Schemas map[string]schema }
	}](d, d.call("", http.MethodGet, DocumentPath, nil))
	var resolve func(schema) schema
	resolve = func(s schema) schema {
		if s.Ref != "" {
			s = document.Components.Schemas[s.Ref[strings.LastIndex(s.Ref, "/")+1:]]
		}
		s.Properties = maps.Clone(s.Properties)
		for name, property := range s.Properties {
			s.Properties[name] = resolve(property)
		}
		if s.Items != nil {
			s.Items = new(resolve(*s.Items))
		}
		return s
	}
	for path, methods := range document.Paths {
		for method, op := range methods {
			body := resolve(op.RequestBody.Content["application/json"].Schema)
			t := target{name: method + " " + path, inputs: map[string]schema{}, required: body.Required}
			maps.Copy(t.inputs, body.Properties)
			for _, p := range op.Parameters {
				if t.inputs[p.Name] = p.Schema; p.Required {
					t.required = append(t.required, p.Name)
				}
			}
			t.send = func(secret string, values fields) string {
				values, path, query := maps.Clone(values), path, url.Values{}
				for _, p := range op.Parameters {
					if value, given := values[p.Name]; given && p.In == "path" {
						path = strings.Replace(path, "{"+p.Name+"}", url.PathEscape(fmt.Sprint(value)), 1)
					} else if given {
						query.Set(p.Name, fmt.Sprint(value))
					}
					delete(values, p.Name)
				}
				w := d.call(secret, strings.ToUpper(method), path+"?"+query.Encode(), values)
				return fmt.Sprint(w.Code, " ", w.Body)
			}
			all = append(all, t)
		}
	}

	tools := decode[struct {
		Result struct {
			Tools []struct {
				Name        string
				InputSchema schema
				Annotations struct{ ReadOnlyHint bool }
			}
		}
	}](d, d.rpc(secret, "tools/list", fields{})).Result.Tools
	for _, tool := range tools {
		all = append(all, target{"tool " + tool.Name, tool.InputSchema.Properties, tool.InputSchema.Required, tool.Annotations.ReadOnlyHint, func(secret string, values fields) string {
			w := d.rpc(secret, "tools/call", fields{"name": tool.Name, "arguments": values})
			return fmt.Sprint(w.Code, " ", w.Body)
		}})
	}
	if len(document.Paths) < 10 || len(tools) < 5 || len(tools) >= 12 {
		d.Fatalf("found %d paths and %d tools", len(document.Paths), len(tools))
	}
	slices.SortFunc(all, func(a, b target) int { return strings.Compare(a.name, b.name) })
	return all
}

// example returns a value of the schema in which each required string is text.
func example(s schema, text string) any {
	switch kind := fmt.Sprint(s.Type); {
	case len(s.Enum) > 0:
		return s.Enum[len(s.Enum)-1]
	case strings.Contains(kind, "array"):
		return []any{example(*s.Items, text)}
	case kind == "object":
		object := fields{}
		for _, name := range s.Required {
			object[name] = example(s.Properties[name], text)
		}
		return object
	case kind == "string":
		return text
	case kind == "boolean":
		return true
	}
	return nil
}

// probes returns, for each input of t and each bait, a request with the bait in that
// input and the topic in the other required ones.
func (t target) probes(topic string, baits []string) (all []fields) {
	base := fields{}
	for _, name := range t.required {
		base[name] = example(t.inputs[name], topic)
	}
	if _, asks := t.inputs["question"]; asks {
		base["question"] = topic
	}
	all = append(all, base)
	for _, name := range slices.Sorted(maps.Keys(t.inputs)) {
		for i, bait := range baits {
			if value := example(t.inputs[name], bait); value != nil && (i == 0 || len(t.inputs[name].Enum) == 0) {
				probe := maps.Clone(base)
				probe[name] = value
				all = append(all, probe)
			}
		}
	}
	return all
}

const (
	us     = "bot@ours.example"
	shared = "shared@example.com"
)

// answers sends every probe to every target.
func (d *door) answers(secret string, baits []string, include func(target) bool) (all []string) {
	for _, t := range slices.DeleteFunc(d.targets(secret), func(t target) bool { return !include(t) }) {
		for _, probe := range t.probes(shared, baits) {
			answer := t.send(secret, probe)
			if strings.HasPrefix(answer, "5") || strings.HasPrefix(answer, "401") || strings.HasPrefix(answer, "429") {
				d.Fatalf("%s %v: %s", t.name, probe, answer)
			}
			all = append(all, fmt.Sprint(t.name, " ", probe, "\n", answer))
		}
	}
	return all
}

func (d *door) sameAnswers(absent, present []string) {
	d.Helper()
	for i := range absent {
		if absent[i] != present[i] {
			d.Errorf("what is out of scope shows.\nWhen absent: %s\nWhen present: %s", absent[i], present[i])
		}
	}
	if !slices.ContainsFunc(present, func(answer string) bool { return strings.Contains(answer, "ten percent") }) {
		d.Error("no answer has the key's own mail")
	}
}

// isRead is false for whatever is added unasked, unless it says that it only reads.
func isRead(t target) bool {
	return t.readOnly || strings.HasPrefix(t.name, "get ") || t.name == "post /v1/context" || strings.HasSuffix(t.name, "/sync") || t.name == "delete /v1/keys/{id}"
}

// Every answer to a key is the same, byte for byte, before and after another
// collection fills up, although each request names that collection's own ids.
func TestAKeyLearnsNothingOfAnotherCollection(t *testing.T) {
	eachDoor(t, func(d *door) {
		ours, theirs := d.fill(d.NewCollection(d), letter(shared, 1, "bob@example.com", us, "Bob's discount is ten percent, shared example.")), d.NewCollection(d)
		_, secret := d.key(keys.Terms{Rate: 1 << 30}, keys.Admin, ours)
		source := "source-" + ours.Name()
		d.must(journal.Save(d.Context(), d.system(), journal.Entry{Parts: []journal.Part{
			{Source: source, Collection: "{inbox}"}, {Source: source, Name: "our inbox", Collection: ours.Name()},
		}}))
		foreignKey, foreignSecret := d.key(keys.Terms{}, keys.Admin, ours, theirs)

		ns := model.NamespaceOf(theirs.Name())
		baits := []string{
			theirs.Name(), "*", "skein:system", "from:alice@theirs.example", "private@example.com", source, "their-" + source, foreignKey,
			ns.Message("email", shared).String(), model.ThreadOf(ns.Message("email", shared)).String(),
		}
		// A memory's id is random, so this one is there from the start.
		_, theirSecret := d.key(keys.Terms{}, keys.Write, theirs)
		remember := func(text string) string {
			return decode[memory.Receipt](d, d.call(theirSecret, http.MethodPost, "/v1/memories", fields{"text": text, "subject": shared, "key": shared})).ID.String()
		}
		baits = append(baits, remember("MARKER: the shared example is old."))
		absent := d.answers(secret, baits, isRead)

		remember("MARKER: the shared example is new.")
		d.fill(theirs, letter(shared, 2, "alice@theirs.example", us, "MARKER: Alice's discount is half, shared example."),
			letter("private@example.com", 3, "alice@theirs.example", us, "MARKER", shared))
		d.must(journal.Save(d.Context(), d.system(), journal.Entry{
			Parts: []journal.Part{
				{Source: source, Collection: "{inbox}", Error: "MARKER"},
				{Source: source, Name: "MARKER", Collection: theirs.Name()},
				{Source: "their-" + source, Collection: theirs.Name()},
			},
			Run: &journal.Run{ID: "1", Source: source, Collection: theirs.Name(), Error: "MARKER"},
		}))
		d.key(keys.Terms{}, keys.Read, theirs)
		revision := theirs.Now().Revision
		d.sameAnswers(absent, d.answers(secret, baits, isRead))

		for _, answer := range d.answers(secret, baits, func(t target) bool { return !isRead(t) }) {
			if strings.Contains(answer, "MARKER") || strings.Contains(answer, "\n201 ") {
				d.Errorf("a write reached beyond its collection: %s", answer)
			}
		}
		if theirs.Now().Revision != revision || slices.ContainsFunc(d.woken, func(part string) bool { return part != source+" our inbox" }) {
			d.Errorf("the other collection was written to, or its parts woken: %q", d.woken)
		}
		if w := d.call(foreignSecret, http.MethodGet, "/v1/messages/private@example.com?collection="+theirs.Name(), nil); !strings.Contains(w.Body.String(), "MARKER") {
			d.Errorf("the key of both collections gets %s", w.Body)
		}
	})
}

// The same holds within one inbox, where the hidden mail is in the very thread.
func TestANarrowedKeyLearnsNothingOfOtherMail(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.fill(d.NewCollection(d), letter(shared, 2, us, "bob@example.com", "Bob's discount is ten percent, shared example.", "private@example.com"))
		id := model.NamespaceOf(c.Name()).Message("email", "private@example.com")
		baits := []string{c.Name(), "*", "from:alice@theirs.example", "alice@theirs.example", "private@example.com", id.String(), model.ThreadOf(id).String(), "half discount"}
		_, byAddress := d.key(keys.Terms{Only: "Bob@example.com", Rate: 1 << 30}, keys.Read, c)
		_, byDomain := d.key(keys.Terms{Only: "example.com", Rate: 1 << 30}, keys.Read, c)
		all := func(target) bool { return true }
		absent := slices.Concat(d.answers(byAddress, baits, all), d.answers(byDomain, baits[:3], all))

		lookalike := letter("lookalike", 4, "bob@example.com.evil.example", "x@sub.example.com", "MARKER discount")
		lookalike.From.Name = "bob@example.com"
		parent := letter("private@example.com", 1, "alice@theirs.example", us, "MARKER: Alice's discount is half, shared example.")
		parent.Subject = "MARKER"
		d.fill(c, parent, letter("reply", 3, us, "alice@theirs.example", "MARKER", shared), lookalike)
		c.Add(letter("pending", 5, us, "alice@theirs.example", "MARKER"))
		_, writer := d.key(keys.Terms{}, keys.Write, c)
		for _, sources := range [][]string{nil, {"private@example.com"}, {"private@example.com", shared}} {
			draft := memory.Draft{Text: fmt.Sprint("MARKER: half discount, shared example ", len(sources)), Sources: sources}
			decode[memory.Receipt](d, d.call(writer, http.MethodPost, "/v1/memories", draft))
		}
		d.sameAnswers(absent, slices.Concat(d.answers(byAddress, baits, all), d.answers(byDomain, baits[:3], all)))
	})
}

func TestNothingIsOpenWithoutALiveKey(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		id, secret := d.key(keys.Terms{}, keys.Admin, c)
		_, expired := d.key(keys.Terms{Expires: time.Now().Add(-time.Minute)}, keys.Admin, c)
		targets := d.targets(secret)
		decode[keyRevoked](d, d.call(secret, http.MethodDelete, "/v1/keys/"+id, nil))
		for _, t := range targets {
			for _, key := range []string{"", "skein_guess", id, expired, secret} {
				if answer := t.send(key, t.probes("x", nil)[0]); !strings.HasPrefix(answer, "401 ") {
					d.Errorf("%s: %s", t.name, answer)
				}
			}
		}
	})
}
