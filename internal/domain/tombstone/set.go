package tombstone

import (
	"context"
	"maps"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A Set is some tombstones: those added to it, and those of a collection, which it reads
// by key as it needs them. It serves one transaction or one plan, from one goroutine.
type Set struct {
	// reader is nil if there is nothing stored to read.
	reader  store.Reader
	format1 format1Set
	// leadsOnly reads from the stored tombstones only where they lead.
	leadsOnly bool

	byKey map[string]*Tombstone
	// loaded holds the keys that have been looked up, and unsaved those that have gained something.
	loaded, unsaved map[string]bool
	// owners holds the keys of the tombstones that have each mark among their Words.
	owners map[mark][]string
	// forgotten holds the header and own text of each message given to [Set.Forget], by its key.
	forgotten map[string]*model.Message
	// keyOf holds the key of each stored message that is forgotten or leads to one that is.
	keyOf map[model.ID]string
	// newLinks are the messages that have come to lead to forgotten mail since [Set.TakeNewLinks].
	newLinks []*model.Message
}

// New returns a set that reads nothing from a store.
func New(format1 ...*Format1) *Set {
	return &Set{
		format1: gatherFormat1(format1), byKey: map[string]*Tombstone{}, loaded: map[string]bool{}, unsaved: map[string]bool{},
		owners: map[mark][]string{}, forgotten: map[string]*model.Message{}, keyOf: map[model.ID]string{},
	}
}

// ForPlan returns a set that redacts only what is added to it. It finds the way there through the
// stored tombstones too, since mail that was forgotten earlier may be the link.
func ForPlan(r store.Reader) *Set {
	s := New()
	s.reader = r
	s.leadsOnly = true
	return s
}

// Open returns the set of a collection, which r reads.
func Open(ctx context.Context, h *store.Handle, collection string, r store.Reader) (*Set, error) {
	s := New()
	var err error
	if s.format1, err = loadFormat1(ctx, h, collection, r); err != nil {
		return nil, err
	}
	first, err := r.Records(ctx, store.RecordQuery{Kind: model.TombstoneRecord, Scan: true, Limit: 1})
	if len(first) > 0 {
		s.reader = r
	}
	return s, err
}

// Empty reports whether nothing was forgotten.
func (s *Set) Empty() bool {
	return (s.reader == nil || s.leadsOnly) && len(s.unsaved) == 0 && !s.HasFormat1()
}

// HasFormat1 reports whether some of the tombstones are of format 1.
func (s *Set) HasFormat1() bool { return len(s.format1) > 0 }

// Add merges a tombstone into the set, and reports whether the set has gained anything.
func (s *Set) Add(key string, t *Tombstone) bool {
	gained := s.merge(key, t)
	if gained {
		s.unsaved[key] = true
	}
	return gained
}

func (s *Set) merge(key string, t *Tombstone) bool {
	if s.byKey[key] == nil {
		s.byKey[key] = &Tombstone{}
	}
	for _, m := range t.Words {
		s.owners[m] = append(s.owners[m], key)
	}
	return s.byKey[key].merge(t)
}

// get returns the tombstone under a key that is loaded, or an empty one.
func (s *Set) get(key string) *Tombstone {
	if t := s.byKey[key]; t != nil {
		return t
	}
	return &Tombstone{}
}

// load reads the tombstones under some keys.
func (s *Set) load(ctx context.Context, keys []string) error {
	if s.reader == nil {
		return nil
	}
	keys = slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return s.loaded[key] })
	keys = model.Union(keys, nil)
	stored, err := store.GetAll[Tombstone](ctx, s.reader, model.TombstoneRecord, keys...)
	if err != nil {
		return err
	}
	for _, key := range keys {
		s.loaded[key] = true
	}
	for key, t := range stored {
		if s.leadsOnly {
			t = &Tombstone{Leads: t.Leads}
		}
		s.merge(key, t)
	}
	return nil
}

// follow returns the keys, and those of all tombstones that they lead to.
func (s *Set) follow(ctx context.Context, keys []string) (map[string]bool, error) {
	reached := map[string]bool{}
	for len(keys) > 0 {
		if err := s.load(ctx, keys); err != nil {
			return nil, err
		}
		var next []string
		for _, key := range keys {
			if !reached[key] {
				reached[key] = true
				next = append(next, s.get(key).Leads...)
			}
		}
		keys = next
	}
	return reached, nil
}

// Save adds to changes what the set has gained and the collection, which r reads, lacks.
func (s *Set) Save(ctx context.Context, r store.Reader, changes *model.Changeset) error {
	keys := slices.Sorted(maps.Keys(s.unsaved))
	stored, err := store.GetAll[Tombstone](ctx, r, model.TombstoneRecord, keys...)
	if err != nil {
		return err
	}
	for _, key := range keys {
		t := stored[key]
		if t == nil {
			t = &Tombstone{}
		}
		if t.merge(s.byKey[key]) {
			changes.Records = append(changes.Records, model.JSONRecord(model.TombstoneRecord, key, t))
		}
	}
	return nil
}
