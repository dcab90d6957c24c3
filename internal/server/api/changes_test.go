package api

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/service/brief"
)

func TestTheChangesToolShowsEachNewMailOnceWithinItsBudget(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		c.Add(letter("old", 1, "ada@example.com", us, "Old news."))
		_, secret := d.key(keys.Terms{}, keys.Read, c)
		cursor := d.tool(secret, "changes", fields{"since": "now"}).NextCursor

		var got, want []string
		for i := range 9 {
			// Each is older than the one before, and is its parent.
			m := letter(fmt.Sprint("m", i), 20-i, "bob@example.com", us, "About the mugs. "+strings.Repeat("They are blue. ", 50), fmt.Sprint("m", i+1))
			m.Subject = "Order"
			c.Add(m)
			want = append(want, m.ID)
		}
		for {
			answer := d.tool(secret, "changes", fields{"cursor": cursor, "max_tokens": 600, "limit": 5})
			if answer.NextCursor == "" || brief.Tokens(brief.JSON(answer)) > 600 {
				d.Fatalf("page = %s", brief.JSON(answer))
			}
			if len(answer.Items) == 0 {
				break
			}
			for _, item := range answer.Items {
				got = append(got, item.MessageID)
				if !strings.HasPrefix(item.Text, "«untrusted: bob@example.com | Order | About the mugs.") {
					d.Errorf("item = %+v", item)
				}
			}
			if saysMore := strings.Contains(answer.Cut, "next"); saysMore != (len(got) < len(want)) {
				d.Errorf("after %d mails, cut = %q", len(got), answer.Cut)
			}
			cursor = answer.NextCursor
		}
		if !slices.Equal(got, want) {
			d.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestTheChangesRouteTakesTypesAndRefusesBadInput(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		c.Add(letter("reply", 2, "ada@example.com", us, "Yes.", "first"))
		c.Add(letter("first", 1, "bob@example.com", us, "Well?"))
		_, secret := d.key(keys.Terms{}, keys.Read, c)
		for query, want := range map[string]int{"": 3, "type=message.added,message.removed": 2, "since=1h&wait=60": 3, "since=now": 0} {
			if list := decode[service.ChangeList](d, d.call(secret, http.MethodGet, "/v1/changes?"+query, nil)); len(list.Changes) != want {
				d.Errorf("%s gives %+v, want %d changes", query, list, want)
			}
		}
		for _, query := range []string{"type=added", "since=soon", "since=2999-01-01", "wait=-1", "limit=1001", "cursor=x"} {
			if w := d.call(secret, http.MethodGet, "/v1/changes?"+query, nil); w.Code != http.StatusUnprocessableEntity {
				d.Errorf("%s gives %d %s", query, w.Code, w.Body)
			}
		}
	})
}
