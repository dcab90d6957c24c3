package console

import (
	"context"

	"github.com/skein/skein/internal/access"
	"github.com/skein/skein/internal/recall"
)

type searchPage struct {
	// Filters counts the fields that are set besides the question.
	Filters int
	// Latest stands in for Found while nothing is asked.
	Latest *access.ThreadList
	Found  *access.Results
	Terms  highlighter
	Pager  pager
}

func search(ctx context.Context, v *visit) (_ any, err error) {
	q := recall.Query{Text: v.field("q"), Conditions: v.conditions(), Mode: recall.Mode(v.field("mode")), By: recall.Grouping(v.field("by"))}
	page := &searchPage{Filters: len(q.Conditions), Terms: highlighterOf(q.Text)}
	for _, option := range []string{"mode", "by"} {
		if v.field(option) != "" {
			page.Filters++
		}
	}
	if q.Text == "" && len(q.Conditions) == 0 {
		if page.Latest, err = v.Threads(ctx, v.request(resultsPerPage)); err == nil {
			page.Pager = v.pager(page.Latest.NextCursor)
		}
	} else if page.Found, err = v.Search(ctx, v.request(resultsPerPage), q); err == nil {
		page.Pager = v.pager(page.Found.NextCursor)
	}
	if err != nil {
		return &searchPage{Filters: page.Filters}, err // An answer that could not be logged is withheld.
	}
	return page, nil
}

// conditions reads the form's filters, each of which is named after its operator.
func (v *visit) conditions() (all []recall.Condition) {
	for _, name := range []string{"from", "to", "with", "in", "after", "before", "kind", "label", "source", "has"} {
		if value := v.field(name); value != "" {
			all = append(all, recall.Condition{Operator: name, Value: value})
		}
	}
	if v.field("bulk") == "no" {
		all = append(all, recall.Condition{Operator: "is", Value: "bulk", Negated: true})
	}
	return all
}
