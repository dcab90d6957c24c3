package people

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/analysis"
)

// A Directory says which handles belong together. It knows only the people who have several
// handles, so it stays small. The zero Directory knows none.
type Directory struct {
	// links has every link, splits included.
	links []Link
	// byHandle maps each linked handle to all handles of its person.
	byHandle map[string][]End
	// byTerm maps each term of a name to the handles with that name.
	byTerm map[string][]string
}

// A Cache keeps one collection's [Directory] current.
type Cache = store.RecordCache[Link, *Directory]

// NewCache returns an empty cache.
func NewCache() *Cache { return &Cache{Kind: model.LinkRecord, Digest: newDirectory} }

// CacheOf returns the cache that a store's handle keeps for a whole collection.
func CacheOf(h *store.Handle, collection string) *Cache {
	return store.CacheOf(h, collection, model.LinkRecord, newDirectory)
}

// readDirectory reads all links, for a caller that needs the directory only once.
func readDirectory(ctx context.Context, r store.Reader) (*Directory, error) {
	links, err := store.Scan[Link](ctx, r, model.LinkRecord, "")
	if err != nil {
		return nil, err
	}
	byKey := make(map[string]*Link, len(links))
	for _, l := range links {
		byKey[l.key()] = &l
	}
	return newDirectory(byKey), nil
}

// newDirectory groups handles by their links. It takes the links in the order of their keys,
// so that a person's handles always come in the same order.
func newDirectory(byKey map[string]*Link) *Directory {
	d := &Directory{byHandle: map[string][]End{}, byTerm: map[string][]string{}}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		l := *byKey[key]
		d.links = append(d.links, l)
		if l.Basis == Split {
			continue
		}
		all := d.ends(l.Ends[0])
		if !slices.ContainsFunc(all, func(e End) bool { return e.Handle == l.Ends[1].Handle }) {
			all = slices.Concat(all, d.ends(l.Ends[1]))
		}
		for _, e := range all {
			d.byHandle[e.Handle] = all
		}
		for _, e := range l.Ends {
			for _, term := range analysis.Terms(e.Name) {
				d.byTerm[term] = append(d.byTerm[term], e.Handle)
			}
		}
	}
	return d
}

// ends returns all handles of e's person, which is e alone if it has no link.
func (d *Directory) ends(e End) []End {
	if all := d.byHandle[e.Handle]; all != nil {
		return all
	}
	return []End{e}
}

// Handles returns all handles of the person who has the given one.
func (d *Directory) Handles(handle string) (handles []string) {
	for _, e := range d.ends(End{Handle: handle}) {
		handles = append(handles, e.Handle)
	}
	return handles
}

// LinkedTo returns all handles of the linked people who have a handle that matches, in any order.
func (d *Directory) LinkedTo(matches func(handle string) bool) (handles []string) {
	for handle := range d.byHandle {
		if matches(handle) {
			handles = append(handles, d.Handles(handle)...)
		}
	}
	return handles
}

// Called returns all handles of the linked people whose name has all the terms.
func (d *Directory) Called(terms ...string) (handles []string) {
	if len(terms) == 0 {
		return nil
	}
	for _, handle := range d.byTerm[terms[0]] {
		lacks := func(term string) bool { return !slices.Contains(d.byTerm[term], handle) }
		if !slices.ContainsFunc(terms[1:], lacks) {
			handles = append(handles, d.Handles(handle)...)
		}
	}
	slices.Sort(handles)
	return slices.Compact(handles)
}

// unbracket returns the address of "Ada <ada@example.com>", and anything else as it is.
func unbracket(person string) string {
	if _, address, ok := strings.Cut(person, "<"); ok {
		person = address
	}
	return strings.Trim(person, " >")
}

// Named returns all handles of the linked people with the given address, chat id or name.
func (d *Directory) Named(person string) []string {
	person = unbracket(person)
	if handle := model.FoldAddress(person); d.byHandle[handle] != nil {
		return d.Handles(handle)
	}
	if strings.Contains(person, "@") {
		return nil
	}
	var terms []string
	for _, term := range analysis.Terms(person) {
		terms = append(terms, term)
	}
	return d.Called(terms...)
}
