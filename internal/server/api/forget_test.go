package api

import (
	"bytes"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/service"
)

func TestAnApprovalCoversOnlyWhatItsDryRunShowed(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		c.Add(letter("first", 1, "ada@example.com", "ben@example.com", "Hello."))
		_, admin := d.key(keys.Terms{}, keys.Admin, c)
		preview := func() string {
			request := fields{"type": "person", "id": "ada@example.com", "dry_run": true}
			return decode[service.Reports](d, d.call(admin, http.MethodPost, "/v1/forget", request)).Approval
		}
		forget := func(approval string) int {
			return d.call(admin, http.MethodPost, "/v1/forget", fields{"type": "person", "id": "ada@example.com", "approval": approval}).Code
		}

		stale := preview()
		c.Add(letter("second", 2, "ada@example.com", "ben@example.com", "Hello again."))
		if status := forget(stale); status != http.StatusConflict || len(c.All()) != 2 {
			d.Errorf("a stale approval gave %d, and left %d messages", status, len(c.All()))
		}
		if status := forget(preview()); status != http.StatusOK || len(c.All()) != 0 {
			d.Errorf("a fresh approval gave %d, and left %d messages", status, len(c.All()))
		}
	})
}

func TestAPreviewShowsTheVaultOnlyToItsKeepers(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		c.Add(letter("first", 1, "ada@example.com", "ben@example.com", "Hello."))
		_, keeper := d.key(keys.Terms{Vault: true}, keys.Admin, c)
		_, admin := d.key(keys.Terms{}, keys.Admin, c)
		d.remember(keeper, memory.Input{Text: "The door code is zebra.", Type: memory.Vault, Sources: []string{"first"}})
		d.remember(keeper, memory.Input{Text: "Ada's password is zebra.", Type: memory.Vault})
		for secret, want := range map[string]int{keeper: 2, admin: 0} {
			body := d.call(secret, http.MethodPost, "/v1/forget", fields{"type": "person", "id": "ada@example.com", "dry_run": true}).Body.String()
			if strings.Count(body, "zebra") != want || !strings.Contains(body, `"memories_removed":1`) {
				d.Errorf("want the secret %d times in %s", want, body)
			}
		}
	})
}

func TestDeletingAMemoryDoesNotRewriteTheStore(t *testing.T) {
	eachDoor(t, func(d *door) {
		if strings.Contains(d.Location, "://") {
			return // Neo4j's files are never rewritten.
		}
		_, admin := d.key(keys.Terms{}, keys.Admin, d.NewCollection(d))
		// Small writes stay in the write-ahead log, so only a rewrite changes the file itself.
		rewrites := func(method, target string, body any) bool {
			before, err := os.ReadFile(d.Location)
			d.must(err)
			decode[fields](d, d.call(admin, method, target, body))
			after, err := os.ReadFile(d.Location)
			d.must(err)
			return !bytes.Equal(before, after)
		}
		if id := d.remember(admin, memory.Input{Text: "The door is blue."}).ID; rewrites(http.MethodDelete, "/v1/memories/"+id.String(), nil) {
			d.Error("DELETE has rewritten the store")
		}
		if id := d.remember(admin, memory.Input{Text: "The van is red."}).ID; !rewrites(http.MethodPost, "/v1/forget", fields{"type": "memory", "id": id}) {
			d.Error("forget has not rewritten the store")
		}
	})
}
