package transfer_test

import (
	"testing"

	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/ops/transfer"
)

func TestAProvisioningKeyComesOnlyWithTheWholeStore(t *testing.T) {
	t.Parallel()
	from := newSite(t, "sqlite", "c-a")
	provision := &keys.Provision{Prefix: "c-", MaxCollections: 2}
	_, key, err := keys.Create(t.Context(), from.handle.System(), local, keys.Terms{Agent: "onboarding", Provision: provision})
	from.must(err)
	for _, name := range []string{"c-a", "c-b"} {
		_, err := keys.Claim(t.Context(), from.handle.System(), local, provision, name, false)
		from.must(err)
	}
	from.add(offer)

	for collection, want := range map[string]int{"": 2, "c-a": 1} {
		backup := newSite(t, "sqlite", "c-a")
		from.run((&transfer.Transfer{From: from.handle, To: backup.handle, Collection: collection}).Copy)
		restored := newSite(t, "sqlite", "c-a")
		from.run((&transfer.Transfer{From: backup.handle, To: restored.handle}).Restore)
		claims, err := keys.ListProvisioned(t.Context(), restored.handle.System())
		from.must(err)
		same(t, "provisioned collections", len(claims), want)
		same(t, "the prefix", claims["c-a"].Prefix, "c-")
		same(t, "the key works", restored.accepts(key), collection == "")
	}
}
