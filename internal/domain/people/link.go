// Package people knows which handles are one person.
//
// A handle is an address, a chat id, or a bare name within its chat. Two are joined
// only on a provider's word or a user's, never by name, since anyone can type one.
package people

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A Basis is the evidence for a link.
type Basis string

// The bases of a link.
const (
	// Profile is a chat's record of its user's mail address.
	Profile Basis = "profile"
	Merge   Basis = "merge"
	// Split undoes a link, and keeps a profile from making it again.
	Split Basis = "split"
)

// An End is one of the two handles of a link, with the name that it had then.
type End struct {
	Handle string `json:"handle"`
	Name   string `json:"name,omitempty"`
}

// A Link says that two handles are one person. It holds in any collection.
type Link struct {
	Ends  [2]End `json:"ends"`
	Basis Basis  `json:"basis"`
}

func (l Link) key() string {
	a := l.Ends[0].Handle
	b := l.Ends[1].Handle
	return model.Digest(min(a, b), max(a, b))
}

func (l Link) edge(ns model.Namespace, erase bool) model.Link {
	var ends [2]model.Person
	for i, e := range l.Ends {
		ends[i] = model.Person{ID: ns.Person(e.Handle), Address: e.address()}
	}
	if model.CompareIDs(ends[0].ID, ends[1].ID) > 0 {
		slices.Reverse(ends[:])
	}
	return model.Link{From: ends[0], To: ends[1], Erase: erase}
}

func (e End) address() model.Address {
	if model.IsBareName(e.Handle) {
		return model.Address{Name: e.Name}
	}
	return model.Address{Address: e.Handle, Name: e.Name}
}

// ProfileLinks returns the link that a sender brings, if any.
func ProfileLinks(a model.Address) []Link {
	if a.Address == "" || a.Email == "" || a.Email == a.Address {
		return nil
	}
	return []Link{{[2]End{{a.Address, a.Name}, {a.Email, a.Name}}, Profile}}
}

// PlanErasure adds to changes the removal of each link with an end that passes a test,
// and returns their number.
func PlanErasure(ctx context.Context, r store.Reader, ns model.Namespace, erased func(handle string) bool, changes *model.Changeset) (n int, _ error) {
	links, err := store.Scan[Link](ctx, r, model.LinkRecord, "")
	if err != nil {
		return 0, err
	}
	for _, l := range links {
		if erased(l.Ends[0].Handle) || erased(l.Ends[1].Handle) {
			changes.Records = append(changes.Records, model.Record{Kind: model.LinkRecord, Key: l.key()})
			changes.Links = append(changes.Links, l.edge(ns, true))
			n++
		}
	}
	return n, store.Announce(ctx, r, changes, model.LinkRecord)
}

// PlanLinks adds links to changes. A profile's changes no link that exists.
func PlanLinks(ctx context.Context, r store.Reader, ns model.Namespace, links []Link, changes *model.Changeset) error {
	wanted := map[string]Link{}
	keys := []string(nil)
	for _, l := range links {
		if _, twice := wanted[l.key()]; !twice {
			keys = append(keys, l.key())
		} else if l.Basis == Profile {
			continue
		}
		wanted[l.key()] = l
	}
	stored, err := store.GetAll[Link](ctx, r, model.LinkRecord, keys...)
	if err != nil {
		return err
	}
	for _, key := range keys {
		if l, was := wanted[key], stored[key]; was == nil || l.Basis != Profile && l.Basis != was.Basis {
			changes.Records = append(changes.Records, model.JSONRecord(model.LinkRecord, key, l))
			changes.Links = append(changes.Links, l.edge(ns, l.Basis == Split))
		}
	}
	return store.Announce(ctx, r, changes, model.LinkRecord)
}
