package tombstone

import (
	"context"
	"maps"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A Set is the tombstones that one transaction or one plan works with: those added to it, and
// those of a collection, which it reads by key when it needs them. It is not safe for concurrent use.
type Set struct {
	// reader is nil if there are no stored tombstones.
	reader  store.Reader
	format1 format1Set
	// leadsOnly makes the set read only the Leads of stored tombstones.
	leadsOnly bool

	byKey map[string]*Tombstone
	// loaded has the keys that have been looked up, and unsaved those whose tombstones have grown.
	loaded, unsaved map[string]bool
	// keysByWord maps each mark to the keys of the tombstones that have it among their Words.
	keysByWord map[mark][]string
	// forgotten has the header and own text of each message given to [Set.Forget], by its key.
	forgotten map[string]*model.Message
	// keyOf has the key of each stored message that is forgotten, or points at one that is.
	keyOf map[model.ID]string
	// newLinks are what [Set.TakeNewLinks] will return.
	newLinks []*model.Message
}

// New returns a set that reads nothing from a store.
func New(format1 ...*Format1) *Set {
	return &Set{
		format1:    gatherFormat1(format1),
		byKey:      map[string]*Tombstone{},
		loaded:     map[string]bool{},
		unsaved:    map[string]bool{},
		keysByWord: map[mark][]string{},
		forgotten:  map[string]*model.Message{},
		keyOf:      map[model.ID]string{},
	}
}

// ForPlan returns a set for planning one forget. It redacts only the words that are added to it.
// It still follows the stored Leads, since a reply may reach the newly forgotten mail only
// through mail that was forgotten earlier.
func ForPlan(r store.Reader) *Set {
	s := New()
	s.reader = r
	s.leadsOnly = true
	return s
}

// Open returns the tombstones of a collection, which r reads.
func Open(ctx context.Context, h *store.Handle, collection string, r store.Reader) (*Set, error) {
	format1, err := loadFormat1(ctx, h, collection, r)
	if err != nil {
		return nil, err
	}
	first, err := r.Records(ctx, store.RecordQuery{Kind: model.TombstoneRecord, Scan: true, Limit: 1})
	if err != nil {
		return nil, err
	}
	s := New()
	s.format1 = format1
	if len(first) > 0 { // Most collections have none, and then no key needs a look-up.
		s.reader = r
	}
	return s, nil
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
		s.keysByWord[m] = append(s.keysByWord[m], key)
	}
	return s.byKey[key].merge(t)
}

// get returns the tombstone under a key, or an empty one. The key must have been loaded.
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

// Save adds to changes each tombstone that has more in the set than in the collection, which r reads.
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
