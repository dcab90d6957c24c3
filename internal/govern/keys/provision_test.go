package keys

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/testkit/graphtest"
)

var (
	operator    = audit.Actor{By: audit.Local}
	provisioner = Terms{Agent: "onboarding", Provision: &Provision{Prefix: "c-", MaxCollections: 1}}
	admin       = Terms{Agent: "support", Grants: []Grant{{Collection: "c-a", Role: Admin}}}
)

func newSystem(t *testing.T) store.Collection {
	return (*store.Handle)(graphtest.Open(t, filepath.Join(t.TempDir(), "skein.db")).Store).System()
}

func mustCreate(t *testing.T, system store.Collection, by audit.Actor, terms Terms) (id string, actor audit.Actor) {
	t.Helper()
	key, _, err := Create(t.Context(), system, by, terms)
	if err != nil {
		t.Fatal(err)
	}
	return key.ID, audit.Actor{By: key.Actor()}
}

func TestRevokeDescendants(t *testing.T) {
	system := newSystem(t)
	rootID, root := mustCreate(t, system, operator, provisioner)
	childID, child := mustCreate(t, system, root, admin)
	grandchildID, grandchild := mustCreate(t, system, child, admin)
	// An agent that is named like the key's id has not descended from it.
	_, namesake := mustCreate(t, system, operator, Terms{Agent: rootID, Grants: admin.Grants})
	mustCreate(t, system, namesake, admin)

	// The line goes on through a key that has ended already.
	for _, id := range []string{childID, rootID} {
		if err := Revoke(t.Context(), system, operator, id); err != nil {
			t.Fatal(err)
		}
	}
	revoked, err := RevokeDescendants(t.Context(), system, operator, rootID)
	if err != nil || !slices.Equal(revoked, []string{childID, grandchildID}) {
		t.Errorf("revoked %v, %v", revoked, err)
	}
	if _, _, err := Create(t.Context(), system, grandchild, admin); !errors.Is(err, ErrUnknown) {
		t.Errorf("a request that began before its key was revoked gives %v", err)
	}
}

func TestAProvisioningKeyStopsAtTheLimitOfLiveKeys(t *testing.T) {
	system := newSystem(t)
	_, maker := mustCreate(t, system, operator, provisioner)
	ended := Key{ID: "ended", Terms: admin, Revoked: time.Now()}
	records := []model.Record{model.JSONRecord(model.KeyRecord, ended.ID, ended)}
	for i := range maxLiveKeys - 1 {
		live := Key{ID: fmt.Sprint(i), Terms: admin}
		records = append(records, model.JSONRecord(model.KeyRecord, live.ID, live))
	}
	if err := store.Put(t.Context(), system, records...); err != nil {
		t.Fatal(err)
	}
	mustCreate(t, system, maker, admin)
	if _, _, err := Create(t.Context(), system, maker, admin); !usererr.Is(err, usererr.Forbidden) {
		t.Errorf("one more key gives %v", err)
	}
	mustCreate(t, system, operator, admin)
}
