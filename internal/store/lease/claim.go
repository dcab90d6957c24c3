package lease

import (
	"context"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

const claimPrefix = "claim/"

// A claim is the pieces of a queue that one member is working on. It ends with the
// member's leases.
type claim struct {
	Member string     `json:"member"`
	Queue  string     `json:"queue"`
	Pieces []model.ID `json:"pieces"`
}

// Reserve replaces the member's claim with the pieces that choose picks from a queue, given
// those that others have. Nobody else claims while choose runs, and it may run again.
func (m *Member) Reserve(ctx context.Context, queue string, choose func(ctx context.Context, taken map[model.ID]bool) ([]model.ID, error)) error {
	return m.system.Update(ctx, func(ctx context.Context, reader store.Reader) (*model.Changeset, error) {
		claims, err := store.Scan[claim](ctx, reader, model.LeaseRecord, claimPrefix)
		if err != nil {
			return nil, err
		}
		taken := map[model.ID]bool{}
		changes := &model.Changeset{}
		for _, c := range claims {
			if c.Member == m.id {
				changes.Records = []model.Record{m.noClaim()}
			} else if c.Queue == queue {
				for _, piece := range c.Pieces {
					taken[piece] = true
				}
			}
		}
		pieces, err := choose(ctx, taken)
		if err != nil || len(pieces) == 0 {
			return changes, err
		}
		r, err := readRoster(ctx, reader)
		changes.Records = append(r.edit(m.enter), model.JSONRecord(model.LeaseRecord, claimPrefix+m.id, claim{m.id, queue, pieces}))
		return changes, err
	})
}

// enter makes sure that the member is on the roster, without which its claim would never end.
func (m *Member) enter(r *roster) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r.Members[m.id] == nil {
		r.Members[m.id] = &entry{Process: m.self, Seen: time.Now().UTC().Truncate(time.Second)}
	}
}

// Unreserve leaves the member's pieces to the others.
func (m *Member) Unreserve(ctx context.Context) error { return store.Put(ctx, m.system, m.noClaim()) }

func (m *Member) noClaim() model.Record {
	return model.Record{Kind: model.LeaseRecord, Key: claimPrefix + m.id}
}
