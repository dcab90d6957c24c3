package sqlite

import (
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/skein/skein/internal/store"
)

// filter returns f as further conditions on the message m, and args with theirs.
func filter(f store.Filter, args []any) (string, []any) {
	bind := func(value any) string {
		name := fmt.Sprint("f", len(args))
		args = append(args, sql.Named(name, value))
		return ":" + name
	}
	has := func(facet string) string { return "instr(m.facets, " + bind(facetText(facet)) + ") > 0" }
	hasAny := func(facets []string) string {
		tests := make([]string, len(facets))
		for i, facet := range facets {
			tests[i] = has(facet)
		}
		// Unlike a chain of ORs, a list may be empty, and has no limit of depth.
		return "1 IN (" + strings.Join(tests, ", ") + ")"
	}

	conditions := []string{""}
	for _, facet := range f.With {
		conditions = append(conditions, has(facet))
	}
	if len(f.Without) > 0 {
		conditions = append(conditions, "NOT "+hasAny(f.Without))
	}
	for _, set := range f.Any {
		conditions = append(conditions, hasAny(set))
	}
	if !f.After.IsZero() {
		conditions = append(conditions, "m.date >= "+bind(f.After.UnixMicro()))
	}
	if !f.Before.IsZero() {
		conditions = append(conditions, "m.date < "+bind(f.Before.UnixMicro()), "m.date > "+bind(time.Time{}.UnixMicro()))
	}
	conditions = append(conditions, wordingConditions(f.Wording, bind)...)
	return strings.Join(conditions, " AND "), args
}

// inCollection is the condition that m is in the reader's collection, for a query of all that pass f.
// If f asks for terms, the "+" keeps SQLite from walking the collection's index instead of theirs.
func inCollection(f store.Filter) string {
	if len(f.Terms) > 0 {
		return "+m.collection = " + thisCollection
	}
	return "m.collection = " + thisCollection
}
