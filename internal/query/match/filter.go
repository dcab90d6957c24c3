package match

import (
	"slices"
	"time"

	"github.com/skein/skein/internal/store"
)

// A filter is a list of demands that must all be met, so it cannot say everything that a query can.
// Where it cannot, the functions here return one that passes more messages, and say that it is not exact.
// They leave With empty, and use a set of one in Any.

// maxAliases bounds the facets in a filter, after each name has been expanded to its linked handles.
const maxAliases = 5000

func intersection(tests []test) (f store.Filter) {
	for _, t := range tests {
		part := t.filter
		f.Any = append(f.Any, part.Any...)
		f.Without = append(f.Without, part.Without...)
		f.Terms = append(f.Terms, part.Terms...)
		f.NotTerms = append(f.NotTerms, part.NotTerms...)
		f.PairBits = append(f.PairBits, part.PairBits...)
		if part.After.After(f.After) {
			f.After = part.After
		}
		if f.Before.IsZero() || !part.Before.IsZero() && part.Before.Before(f.Before) {
			f.Before = part.Before
		}
	}
	return f
}

func union(a, b store.Filter) (f store.Filter, exact bool) {
	f.Any = eitherOf(a.Any, b.Any)
	f.Terms = eitherOf(a.Terms, b.Terms)
	f.PairBits = eitherOf(a.PairBits, b.PairBits)
	onlyFacets := demands(a) == len(a.Any) && demands(b) == len(b.Any)
	onlyTerms := demands(a) == len(a.Terms) && demands(b) == len(b.Terms)
	return f, (onlyFacets || onlyTerms) && min(demands(a), demands(b)) <= 1
}

// eitherOf returns sets that are all met if all of a are, or all of b: "x and y, or z" becomes "x or z, and
// y or z". It joins the sets side by side, since joining each with each would multiply their number.
func eitherOf[T any](a, b [][]T) (sets [][]T) {
	if len(a) == 0 || len(b) == 0 {
		return nil
	}
	for i := range max(len(a), len(b)) {
		sets = append(sets, slices.Concat(a[i%len(a)], b[i%len(b)]))
	}
	return sets
}

func complement(f store.Filter) (_ store.Filter, exact bool) {
	switch {
	case demands(f) == 1 && len(f.Any) == 1:
		return store.Filter{Without: f.Any[0]}, true
	case demands(f) == 1 && len(f.Terms) == 1:
		return store.Filter{Wording: store.Wording{NotTerms: f.Terms[0]}}, true
	}
	return store.Filter{}, false
}

// demands counts the things that a filter asks of a message.
func demands(f store.Filter) int {
	n := len(f.Any) + len(f.Without) + len(f.Terms) + len(f.NotTerms) + len(f.PairBits)
	for _, bound := range []time.Time{f.After, f.Before} {
		if !bound.IsZero() {
			n++
		}
	}
	return n
}

// withinLimits drops the demands on words for which the store has no room.
func withinLimits(f store.Filter) (_ store.Filter, isCut bool) {
	before := demands(f) - len(f.PairBits) // No test with bits is exact.
	room := store.MaxWording
	f.Terms = fitting(f.Terms, &room)
	f.NotTerms = f.NotTerms[:min(len(f.NotTerms), room)]
	room -= len(f.NotTerms)
	f.PairBits = fitting(f.PairBits, &room)
	return f, demands(f)-len(f.PairBits) < before
}

// maxSets bounds the sets of one kind in a filter. So many leave hardly a message that does not match.
const maxSets = 64

// fitting returns the sets whose members fit into room, and takes them off it.
func fitting[T any](sets [][]T, room *int) (kept [][]T) {
	for _, set := range sets {
		if len(set) <= *room && len(kept) < maxSets {
			*room -= len(set)
			kept = append(kept, set)
		}
	}
	return kept
}

func checkAliases(f store.Filter) error {
	if n := len(f.Without) + len(slices.Concat(f.Any...)); n > maxAliases {
		return invalid("the names in the query stand for %d addresses and ids, and the limit is %d; use a fuller name or an address",
			n, maxAliases)
	}
	return nil
}
