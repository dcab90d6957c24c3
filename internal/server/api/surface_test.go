package api

import (
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/store/audit"
)

// Every tool's description takes room in each of an agent's prompts, and agents choose worse among many.
func TestThereAreFewTools(t *testing.T) {
	const limit = 15
	eachDoor(t, func(d *door) {
		_, secret := d.key(keys.Terms{}, keys.Admin, d.NewCollection(d))
		tools := slices.DeleteFunc(d.targets(secret), func(t target) bool { return !strings.HasPrefix(t.name, "tool ") })
		if len(tools) > limit {
			d.Errorf("there are %d MCP tools, and the limit is %d; give an existing tool an argument instead", len(tools), limit)
		}
	})
}

func TestEveryReadThatShowsAMessageLogsIt(t *testing.T) {
	eachDoor(t, func(d *door) {
		mail := letter(shared, 1, "bob@example.com", us, "MARKER: the shared example.")
		mail.Subject = "MARKER"
		c := d.fill(d.NewCollection(d), mail)
		_, secret := d.key(keys.Terms{Rate: 1 << 30}, keys.Admin, c)
		countEntries := func() int {
			d.must(d.service.Reads.Flush(d.Context()))
			entries, err := audit.Find(d.Context(), c, d.system(), audit.Filter{ID: c.All()[0].ID.String()})
			d.must(err)
			return len(entries)
		}

		showing := 0
		for _, t := range slices.DeleteFunc(d.targets(secret), func(t target) bool { return !isRead(t) }) {
			for _, topic := range []string{shared, "bob@example.com"} {
				before := countEntries()
				if !strings.Contains(t.send(secret, t.probes(topic, nil, 1)[0]), "MARKER") {
					continue
				}
				showing++
				if countEntries() == before {
					d.Errorf("%s shows a message without logging it; its use case must call Session.logRead", t.name)
				}
			}
		}
		if showing == 0 {
			d.Error("no read showed the message")
		}
	})
}
