package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	lru "github.com/hashicorp/golang-lru/v2"
)

// maxNameBytes leaves room for any mail address.
const maxNameBytes = 320

const systemName = "skein:system"

// A Handle is an open store. The public graph.Store is this type without its
// methods: Skein's own packages convert one to the other, and other programs
// cannot, which keeps the back end contract free to change.
type Handle struct {
	backend Backend
	// caches holds a *RecordCache for each collection and kind that was used lately.
	caches *lru.Cache[cacheKey, any]
}

// NewHandle takes over an open back end.
func NewHandle(b Backend) *Handle {
	caches, _ := lru.New[cacheKey, any](maxCaches) // Only a size below 1 fails.
	return &Handle{backend: b, caches: caches}
}

// Collection scopes the store to the named collection. Its commits also write the change feed.
func (h *Handle) Collection(name string) (Collection, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	return tracked{h.backend.Collection(name)}, nil
}

// System returns the collection of Skein's own records, which holds no messages.
func (h *Handle) System() Collection { return tracked{h.backend.Collection(systemName)} }

// Backlogged returns the names of the collections that await vectors.
func (h *Handle) Backlogged(ctx context.Context) ([]string, error) { return h.backend.Backlogged(ctx) }

// Collections returns the sorted names of the written collections, without the system's.
func (h *Handle) Collections(ctx context.Context) ([]string, error) {
	names, err := h.backend.Collections(ctx)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return name == systemName }), nil
}

// Same reports whether two handles lead to one store.
func (h *Handle) Same(ctx context.Context, other *Handle) (bool, error) {
	ours, err := h.backend.Identity(ctx)
	if err != nil {
		return false, err
	}
	theirs, err := other.backend.Identity(ctx)
	if err != nil {
		return false, err
	}
	return ours == theirs, nil
}

// Scrub erases deleted data from the store's files, as [Backend] describes.
func (h *Handle) Scrub(ctx context.Context) error { return h.backend.Scrub(ctx) }

// CheckScrubRoom returns an error if the disk is too full for [Handle.Scrub].
func (h *Handle) CheckScrubRoom(ctx context.Context) error { return h.backend.CheckScrubRoom(ctx) }

// Close closes the back end.
func (h *Handle) Close() error { return h.backend.Close() }

// CheckName returns an error unless name can name a collection. Names are
// compared byte by byte, and no character in them has a meaning.
func CheckName(name string) error {
	switch {
	case name == "":
		return errors.New("the collection's name is empty; give it one")
	case name == systemName:
		return fmt.Errorf("the collection %s is Skein's own; use another name", name)
	case len(name) > maxNameBytes:
		return fmt.Errorf("the collection's name has %d bytes; use at most %d", len(name), maxNameBytes)
	case !utf8.ValidString(name), strings.ContainsFunc(name, unicode.IsControl), strings.TrimSpace(name) != name:
		return fmt.Errorf("the collection's name %q is not plain text; remove control characters and outer spaces", name)
	}
	return nil
}
