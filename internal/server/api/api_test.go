package api

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/service/brief"
	"github.com/skein/skein/internal/store/audit"
)

func TestContextForAMessage(t *testing.T) {
	eachDoor(t, func(d *door) {
		asked := letter("asked", 20, bob, us, "What was the price of the mugs? from:nobody", "hello")
		asked.Sighting = connectors.Sighting{Place: us, ProviderID: "<asked>"}
		offer := letter("offer", 1, us, bob, "The price of the mugs is 14 euros each.")
		offer.Sighting = connectors.Sighting{Place: us, ProviderID: "<offer>"}
		c := d.NewCollection(d)
		c.Add(asked, offer, letter("hello", 19, us, bob, "Happy new year."), letter("correction", 2, us, bob, "Sorry, I meant twelve.", "offer"),
			letter("thanks", 3, bob, us, "Noted.", "correction"), letter("bye", 4, bob, us, "Until March.", "thanks"),
			letter("pallet", 9, bob, us, "Our pallet arrived."), letter("unrelated", 9, "eve@example.com", us, "Lunch?"))
		_, secret := d.key(keys.Terms{}, keys.Read, c)

		var got []string
		for cursor, pages := "", 0; pages == 0 || cursor != ""; pages++ {
			answer := d.tool(secret, "context", fields{"message_id": "<asked>", "max_tokens": brief.MinBudget, "cursor": cursor})
			cursor = answer.NextCursor
			if brief.Tokens(brief.JSON(answer)) > brief.MinBudget || (cursor != "") != (answer.Cut != "") {
				d.Errorf("page = %s", brief.JSON(answer))
			}
			for _, item := range answer.Items {
				why := strings.TrimSuffix(strings.Fields(item.Why)[0], ";")
				if item.Provider != nil {
					item.MessageID = item.Provider.Place + item.Provider.ID
				}
				got = append(got, why+" "+item.MessageID)
			}
		}
		if want := []string{"earlier hello", "open asked", "match " + us + "<offer>", "later correction", "later bye", "other pallet"}; !slices.Equal(got, want) {
			d.Errorf("context = %q, want %q", got, want)
		}
	})
}

func TestContextFindsTheAnswerEarlyInTheSameThread(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		for i, text := range []string{"The zebra discount is twelve percent.", "One.", "Two.", "Three.", "Four.", "What was the zebra discount again?"} {
			m := letter(fmt.Sprint("t", i), 1+i, "bob@example.com", us, text, "t0")
			m.Sighting.ProviderID = fmt.Sprint("7:", i)
			c.Add(m)
		}
		_, secret := d.key(keys.Terms{}, keys.Read, c)
		if answer := brief.JSON(d.tool(secret, "context", fields{"message_id": "7:5", "question": " "})); !strings.Contains(answer, "twelve percent") {
			d.Errorf("context = %s", answer)
		}
	})
}

func TestContextKeepsToTheCollectionAskedFor(t *testing.T) {
	eachDoor(t, func(d *door) {
		asked := d.NewCollection(d)
		other := d.NewCollection(d)
		asked.Add(letter("a", 1, "bob@example.com", us, "The lease is signed."))
		other.Add(letter("b", 1, "bob@example.com", us, "The lease is void."))
		_, secret := d.key(keys.Terms{}, keys.Read, asked, other)
		answer := decode[brief.Answer](d, d.call(secret, http.MethodPost, "/v1/context?collection="+asked.Name(), fields{"question": "lease"}))
		if len(answer.Items) != 1 || answer.Items[0].MessageID != "a" {
			d.Errorf("context = %s", brief.JSON(answer))
		}
	})
}

func TestEachCallOfABatchCountsAgainstTheRate(t *testing.T) {
	eachDoor(t, func(d *door) {
		_, secret := d.key(keys.Terms{Rate: 2}, keys.Read, d.NewCollection(d))
		var batch []fields
		for id := range 5 {
			batch = append(batch, fields{"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": fields{"name": "list_threads"}})
		}
		if body := d.call(secret, http.MethodPost, "/mcp", batch).Body.String(); strings.Count(body, "slow down") != 3 {
			d.Errorf("answers = %s", body)
		}
	})
}

func TestPagesCoverEverythingOnceAcrossCollections(t *testing.T) {
	eachDoor(t, func(d *door) {
		a := d.NewCollection(d)
		b := d.NewCollection(d)
		for i := range 12 {
			id := fmt.Sprint("m", i)
			a.Add(letter(id, 1+i%3, "ada@example.com", us, "The lease, clause "+id), letter("re-"+id, 1+i, us, "ada@example.com", "Agreed on the lease.", id))
			b.Add(letter(id, 1+i, "ada@example.com", us, "Another lease "+id, "root"))
		}
		_, secret := d.key(keys.Terms{}, keys.Read, a, b)
		walk := func(what string, want int, page func(cursor string) (ids []string, next string)) {
			var all []string
			for cursor := ""; len(all) == 0 || cursor != ""; {
				ids, next := page(cursor)
				all = append(all, ids...)
				cursor = next
				if len(ids) == 0 {
					break
				}
			}
			if distinct := slices.Compact(slices.Sorted(slices.Values(all))); len(all) != want || len(distinct) != want {
				d.Errorf("%s gave %d items, %d of them distinct; want %d", what, len(all), len(distinct), want)
			}
		}
		for name, tc := range map[string]struct {
			arguments fields
			want      int
		}{
			"search": {fields{"query": "lease", "by": "message"}, 36}, "list_threads": {fields{"limit": 5}, 13}, "get_thread": {fields{"id": "m0", "collection": b.Name()}, 12},
		} {
			walk(name, tc.want, func(cursor string) (ids []string, _ string) {
				tc.arguments["cursor"], tc.arguments["max_tokens"] = cursor, 600
				answer := d.tool(secret, name, tc.arguments)
				for _, item := range answer.Items {
					ids = append(ids, item.ID)
					if item.Collection == "" {
						d.Errorf("%s: no collection in %+v", name, item)
					}
				}
				return ids, answer.NextCursor
			})
		}
		for path, want := range map[string]int{"/v1/search?q=lease&": 13, "/v1/threads?": 13, "/v1/threads/m0?collection=" + b.Name() + "&": 12} {
			walk(path, want, func(cursor string) (ids []string, _ string) {
				type item struct {
					ID       string
					ThreadID string `json:"thread_id"`
				}
				page := decode[struct {
					Results, Threads, Messages []item
					NextCursor                 string `json:"next_cursor"`
				}](d, d.call(secret, http.MethodGet, path+"limit=5&cursor="+cursor, nil))
				for _, i := range slices.Concat(page.Results, page.Threads, page.Messages) {
					ids = append(ids, i.ID+i.ThreadID)
				}
				return ids, page.NextCursor
			})
		}
	})
}

func TestALongMessageIsPagedWithoutLoss(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		text := strings.Repeat("Clause 7 holds. 合同有效。", 150)
		c.Add(letter("long", 1, "ada@example.com", us, text))
		_, secret := d.key(keys.Terms{}, keys.Read, c)
		var whole string
		for cursor := ""; whole == "" || cursor != ""; {
			answer := d.tool(secret, "get_message", fields{"id": "long", "cursor": cursor, "max_tokens": 1000})
			_, part, _ := strings.Cut(answer.Items[0].Text, " | ")
			whole += strings.TrimRight(part, "…»")
			cursor = answer.NextCursor
		}
		if whole != "To: "+us+"\n\n"+text {
			d.Errorf("the pages give %d bytes: %.200s", len(whole), whole)
		}
	})
}

func TestRefusalsAreProblems(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		other := d.NewCollection(d)
		_, reader := d.key(keys.Terms{}, keys.Read, c)
		_, writer := d.key(keys.Terms{Grants: []keys.Grant{{Collection: other.Name(), Role: keys.Read}}}, keys.Write, c)
		_, slow := d.key(keys.Terms{Rate: 1}, keys.Read, c)
		d.call(slow, http.MethodGet, "/v1/key", nil)
		note := fields{"messages": []fields{{"message_id": "a", "text": "a"}}}
		for what, tc := range map[string]struct {
			status int
			got    *httptest.ResponseRecorder
		}{
			"a reader's write":        {403, d.call(reader, http.MethodPost, "/v1/messages", note)},
			"a write where it reads":  {403, d.call(writer, http.MethodPost, "/v1/messages?collection="+other.Name(), note)},
			"a writer's list of keys": {403, d.call(writer, http.MethodGet, "/v1/keys", nil)},
			"an export line":          {422, d.call(writer, http.MethodPost, "/v1/messages", fields{"raw": []string{`{"message_id":"a","text":"a","restore":{"format":1}}`}})},
			"a bad date":              {422, d.call(reader, http.MethodGet, "/v1/search?q=after:1/2/2026", nil)},
			"a bad cursor":            {422, d.call(reader, http.MethodGet, "/v1/threads?cursor=x", nil)},
			"too many results":        {422, d.call(reader, http.MethodGet, "/v1/search?q=a&limit=101", nil)},
			"a large body":            {413, d.call(reader, http.MethodPost, "/v1/context", fields{"text": strings.Repeat("a", maxBodyBytes)})},
			"no such route":           {404, d.call(reader, http.MethodGet, "/v1/nothing", nil)},
			"an unclean path":         {404, d.call(reader, http.MethodGet, "/v1/messages/.", nil)},
			"no such method":          {405, d.call(reader, http.MethodPut, "/v1/search", nil)},
			"another host":            {403, d.call(reader, http.MethodGet, "/v1/key", nil, "Host", "rebound.example")},
			"another origin":          {403, d.call(reader, http.MethodPost, "/mcp", nil, "Origin", "https://page.example")},
			"too fast":                {429, d.call(slow, http.MethodGet, "/v1/key", nil)},
		} {
			if header := tc.got.Header(); tc.got.Code != tc.status || header.Get("Content-Type") != "application/problem+json" || tc.status == 429 && header.Get("Retry-After") != "60" {
				d.Errorf("%s: %d %v %s; want %d", what, tc.got.Code, header, tc.got.Body, tc.status)
			}
		}
		decode[keys.Key](d, d.call(reader, http.MethodGet, "/v1/key", nil, "Host", "skein.example.com:7464", "Origin", "https://skein.example.com"))
	})
}

func TestAKeyMakesNoKeyThatOutdoesIt(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		ends := time.Now().Add(time.Hour).Truncate(time.Second)
		_, admin := d.key(keys.Terms{Expires: ends, Rate: 600}, keys.Admin, c)
		grants := []keys.Grant{{Collection: c.Name(), Role: keys.Write}}
		made := decode[service.NewKey](d, d.call(admin, http.MethodPost, "/v1/keys", fields{"agent": "helper", "grants": grants, "rate": 9999}))
		if !made.Expires.Equal(ends) || made.Rate != 600 {
			d.Errorf("key = %+v", made.Key)
		}
		if list := d.call(admin, http.MethodGet, "/v1/keys", nil).Body.String(); !strings.Contains(list, made.ID) || strings.Contains(list, made.Secret) || strings.Contains(list, "hash") {
			d.Errorf("keys = %s", list)
		}
		for _, only := range []string{"bob@example.com", ""} {
			if w := d.call(admin, http.MethodPost, "/v1/keys", fields{"agent": "helper", "grants": grants, "only": only}); w.Code != 422 {
				d.Errorf("a writer narrowed to %q: %d %s", only, w.Code, w.Body)
			}
		}
	})
}

func TestTheAuditLogSaysWhoWroteAndWhoWasShown(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		id, secret := d.key(keys.Terms{}, keys.Write, c)
		mail := "From: ada@example.com\nMessage-ID: <raw@example.com>\nSubject: Gate\n\nThe zebra code."
		decode[fields](d, d.call(secret, http.MethodPost, "/v1/messages", fields{"raw": []string{mail}, "messages": []fields{{"message_id": "n", "text": "Other."}}}, "X-Request-Id", "t1"))
		d.call(secret, http.MethodGet, "/v1/search?q=zebra", nil, "X-Request-Id", "t2")
		d.call(secret, http.MethodGet, "/v1/messages/n", nil, "X-Request-Id", "zebra is prose")
		d.rpc(secret, "tools/call", fields{"name": "get_thread", "arguments": fields{"id": "raw@example.com"}, "_meta": fields{"traceparent": "t3"}})
		d.must(d.service.Reads.Flush(d.Context()))

		m := c.All()[1]
		entries, err := audit.Find(d.Context(), c, d.system(), audit.Filter{ID: m.ID.String(), By: id})
		d.must(err)
		var got []string
		for _, e := range entries {
			got = append(got, e.Action+" "+e.Trace)
		}
		if want := []string{"write t1", "search t2", "get thread t3"}; !slices.Equal(got, want) || m.Sightings[0].Writer != "agent/"+id {
			d.Errorf("log = %q, want %q; sightings %+v", got, want, m.Sightings)
		}
		if all, _ := audit.Find(d.Context(), c, d.system(), audit.Filter{}); len(all) != 4 || strings.Contains(fmt.Sprint(all), "zebra") {
			d.Errorf("log = %+v", all)
		}
	})
}
