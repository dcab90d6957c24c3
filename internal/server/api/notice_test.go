package api

import (
	"net/http"
	"strings"
	"testing"

	"github.com/skein/skein/internal/govern/keys"
)

func TestAnswersFromAnUnfinishedCopySaySo(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		c.Add(letter("m1", 1, "bob@example.com", us, "The kiln is mended."))
		_, whole := d.key(keys.Terms{Rate: 1 << 30}, keys.Read, c)
		_, narrowed := d.key(keys.Terms{Rate: 1 << 30, Only: "bob@example.com"}, keys.Read, c)
		check := func(secret string, want bool) {
			answers := map[string]string{}
			for _, path := range []string{
				"/v1/search?q=kiln", "/v1/threads", "/v1/threads/m1", "/v1/messages/absent", "/v1/memories",
				"/v1/people", "/v1/people/bob@example.com", "/v1/people/absent",
			} {
				answers[path] = d.call(secret, http.MethodGet, path, nil).Body.String()
			}
			for tool, arguments := range map[string]fields{
				"search": {"query": "kiln"}, "context": {"question": "kiln"}, "get_thread": {"id": "m1"}, "list_threads": nil, "people": nil, "recall": nil,
			} {
				answers[tool] = d.tool(secret, tool, arguments).Notice
			}
			for asked, answer := range answers {
				if strings.Contains(answer, "has not finished") != want {
					d.Errorf("unfinished is %t, and %s answers %q", want, asked, answer)
				}
			}
		}
		check(whole, false)
		c.MarkUnfinished(d.Context())
		check(whole, true)
		check(narrowed, true)
	})
}

func TestAThreadSaysThatItAnswersHeldMail(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		c.Add(letter("attack", 1, "eve@example.net", us, override),
			letter("reply", 2, us, "bob@example.com", "Look at this.", "attack"),
			letter("orphan", 3, us, "bob@example.com", "Agreed.", "absent"))
		for _, tc := range []struct {
			only, thread string
			want         bool
		}{{"", "reply", true}, {us, "reply", true}, {"bob@example.com", "reply", false}, {"", "orphan", false}} {
			_, secret := d.key(keys.Terms{Only: tc.only}, keys.Read, c)
			for _, answer := range []string{
				d.call(secret, http.MethodGet, "/v1/threads/"+tc.thread, nil).Body.String(),
				d.tool(secret, "get_thread", fields{"id": tc.thread}).Notice,
			} {
				if strings.Contains(answer, "is held") != tc.want {
					d.Errorf("%+v: %q", tc, answer)
				}
			}
		}
	})
}
