// Package people knows which handles belong to one person, and lists the people in a collection.
//
// A handle is a mail address, a chat id, or a bare name within one chat. A [Link] joins two
// handles. Links come from a chat provider's profile or from a user's merge, and never from
// equal names, since anyone can type any name.
//
// Start reading at [Link]. A [Directory] groups the linked handles, which a search needs in order
// to expand from:ada. A [List] adds everyone else, with message counts, for looking people up.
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
	// Profile means that a chat provider gives this mail address for its user.
	Profile Basis = "profile"
	// Merge means that a user has joined the handles.
	Merge Basis = "merge"
	// Split means that a user has undone the link. The record stays, so that a profile cannot link them again.
	Split Basis = "split"
)

// An End is one of the two handles of a link, with its display name at the time of linking.
type End struct {
	Handle string `json:"handle"`
	Name   string `json:"name,omitempty"`
}

// A Link says that two handles are one person, or with the basis [Split] that they are not.
// It has no ids in it, so it can be exported to another collection.
type Link struct {
	Ends  [2]End `json:"ends"`
	Basis Basis  `json:"basis"`
}

// key returns the key of the link's record, which does not depend on the order of the ends.
func (l Link) key() string {
	a := l.Ends[0].Handle
	b := l.Ends[1].Handle
	return model.Digest(min(a, b), max(a, b))
}

// edge returns the change that draws or erases the link in the graph.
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

// ProfileLinks returns the link between a chat sender's id and the mail address in their profile, if there is one.
func ProfileLinks(a model.Address) []Link {
	if a.Address == "" || a.Email == "" || a.Email == a.Address {
		return nil
	}
	ends := [2]End{{Handle: a.Address, Name: a.Name}, {Handle: a.Email, Name: a.Name}}
	return []Link{{Ends: ends, Basis: Profile}}
}

// PlanErasure adds to changes the deletion of each link that has an erased handle, and returns their number.
func PlanErasure(
	ctx context.Context, r store.Reader, ns model.Namespace, erased func(handle string) bool, changes *model.Changeset,
) (n int, _ error) {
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
	return n, nil
}

// PlanLinks adds links to changes. A link from a profile never replaces another link between the
// same handles, so a sync cannot undo a user's split.
func PlanLinks(ctx context.Context, r store.Reader, ns model.Namespace, links []Link, changes *model.Changeset) error {
	wanted := map[string]Link{}
	var keys []string
	for _, l := range links {
		key := l.key()
		_, repeated := wanted[key]
		if !repeated {
			keys = append(keys, key)
		}
		if !repeated || l.Basis != Profile {
			wanted[key] = l
		}
	}
	stored, err := store.GetAll[Link](ctx, r, model.LinkRecord, keys...)
	if err != nil {
		return err
	}
	for _, key := range keys {
		l := wanted[key]
		if was := stored[key]; was == nil || l.Basis != Profile && l.Basis != was.Basis {
			changes.Records = append(changes.Records, model.JSONRecord(model.LinkRecord, key, l))
			changes.Links = append(changes.Links, l.edge(ns, l.Basis == Split))
		}
	}
	return nil
}
