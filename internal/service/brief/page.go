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

// A Page says how to fit drafts to a budget.
type Page struct {
	Budget int
	// LeastBytes is the least of a body worth showing. Drafts that cannot have that
	// much are left for the next page.
	LeastBytes int
	// Next returns the cursor that follows so many drafts, shown with up to so many
	// bytes of each body, or "" at the end.
	Next func(drafts, bytes int) string
	// Capped says that there is more than the last page will show.
	Capped bool
}

// Fit fills a with as many drafts as fit, and then with as much of each as fits.
// The first is shown whatever it costs.
func (p Page) Fit(a *Answer, drafts []FullItem) {
	fits := func(n, bytes int) bool {
		p.fill(a, drafts, n, bytes)
		return Tokens(JSON(a)) <= p.Budget
	}
	n := max(min(1, len(drafts)), sort.Search(len(drafts), func(i int) bool { return !fits(i+1, p.LeastBytes) }))
	bytes := leastShown + sort.Search(p.Budget*maxBytesPerToken, func(i int) bool { return !fits(n, leastShown+i+1) })
	p.fill(a, drafts, n, bytes)
}

func (p Page) fill(a *Answer, drafts []FullItem, n, bytes int) {
	a.Items = make([]Item, n)
	a.NextCursor = p.Next(n, bytes)
	shortened := 0
	for i, d := range drafts[:n] {
		a.Items[i] = d.render(bytes)
		if len(d.Body) > d.room(bytes) {
			shortened++
		}
	}
	var cuts []string
	if shortened > 0 {
		cuts = append(cuts, fmt.Sprintf("%d shortened at …", shortened))
	}
	if left := len(drafts) - n; left > 0 {
		cuts = append(cuts, fmt.Sprintf("%d left for the next page", left))
	}
	if p.Capped && a.NextCursor == "" {
		cuts = append(cuts, "more may match; narrow the query")
	}
	a.Cut = strings.Join(cuts, "; ")
}
