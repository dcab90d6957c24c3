package lease

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

const rosterKey = "roster"

// A roster lists the running processes by their members' ids, and the leases by their names.
type roster struct {
	Members map[string]*entry      `json:"members"`
	Leases  map[string]*leaseState `json:"leases"`
	// Grants counts the times that any lease has been given to a member.
	Grants int `json:"grants"`
}

// An entry is one member on the roster.
type entry struct {
	Process
	// Renewals rises while the process is alive.
	Renewals int `json:"renewals"`
	// Seen is the time of the last renewal by the process's own clock. It is shown to users, and expels nobody.
	Seen time.Time `json:"seen"`
	// Wants is sorted, and includes the leases that the member holds.
	Wants []string `json:"wants,omitempty"`
}

func (e *entry) wants(name string) bool {
	if e == nil {
		return false
	}
	_, found := slices.BinarySearch(e.Wants, name)
	return found
}

// A leaseState says who has one lease.
type leaseState struct {
	Holder string `json:"holder"`
	// Grant is the fencing token: it differs each time that a lease is given, also to the same holder.
	Grant int `json:"grant"`
	// Next is the member that gets the lease once the holder has stopped its work.
	Next string `json:"heir,omitempty"`
	// Signals wait for the holder.
	Signals []string `json:"words,omitempty"`
}

func readRoster(ctx context.Context, system store.Reader) (*roster, error) {
	r, err := store.Get[roster](ctx, system, model.LeaseRecord, rosterKey)
	if err != nil {
		return nil, err
	}
	if r.Members == nil {
		r.Members = map[string]*entry{}
		r.Leases = map[string]*leaseState{}
	}
	return &r, nil
}

func (r *roster) record() model.Record { return model.JSONRecord(model.LeaseRecord, rosterKey, r) }

// edit applies change, and returns the records that store the difference. A member that goes loses its reservation.
func (r *roster) edit(change func(*roster)) (records []model.Record) {
	before := r.record()
	members := slices.Collect(maps.Keys(r.Members))
	change(r)
	for _, id := range members {
		if r.Members[id] == nil {
			records = append(records, noReservation(id))
		}
	}
	after := r.record()
	if !bytes.Equal(after.Value, before.Value) {
		records = append(records, after)
	}
	return records
}

// updateRoster applies change to the stored roster, and returns the result. It first tries change
// without the write lock, and takes that only if there is something to write.
func updateRoster(ctx context.Context, system store.Collection, change func(*roster)) (*roster, error) {
	r, err := readRoster(ctx, system)
	if err != nil {
		return nil, err
	}
	records := r.edit(change)
	if len(records) == 0 {
		return r, nil
	}
	err = system.Update(ctx, func(ctx context.Context, reader store.Reader) (_ *model.Changeset, err error) {
		r, err = readRoster(ctx, reader)
		if err != nil {
			return nil, err
		}
		return &model.Changeset{Records: r.edit(change)}, nil
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}
