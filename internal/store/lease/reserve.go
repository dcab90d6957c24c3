package lease

import (
	"context"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

const reservationPrefix = "claim/"

// A reservation is the items of a queue that one member is working on, such as chunks of the
// backlog. It ends when the member leaves the roster.
type reservation struct {
	Member string     `json:"member"`
	Queue  string     `json:"queue"`
	Items  []model.ID `json:"pieces"`
}

// A Chooser picks items from a queue, given those that other members have reserved.
type Chooser = func(ctx context.Context, taken map[model.ID]bool) ([]model.ID, error)

// Reserve replaces the member's reservation with the items that choose picks.
// Nobody else reserves while choose runs, and it may run again.
func (m *Member) Reserve(ctx context.Context, queue string, choose Chooser) error {
	return m.system.Update(ctx, func(ctx context.Context, reader store.Reader) (*model.Changeset, error) {
		reservations, err := store.Scan[reservation](ctx, reader, model.LeaseRecord, reservationPrefix)
		if err != nil {
			return nil, err
		}
		taken := map[model.ID]bool{}
		var release []model.Record
		for _, other := range reservations {
			if other.Member == m.id {
				release = []model.Record{noReservation(m.id)}
			} else if other.Queue == queue {
				for _, item := range other.Items {
					taken[item] = true
				}
			}
		}
		items, err := choose(ctx, taken)
		if err != nil {
			return nil, err
		}
		if len(items) == 0 {
			return &model.Changeset{Records: release}, nil
		}

		r, err := readRoster(ctx, reader)
		if err != nil {
			return nil, err
		}
		records := r.edit(m.enrol)
		records = append(records, model.JSONRecord(model.LeaseRecord, reservationPrefix+m.id, reservation{m.id, queue, items}))
		return &model.Changeset{Records: records}, nil
	})
}

// enrol puts the member on the roster if no beat has yet. Otherwise nobody would end its reservation if it died.
func (m *Member) enrol(r *roster) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r.Members[m.id] == nil {
		r.Members[m.id] = &entry{Process: m.self, Seen: time.Now().UTC().Truncate(time.Second)}
	}
}

// Unreserve leaves the member's items to the others.
func (m *Member) Unreserve(ctx context.Context) error {
	return store.Put(ctx, m.system, noReservation(m.id))
}

func noReservation(member string) model.Record {
	return model.Record{Kind: model.LeaseRecord, Key: reservationPrefix + member}
}
