package service

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/sources/journal"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// A CollectionSummary is one line of the list of collections.
type CollectionSummary struct {
	Collection string    `json:"collection"`
	Role       keys.Role `json:"role,omitempty" enum:"read,write,admin" doc:"The key's role in it. A provisioning key has none."`
	Messages   int       `json:"messages" doc:"A narrowed key counts only those that it may read."`
	Pending    int       `json:"pending_embeddings" doc:"The chunks of those messages that have no vector yet."`
	Prefix     string    `json:"prefix,omitempty" doc:"The prefix under which it was provisioned. Only a provisioning key is told."`
	Created    time.Time `json:"created,omitzero" doc:"When it was provisioned. Only a provisioning key is told."`
}

// A CollectionList is a page of collections, by name.
type CollectionList struct {
	Collections []CollectionSummary `json:"collections" nullable:"false"`
	NextCursor  string              `json:"next_cursor,omitempty"`
}

// ListCollections lists those that the key reads, or that were created under its prefix. The operator gets all.
func (s *Session) ListCollections(ctx context.Context, r Request) (*CollectionList, error) {
	provisioned, err := s.provisioned(ctx)
	if err != nil {
		return nil, err
	}
	names, err := s.listable(ctx, r.Collection, provisioned)
	if err != nil {
		return nil, err
	}
	page, next, err := pageOf(s, slices.Sorted(slices.Values(names)), r)
	if err != nil {
		return nil, err
	}
	list := &CollectionList{Collections: make([]CollectionSummary, len(page)), NextCursor: next}
	for i, name := range page {
		list.Collections[i], err = s.summarise(ctx, name, provisioned[name])
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

// listable returns the names that the session may list: the one asked for, or all of them for "".
func (s *Session) listable(ctx context.Context, asked string, provisioned map[string]keys.Provisioned) ([]string, error) {
	switch {
	case s.operator && asked == "":
		return s.allCollections(ctx)
	case s.key.Provision == nil:
		return s.granted(keys.Read, asked)
	case asked == "":
		return slices.Collect(maps.Keys(provisioned)), nil
	}
	if _, isOwn := provisioned[asked]; !isOwn {
		return nil, errNotProvisioned
	}
	return []string{asked}, nil
}

// errNotProvisioned is the same for a collection that is absent and for one that is someone else's.
var errNotProvisioned = usererr.New(usererr.NotFound, "the key has no such collection; GET /v1/collections lists its own")

// allCollections returns those that have been written to, and those that only have a key or a claim so far.
func (s *Session) allCollections(ctx context.Context) ([]string, error) {
	names, err := s.handle().Collections(ctx)
	if err != nil {
		return nil, err
	}
	all, err := keys.List(ctx, s.handle().System())
	if err != nil {
		return nil, err
	}
	for _, key := range all {
		names = append(names, key.Collections(keys.Read)...)
	}
	provisioned, err := keys.ListProvisioned(ctx, s.handle().System())
	if err != nil {
		return nil, err
	}
	names = slices.AppendSeq(names, maps.Keys(provisioned))
	slices.Sort(names)
	return slices.Compact(names), nil
}

// provisioned returns the collections that were created under the key's prefix, or under any for the operator.
func (s *Session) provisioned(ctx context.Context) (map[string]keys.Provisioned, error) {
	if !s.operator && s.key.Provision == nil {
		return nil, nil
	}
	all, err := keys.ListProvisioned(ctx, s.handle().System())
	if err != nil || s.operator {
		return all, err
	}
	maps.DeleteFunc(all, func(_ string, p keys.Provisioned) bool { return p.Prefix != s.key.Provision.Prefix })
	return all, nil
}

func (s *Session) summarise(ctx context.Context, name string, origin keys.Provisioned) (CollectionSummary, error) {
	c, err := s.handle().Collection(name)
	if err != nil {
		return CollectionSummary{}, err
	}
	state, err := s.widest().viewOf(c).State(ctx)
	if err != nil {
		return CollectionSummary{}, err
	}
	role := s.key.RoleIn(name)
	if s.operator {
		role = keys.Admin
	}
	return CollectionSummary{
		Collection: name,
		Role:       role,
		Messages:   state.Messages,
		Pending:    state.Pending - state.PendingMemories,
		Prefix:     origin.Prefix,
		Created:    origin.Created,
	}, nil
}

// CreateCollection makes an empty collection under the prefix of a provisioning key.
//
// A name that exists is a conflict even if it is the key's own, so that two customers
// who get the same name are not given one collection by mistake.
func (s *Session) CreateCollection(ctx context.Context, name string) (CollectionSummary, error) {
	provision := s.key.Provision
	if provision == nil {
		return CollectionSummary{}, usererr.New(usererr.Forbidden,
			"this needs a provisioning key; the operator makes one with `skein keys create NAME --provision PREFIX`")
	}
	if err := provision.CheckName(name); err != nil {
		return CollectionSummary{}, err
	}
	c, err := s.handle().Collection(name)
	if err != nil {
		return CollectionSummary{}, err
	}
	inUse, err := s.isInUse(ctx, c)
	if err != nil {
		return CollectionSummary{}, err
	}
	claim, err := keys.Claim(ctx, s.handle().System(), s.actor, provision, name, inUse)
	if err != nil {
		return CollectionSummary{}, err
	}
	// A backup copies only collections that have been written to. This one works even if the write fails.
	err = c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		changes := &model.Changeset{}
		entry := audit.Entry{Actor: s.actor, Action: keys.CreateCollectionAction, IDs: []string{name}}
		return changes, audit.Append(ctx, r, changes, entry)
	})
	if err != nil {
		return CollectionSummary{}, err
	}
	return s.summarise(ctx, name, *claim)
}

// isInUse reports whether a collection has been written to, or a source that has run is set to feed it.
func (s *Session) isInUse(ctx context.Context, c store.Collection) (bool, error) {
	state, err := c.State(ctx)
	if err != nil {
		return false, err
	}
	parts, err := journal.Parts(ctx, s.handle().System(), "")
	if err != nil {
		return false, err
	}
	isFed := slices.ContainsFunc(parts, func(p journal.Part) bool { return p.Collection == c.Name() })
	return state.Revision > 0 || isFed, nil
}

// ProvisionedUnder returns the prefix under which a provisioning key has created a collection, or "" if none has.
func (o *Operator) ProvisionedUnder(ctx context.Context, collection string) (string, error) {
	claim, err := keys.GetProvisioned(ctx, o.handle().System(), collection)
	return claim.Prefix, err
}
