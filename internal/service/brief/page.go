package brief

import (
	"fmt"
	"sort"
	"strings"
)

// The bounds of a budget, in tokens.
const (
	DefaultBudget = 2000
	MinBudget     = 500
	MaxBudget     = 20_000
)

const maxBytesPerToken = 8

// A page says how to fit items to a budget.
type page struct {
	budget int
	// minBytes is the least of a body that is worth showing. Items that cannot have that
	// much are left for the next page.
	minBytes int
	// next returns the cursor that follows so many items, shown with up to so many
	// bytes of each body, or "" at the end.
	next func(items, bytes int) string
	// more says that further items are ready, in a list that always has a next cursor.
	more bool
	// namesCollections makes each item say which collection it is from.
	namesCollections bool
}

// fit fills a with as many items as fit, and then with as much of each as fits.
// The first item is shown whatever it costs.
func (p page) fit(a *Answer, items []fullItem) {
	fits := func(n, bytes int) bool {
		p.fill(a, items, n, bytes)
		return Tokens(JSON(a)) <= p.budget
	}
	n := sort.Search(len(items), func(i int) bool { return !fits(i+1, p.minBytes) })
	n = max(n, min(1, len(items)))
	extra := sort.Search(p.budget*maxBytesPerToken, func(i int) bool { return !fits(n, floorBytes+i+1) })
	p.fill(a, items, n, floorBytes+extra)
}

// fill gives a the first n items, with up to so many bytes of each body.
func (p page) fill(a *Answer, items []fullItem, n, bytes int) {
	a.Items = make([]Item, n)
	a.NextCursor = p.next(n, bytes)
	shortened := 0
	for i, item := range items[:n] {
		a.Items[i] = item.render(bytes)
		if p.namesCollections {
			a.Items[i].Collection = item.collection
		}
		if len(item.body) > item.bodyLimit(bytes) {
			shortened++
		}
	}
	var cuts []string
	if shortened > 0 {
		cuts = append(cuts, fmt.Sprintf("%d shortened at …", shortened))
	}
	if left := len(items) - n; left > 0 {
		cuts = append(cuts, fmt.Sprintf("%d left for the next page", left))
	}
	if p.more {
		cuts = append(cuts, "more follow at next_cursor")
	}
	a.Cut = strings.Join(cuts, "; ")
}
