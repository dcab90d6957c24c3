package people

import (
	"maps"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/analysis"
)

// A Directory holds the people who have several handles.
type Directory struct {
	links []Link
	// byHandle leads from each linked handle to all of its person's.
	byHandle map[string][]End
	// byTerm leads from each term of a name to the handles that bear it.
	byTerm map[string][]string
}

// A Cache keeps one collection's [Directory] current.
type Cache = store.RecordCache[Link, *Directory]

// NewCache returns a mirror that has read nothing yet.
func NewCache() *Cache { return &Cache{Kind: model.LinkRecord, Digest: newDirectory} }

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

// Called returns the handles of the linked people who have a name with all the terms.
func (d *Directory) Called(terms ...string) (handles []string) {
	if len(terms) == 0 {
		return nil
	}
	for _, handle := range d.byTerm[terms[0]] {
		if !slices.ContainsFunc(terms[1:], func(term string) bool { return !slices.Contains(d.byTerm[term], handle) }) {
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

// Named returns the handles of the linked people with this address, id or name.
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
