package keys

import (
	"context"
	"strings"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// RevokeDescendants revokes the keys that a revoked key has made, those that they have made, and so on.
// It returns their ids, also of those that had ended already.
//
// The audit log says who made each key. It is read again after each generation is revoked, and
// [Create] refuses a revoked maker, so a key that is made meanwhile does not get away.
func RevokeDescendants(ctx context.Context, system store.Collection, by audit.Actor, id string) ([]string, error) {
	var descendants []string
	revoked := map[string]bool{id: true}
	for {
		entries, err := audit.Find(ctx, system, system, audit.Filter{NoReads: true, Action: createAction})
		if err != nil {
			return nil, err
		}
		known := len(descendants)
		for _, e := range entries {
			if !revoked[keyOf(e.Actor)] || len(e.IDs) != 1 || revoked[e.IDs[0]] {
				continue
			}
			made := e.IDs[0]
			err := Revoke(ctx, system, by, made)
			// A backup can have the entry of a key that was made just after the keys were copied.
			if err != nil && !usererr.Is(err, usererr.NotFound) {
				return nil, err
			}
			revoked[made] = true
			descendants = append(descendants, made)
		}
		if len(descendants) == known {
			return descendants, nil
		}
	}
}

// keyOf returns the id in [Key.Actor], or "" for the command line.
func keyOf(actor audit.Actor) string {
	_, id, _ := strings.Cut(actor.By, "/")
	return id
}
