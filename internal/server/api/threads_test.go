package api

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/domain/inbox"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/testkit/graphtest"
)

const bob = "bob@example.com"

// inbox returns a new collection whose own addresses are those at our domain.
func (d *door) inbox(messages ...connectors.Message) graphtest.Collection {
	c := d.NewCollection(d)
	c.Add(messages...)
	_, admin := d.key(keys.Terms{}, keys.Admin, c)
	decode[service.Policy](d, d.call(admin, http.MethodPut, "/v1/policy", fields{"me": []string{"ours.example"}}))
	return c
}

func TestAListOfThreadsSaysWhoseTurnItIs(t *testing.T) {
	eachDoor(t, func(d *door) {
		question := letter("question", 3, bob, us, "Where is my order?")
		question.Attachments = []connectors.Attachment{{Name: "order.png", Type: "image/png", Size: 9}}
		receipt := letter("receipt", 4, us, bob, "We have your mail.", "question")
		receipt.Bulk = true
		c := d.inbox(question, receipt, letter("offer", 1, us, "eve@example.org", "Shall we?"))

		for only, want := range map[string][]inbox.State{"": {inbox.Unanswered, inbox.Awaiting}, bob: {inbox.Unanswered}} {
			_, secret := d.key(keys.Terms{Only: only}, keys.Read, c)
			threads := decode[service.ThreadList](d, d.call(secret, http.MethodGet, "/v1/threads", nil)).Threads
			var states []inbox.State
			for _, thread := range threads {
				states = append(states, thread.State)
			}
			if !slices.Equal(states, want) {
				d.Fatalf("only %q: states = %q", only, states)
			}
			if got := threads[0]; got.From.Address != us || got.To[0].Address != bob || !got.HasAttachments || got.StateID == got.LatestID {
				d.Errorf("summary = %+v", got)
			}
			item := d.tool(secret, "list_threads", fields{}).Items[0]
			if item.MessageID != "question" || item.State != "unanswered" || !item.HasAttachments || !slices.Equal(item.To, []string{us}) ||
				!strings.Contains(item.Text, "Where is my order?") {
				d.Errorf("item = %+v", item)
			}
		}
	})
}

func TestAThreadIsReadFromItsEndWhileRepliesArrive(t *testing.T) {
	eachDoor(t, func(d *door) {
		type pager func(secret, cursor string) (ids []string, next string)
		overHTTP := func(secret, cursor string) (ids []string, _ string) {
			page := decode[service.Thread](d, d.call(secret, http.MethodGet, "/v1/threads/m1?sort=newest&limit=2&cursor="+cursor, nil))
			for _, m := range page.Messages {
				ids = append(ids, m.MessageID)
			}
			return ids, page.NextCursor
		}
		overMCP := func(secret, cursor string) (ids []string, _ string) {
			page := d.tool(secret, "get_thread", fields{"id": "m1", "sort": "newest", "max_tokens": 500, "cursor": cursor})
			for _, item := range page.Items {
				ids = append(ids, item.MessageID)
			}
			return ids, page.NextCursor
		}
		for _, read := range []pager{overHTTP, overMCP} {
			c := d.NewCollection(d)
			for day := 1; day <= 5; day++ {
				c.Add(letter(fmt.Sprint("m", day), day, bob, us, strings.Repeat(fmt.Sprint("Day ", day, ". "), 40), "m1"))
			}
			_, secret := d.key(keys.Terms{}, keys.Read, c)
			got, cursor := read(secret, "")
			if cursor == "" {
				d.Fatal("one page has the whole thread")
			}
			for cursor != "" {
				c.Add(letter(fmt.Sprint("new", len(got)), 9, us, bob, "Meanwhile.", "m2"))
				ids, next := read(secret, cursor)
				got = append(got, ids...)
				cursor = next
			}
			if want := []string{"m5", "m4", "m3", "m2", "m1"}; !slices.Equal(got, want) {
				d.Errorf("read %q", got)
			}
		}
	})
}
