package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestEveryRouteAndToolRefusesAnUnknownField(t *testing.T) {
	eachDoor(t, func(d *door) {
		_, secret := d.key(keys.Terms{}, keys.Admin, d.NewCollection(d))
		for _, t := range d.targets(secret) {
			probe := t.probes("x", nil, 1)[0]
			probe["user_id"] = "alice"
			answer := t.send(secret, probe)
			if !strings.HasPrefix(answer, "422 ") && !strings.Contains(answer, `"isError":true`) {
				d.Errorf("%s: %s", t.name, answer)
			}
		}
	})
}

func TestAnUnknownNameIsAnsweredWithThoseThatExist(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		foreign := d.NewCollection(d)
		foreign.Add(graphtest.Mail("a", "Theirs."))
		_, secret := d.key(keys.Terms{}, keys.Write, c)
		tool := func(name string, arguments any) fields {
			return fields{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": fields{"name": name, "arguments": arguments}}
		}
		for _, tc := range []struct {
			method, target string
			body           any
			want           string
		}{
			{"GET", "/v1/memories?user_id=alice", nil, "user_id\\\"; its query parameters are q, as_of, past, type, subject, key, metadata, collection, user, all_users, timezone, limit, cursor"},
			{"GET", "/v1/search?q=x&from=y", nil, "its query parameters are q, mode, by"},
			{"GET", "/v1/search?q=x&q=y", nil, "give it once"},
			{"GET", "/v1/memories?subject=a;b", nil, "percent-encode"},
			{"GET", "/v1/memories?metadata=alice", nil, "name=value"},
			{"GET", "/v1/memories", fields{"subject": "a"}, "reads no body"},
			{"GET", "/v1/threads?collection=typo", nil, c.Name()},
			{"POST", "/v1/context", fields{"query": "x"}, "body.query is an unknown field; use one of about, all_users, cursor, filter, from, max_tokens, message_id, question, text, user"},
			{"POST", "/v1/messages", fields{"messages": []fields{{"message_id": "a", "text": "a", "to": []fields{{"email": "x"}}}}}, "use one of address, name"},
			{"POST", "/mcp?collection=x", tool("list_threads", nil), "no query parameters"},
			{"POST", "/mcp", tool("search", fields{"query": "x", "from": "y"}), "this tool takes query, sort, by, limit, timezone, user, all_users, collection, max_tokens, cursor"},
			{"POST", "/mcp", tool("search", fields{"query": "x", "collection": "typo"}), c.Name()},
			{"POST", "/mcp", tool("search", fields{"query": nil}), "query is missing; it must be a string"},
			{"POST", "/mcp", tool("search", fields{"query": "x", "limit": "ten"}), "limit must be a whole number"},
			{"POST", "/mcp", tool("search", []int{1}), "not an object"},
			{"POST", "/mcp", tool("remember", fields{"text": "x", "sources": "a"}), "sources must be a list of strings"},
			{"POST", "/mcp", tool("remember", fields{"text": "x", "metadata": []string{"a"}}), "name=value"},
			{"POST", "/mcp", tool("remember", fields{"text": "x", "expires": "next week"}), "expires is not a date; write it like 2026-03-31"},
			{"POST", "/mcp", tool("search", fields{"query": "x"}), "no messages at all"},
			{"GET", "/v1/search?q=x", nil, "no messages at all"},
		} {
			if body := d.call(secret, tc.method, tc.target, tc.body).Body.String(); !strings.Contains(body, tc.want) || strings.Contains(body, foreign.Name()) {
				d.Errorf("%s %s %v: %s, want %q", tc.method, tc.target, tc.body, body, tc.want)
			}
		}
	})
}

func TestToolsTakeArgumentsAsModelsWriteThem(t *testing.T) {
	eachDoor(t, func(d *door) {
		_, secret := d.key(keys.Terms{}, keys.Write, d.NewCollection(d))
		d.tool(secret, "remember", fields{"text": "The rent is 900.", "observed": "2026-01-05T15:00:00", "metadata": fields{"user": "ada"}, "sources": nil})
		d.tool(secret, "remember", fields{"text": "The door is red.", "observed": "2026-01-06", "expires": "2026-02-01", "metadata": []string{"user=ben"}})
		for _, tc := range []struct {
			arguments fields
			want      string
		}{
			{fields{"as_of": "2026-01-04"}, ""},
			{fields{"as_of": "2026-01-05", "limit": nil}, "2026-01-05T15:00:00Z"},
			{fields{"as_of": "2026-01-31", "metadata": []string{"user=ben"}}, "2026-01-06T00:00:00Z"},
			{fields{"as_of": "2026-02-01", "metadata": fields{"user": "ben"}}, ""},
			{fields{"as_of": "", "limit": json.RawMessage("5.0")}, "2026-01-05T15:00:00Z"},
		} {
			var got string
			for _, item := range d.tool(secret, "recall", tc.arguments).Items {
				got += item.Date
			}
			if got != tc.want {
				d.Errorf("recall %v gives memories of %q, want %q", tc.arguments, got, tc.want)
			}
		}
	})
}

// checkPlain fails for what Gemini's or OpenAI's API refuses in a tool's schema.
func (d *door) checkPlain(path string, s fields) {
	for keyword := range s {
		if !slices.Contains([]string{"type", "description", "properties", "required", "items"}, keyword) {
			d.Errorf("%s has %s", path, keyword)
		}
	}
	switch s["type"] {
	case "string", "integer", "number", "boolean":
	case "array":
		items, _ := s["items"].(fields)
		d.checkPlain(path+"[]", items)
	case "object":
		properties, _ := s["properties"].(fields)
		if len(properties) == 0 {
			d.Errorf("%s has no properties", path)
		}
		for name, property := range properties {
			schema, _ := property.(fields)
			d.checkPlain(path+"."+name, schema)
		}
	default:
		d.Errorf("%s has the type %v", path, s["type"])
	}
}

func TestToolSchemasArePlainAndTrue(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		c.Add(letter(shared, 1, "bob@example.com", us, "Could you send me a shared example?"))
		_, secret := d.key(keys.Terms{}, keys.Write, c)
		task := d.tool(secret, "tasks", fields{}).Items[0].Task.ID
		fact := d.tool(secret, "remember", fields{"text": "A fact.", "sources": []string{shared}}).Items[0].ID
		spare := d.tool(secret, "remember", fields{"text": "Another."}).Items[0].ID
		arguments := map[string]fields{
			"context": {"question": "example"}, "search": {"query": "nothing"}, "get_message": {"id": shared}, "get_thread": {"id": shared},
			"remember": {"text": "A third."}, "why": {"id": fact}, "feedback": {"id": fact, "helpful": true}, "forget": {"id": spare},
			"close_task": {"id": task},
		}
		type tool struct {
			Name                      string
			InputSchema, OutputSchema fields
		}
		for _, tool := range decode[struct{ Result struct{ Tools []tool } }](d, d.rpc(secret, "tools/list", fields{})).Result.Tools {
			d.checkPlain(tool.Name, tool.InputSchema)
			d.checkPlain(tool.Name+"'s answer", tool.OutputSchema)

			// Clients check an answer against its schema.
			var schema jsonschema.Schema
			encoded, err := json.Marshal(tool.OutputSchema)
			d.must(err)
			d.must(json.Unmarshal(encoded, &schema))
			resolved, err := schema.Resolve(nil)
			d.must(err)
			w := d.rpc(secret, "tools/call", fields{"name": tool.Name, "arguments": arguments[tool.Name]})
			if err := resolved.Validate(decode[struct{ Result fields }](d, w).Result["structuredContent"]); err != nil {
				d.Errorf("%s: %v in %s", tool.Name, err, w.Body)
			}
		}
	})
}

func TestANameMayStandForManyHandles(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		messages := []connectors.Message{letter("ada", 1, "ada@example.com", us, "The lease.")}
		for i := range 600 {
			line := graphtest.Line(fmt.Sprint("l", i), 0, "The lease.")
			line.From = connectors.Address{Address: fmt.Sprint("slack:U", i), Name: "John Doe", Email: fmt.Sprintf("j%d@example.com", i)}
			messages = append(messages, line)
		}
		c.Add(messages...)
		_, secret := d.key(keys.Terms{}, keys.Read, c)
		found := decode[service.Results](d, d.call(secret, http.MethodGet, "/v1/search?q=lease+-from:john", nil)).Results
		if len(found) != 1 || found[0].Hits[0].MessageID != "ada" {
			d.Errorf("found %+v", found)
		}
		if w := d.call(secret, http.MethodGet, "/v1/search?q="+strings.Repeat("+-from:john", 5), nil); w.Code != 422 || !strings.Contains(w.Body.String(), "fuller name") {
			d.Errorf("over the limit: %d %s", w.Code, w.Body)
		}
	})
}
