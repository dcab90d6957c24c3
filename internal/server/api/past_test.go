package api

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/govern/review"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestAnExpiredMemoryIsRecalledOnRequest(t *testing.T) {
	eachDoor(t, func(d *door) {
		_, secret := d.key(keys.Terms{}, keys.Write, d.NewCollection(d))
		sale := fields{"text": "Mugs are on sale.", "observed": "2025-01-01T00:00:00Z", "expires": "2025-02-01T00:00:00Z"}
		decode[memory.Receipt](d, d.call(secret, http.MethodPost, "/v1/memories", sale))
		found := decode[service.MemoryList](d, d.call(secret, http.MethodGet, "/v1/memories?past=true", nil))
		if len(found.Memories) != 1 || found.Memories[0].Status != memory.Expired {
			d.Errorf("HTTP recalls %+v", found)
		}
		if items := d.tool(secret, "recall", fields{"past": true}).Items; len(items) != 1 || !strings.Contains(items[0].Source, "expired") {
			d.Errorf("MCP recalls %+v", items)
		}
	})
}

func TestAChatThreadIsListedWithItsOpening(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		c.Add(graphtest.Line("1", 0, "Who has the van keys?"))
		_, secret := d.key(keys.Terms{}, keys.Admin, c)
		thread := decode[service.ThreadList](d, d.call(secret, http.MethodGet, "/v1/threads", nil)).Threads[0]
		if thread.Subject != "#sales" || thread.Opening != "Who has the van keys?" {
			d.Errorf("the thread is %+v", thread)
		}
	})
}

func TestAReleaseNamesTheHeldSourceThatBlocksIt(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		c.Add(graphtest.Mail("1", "Who has the van keys?"))
		source := c.All()[0].ID
		_, secret := d.key(keys.Terms{}, keys.Admin, c)
		fact := decode[memory.Receipt](d, d.call(secret, http.MethodPost, "/v1/memories", fields{"text": "The keys are lost.", "sources": []string{"1"}}))
		decode[review.Decision](d, d.call(secret, http.MethodPost, "/v1/review/hold", fields{"ids": []string{"1"}}))
		done := decode[review.Decision](d, d.call(secret, http.MethodPost, "/v1/review/release", fields{"ids": []model.ID{fact.ID}}))
		if done.Memories != 0 || !slices.Equal(done.BlockedBy, []model.ID{source}) {
			d.Errorf("the release gives %+v", done)
		}
	})
}
