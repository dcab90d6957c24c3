package lease

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

const rosterKey = "roster"

// A roster says who is there, and who works on what.
type roster struct {
	Members map[string]*entry  `json:"members"`
	Leases  map[string]*tenure `json:"leases"`
	// Grants counts the times that any lease has changed hands.
	Grants int `json:"grants"`
}

type entry struct {
	Process
	Renewals int       `json:"renewals"`
	Seen     time.Time `json:"seen"`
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

// A tenure is the state of one lease.
type tenure struct {
	Holder string `json:"holder"`
	// Grant tells this tenure from every other, also of the same holder.
	Grant int `json:"grant"`
	// Heir gets the lease once the holder has stopped its work.
	Heir string `json:"heir,omitempty"`
	// Words wait for the holder.
	Words []string `json:"words,omitempty"`
}

func readRoster(ctx context.Context, system store.Reader) (*roster, error) {
	r, err := store.Get[roster](ctx, system, model.LeaseRecord, rosterKey)
	if r.Members == nil {
		r.Members = map[string]*entry{}
		r.Leases = map[string]*tenure{}
	}
	return &r, err
}

func (r *roster) record() model.Record { return model.JSONRecord(model.LeaseRecord, rosterKey, r) }

// edit applies change, and returns the records that store the difference.
func (r *roster) edit(change func(*roster)) (records []model.Record) {
	before := r.record()
	members := slices.Collect(maps.Keys(r.Members))
	change(r)
	for _, id := range members {
		if r.Members[id] == nil {
			records = append(records, model.Record{Kind: model.LeaseRecord, Key: claimPrefix + id})
		}
	}
	if after := r.record(); !bytes.Equal(after.Value, before.Value) {
		records = append(records, after)
	}
	return records
}

// amend changes the stored roster and returns it. A change that changes nothing takes no lock.
func amend(ctx context.Context, system store.Collection, change func(*roster)) (*roster, error) {
	r, err := readRoster(ctx, system)
	if err != nil || len(r.edit(change)) == 0 {
		return r, err
	}
	err = system.Update(ctx, func(ctx context.Context, reader store.Reader) (_ *model.Changeset, err error) {
		if r, err = readRoster(ctx, reader); err != nil {
			return nil, err
		}
		return &model.Changeset{Records: r.edit(change)}, nil
	})
	return r, err
}

// A share is the leases of one kind that one member has. A name's kind is the part before its slash.
type share struct{ member, kind string }

// settle gives each lease that is free to a member that wants it, and names an heir for each
// that ought to move: to a command, or to a daemon that has at least two fewer of the kind.
func (r *roster) settle() {
	maps.DeleteFunc(r.Leases, func(name string, t *tenure) bool { return !r.Members[t.Holder].wants(name) })
	load := map[share]int{}
	for name, t := range r.Leases {
		if !r.Members[t.Heir].wants(name) {
			t.Heir = ""
		}
		load[share{cmp.Or(t.Heir, t.Holder), path.Dir(name)}]++
	}
	candidates := map[string][]string{}
	for _, id := range slices.Sorted(maps.Keys(r.Members)) {
		for _, name := range r.Members[id].Wants {
			candidates[name] = append(candidates[name], id)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(candidates)) {
		kind := path.Dir(name)
		t := r.Leases[name]
		burden := func(id string) int {
			if r.Members[id].isCommand() {
				return -2 // Less than any daemon's by enough to move a lease.
			}
			return load[share{id, kind}]
		}
		best := slices.MinFunc(candidates[name], func(a, b string) int { return cmp.Compare(burden(a), burden(b)) })
		switch {
		case t == nil:
			r.grant(name, best)
		case t.Heir == "" && burden(best)+2 <= burden(t.Holder):
			t.Heir = best
			load[share{t.Holder, kind}]--
		default:
			continue
		}
		load[share{best, kind}]++
	}
}

func (r *roster) grant(name, id string) {
	r.Grants++
	r.Leases[name] = &tenure{Holder: id, Grant: r.Grants}
}
