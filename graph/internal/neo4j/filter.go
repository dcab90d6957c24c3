package neo4j

import (
	"fmt"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// position returns a string that sorts as messages are listed: by date, a
// missing one first, and then by id. An index on the date itself would leave
// out the messages without one, and could not resume among equal dates.
func position(date time.Time, id model.ID) string {
	if date.IsZero() {
		return "-" + id.String()
	}
	return instant(date) + id.String()
}

// instant returns the start of the positions at t, rounded up to a microsecond.
func instant(t time.Time) string {
	micros := t.Add(time.Microsecond - 1).UnixMicro()
	return fmt.Sprintf("%016x", uint64(micros)^1<<63)
}

// A window holds the positions from its first up to, and without, its end.
type window struct{ first, end string }

// pastAll follows every position and every id.
const pastAll = "g"

func windowOf(f store.Filter) window {
	const anyDate = "0"
	w := window{end: pastAll}
	if !f.Before.IsZero() {
		w = window{first: anyDate, end: instant(f.Before)}
	}
	if !f.After.IsZero() {
		w.first = instant(f.After)
	}
	return w
}

// past returns what is left of w once a listing has reached a position.
func (w window) past(position string, backwards bool) window {
	if backwards {
		return window{w.first, min(w.end, position)}
	}
	return window{max(w.first, position+"+"), w.end}
}

// passes is true if message m passes the filter in [filterParams]. Without a filter it reads nothing of m.
const passes = `($unfiltered OR ` + passesInOrder + `) `

// passesInOrder is passes in a form that bounds a scan by position.
const passesInOrder = `m.position >= $first AND m.position < $end AND ` + hasFacets + `AND ` + hasWording

// hasFacets is true if the message or memory m has the facets that [facetParams] asks for.
const hasFacets = `all(facet IN $with WHERE facet IN m.facets) AND none(facet IN $without WHERE facet IN m.facets)
	AND all(choice IN $any WHERE any(facet IN choice WHERE facet IN m.facets)) `

func facetParams(f store.Filter) fields {
	return fields{"with": f.With, "without": f.Without, "any": f.Any}
}

func filterParams(f store.Filter, w window) fields {
	params := merged(facetParams(f), wordingParams(f.Wording))
	return merged(params, fields{"unfiltered": f.IsZero(), "first": w.first, "end": w.end})
}

// scanPassing matches each message m that passes f, given its [filterParams]. If f asks for terms, it
// starts from the full-text index, and otherwise from the index by position.
func scanPassing(f store.Filter) string {
	if len(f.Terms) > 0 {
		return holdersOfTerms + `WHERE m.collection = $collection AND ` + passesInOrder
	}
	return scanBy("m", "SkeinMessage", "position") + `AND ` + passesInOrder
}
