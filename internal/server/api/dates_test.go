package api

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/keys"
)

func TestDatesAreReadInTheZoneAndAnsweredInUTC(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		id, secret := d.key(keys.Terms{}, keys.Admin, c)
		draft := fields{"text": "The door is blue.", "observed": "2026-01-06"}
		written := decode[memory.Receipt](d, d.call(secret, http.MethodPost, "/v1/memories?timezone=Asia/Tokyo", draft))
		if got := written.Observed.Format(time.RFC3339); got != "2026-01-05T15:00:00Z" {
			d.Errorf("observed = %s", got)
		}

		const tokyo = "?timezone=%2B09:00"
		for _, tc := range []struct {
			method, path string
			body         fields
			want         string
		}{
			{http.MethodPost, "/v1/memories", fields{"text": "In UTC.", "observed": "2026-02-02"}, `"observed":"2026-02-02T00:00:00Z"`},
			{
				http.MethodPost, "/v1/memories" + tokyo,
				fields{"text": "An offset wins.", "observed": "2026-02-02T01:00:00+01:00"},
				`"observed":"2026-02-02T00:00:00Z"`,
			},
			{
				http.MethodPost, "/v1/memories/bulk" + tokyo,
				fields{"memories": []fields{{"text": "Many.", "expires": "2099-01-02"}}},
				`"expires":"2099-01-01T15:00:00Z"`,
			},
			{
				http.MethodPatch, "/v1/memories/" + written.ID.String() + tokyo,
				fields{"expires": "2099-01-02 09:30"},
				`"expires":"2099-01-02T00:30:00Z"`,
			},
			{
				http.MethodPost, "/v1/rollback" + tokyo,
				fields{"key": id, "since": "2020-01-02", "dry_run": true},
				`"since":"2020-01-01T15:00:00Z"`,
			},
			{
				http.MethodPost, "/v1/keys" + tokyo,
				fields{"agent": "a", "grants": []keys.Grant{{Collection: c.Name(), Role: keys.Read}}, "expires": "2099-01-02"},
				`"expires":"2099-01-01T15:00:00Z"`,
			},
			{http.MethodPost, "/v1/keys", fields{"agent": "a", "grants": []fields{}, "expires": ""}, `body.expires: \"\" is no date`},
			{
				http.MethodPost, "/v1/memories/bulk",
				fields{"memories": []fields{{"text": "a"}, {"text": "b", "observed": "1/2/26"}}},
				"body.memories[1].observed",
			},
			{http.MethodGet, "/v1/memories?as_of=soon", nil, `as_of: \"soon\" is no date`},
		} {
			if answer := d.call(secret, tc.method, tc.path, tc.body).Body.String(); !strings.Contains(answer, tc.want) {
				d.Errorf("%s %s lacks %s: %s", tc.method, tc.path, tc.want, answer)
			}
		}

		// 5 January ends just before the memory's time in Tokyo, and after it in UTC.
		for zone, want := range map[string]bool{"Asia/Tokyo": false, "UTC": true} {
			overHTTP := d.call(secret, http.MethodGet, "/v1/memories?as_of=2026-01-05&timezone="+zone, nil).Body.String()
			overMCP := d.tool(secret, "recall", fields{"as_of": "2026-01-05", "timezone": zone})
			if strings.Contains(overHTTP, "blue") != want || (len(overMCP.Items) == 1) != want {
				d.Errorf("in %s: %s and %+v", zone, overHTTP, overMCP)
			}
		}
		answer := d.tool(secret, "remember", fields{"text": "The van is red.", "observed": "2026-03-02", "timezone": "Asia/Tokyo"})
		if got := answer.Items[0].Date; got != "2026-03-01T15:00:00Z" {
			d.Errorf("the tool's memory is dated %s", got)
		}
	})
}

func TestEveryCallWithAZoneRefusesAnUnknownOne(t *testing.T) {
	eachDoor(t, func(d *door) {
		_, secret := d.key(keys.Terms{}, keys.Admin, d.NewCollection(d))
		withZone := map[string]bool{}
		for _, t := range d.targets(secret) {
			_, withZone[t.name] = t.inputs["timezone"]
			if !withZone[t.name] {
				continue
			}
			probe := t.probes("x", nil, 1)[0]
			probe["timezone"] = "Local"
			if answer := t.send(secret, probe); !strings.Contains(answer, "Europe/Berlin") {
				d.Errorf("%s: %s", t.name, answer)
			}
		}
		for _, name := range []string{"get /v1/search", "post /v1/context", "get /v1/threads", "tool search", "tool context", "tool list_threads"} {
			if !withZone[name] {
				d.Errorf("%s takes no zone", name)
			}
		}
	})
}
