package console

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service"
)

type searchPage struct {
	Filters []filter
	// Latest is shown instead of Found if the form is empty.
	Latest *service.ThreadList
	Found  *service.Results
	Titles threadTitles
	Terms  highlighter
	Pager  pager
}

func showSearch(ctx context.Context, v *visit) (any, error) {
	q := search.Query{
		Text:       v.field("q"),
		Conditions: v.conditions(),
		Mode:       search.Mode(v.field("mode")),
		By:         search.Grouping(v.field("by")),
		Sort:       search.Order(v.field("sort")),
	}
	page := &searchPage{Filters: v.filters(searchFilters), Terms: highlighterOf(q.Text)}
	var err error
	if q.Text == "" && len(q.Conditions) == 0 {
		err = page.listLatest(ctx, v)
	} else {
		err = page.find(ctx, v, q)
	}
	if err != nil {
		return &searchPage{Filters: page.Filters}, err // An answer that could not be logged is withheld.
	}
	return page, nil
}

func (p *searchPage) listLatest(ctx context.Context, v *visit) (err error) {
	p.Latest, err = v.Threads(ctx, v.request(resultsPerPage), "")
	if err != nil {
		return err
	}
	p.Pager = v.pager(p.Latest.NextCursor)
	p.Titles = threadTitles{}
	for _, t := range p.Latest.Threads {
		p.Titles[t.ThreadID] = search.Line{Text: t.Opening}
	}
	return nil
}

func (p *searchPage) find(ctx context.Context, v *visit, q search.Query) (err error) {
	p.Found, err = v.Search(ctx, v.request(resultsPerPage), q)
	if err != nil {
		return err
	}
	p.Pager = v.pager(p.Found.NextCursor)
	var threads []model.ID
	for _, result := range p.Found.Results {
		if result.Subject == "" || result.Hits[0].Kind == model.Chat {
			threads = append(threads, result.ThreadID)
		}
	}
	openings, err := v.Openings(ctx, v.collection, threads)
	if err != nil {
		return err
	}
	p.Titles = threadTitles(openings)
	return nil
}

// conditions reads the form's filters, each of which is named after its operator.
func (v *visit) conditions() (all []search.Condition) {
	for _, name := range []string{"from", "to", "with", "in", "after", "before", "kind", "label", "source", "has"} {
		if value := v.field(name); value != "" {
			all = append(all, search.Condition{Operator: name, Value: value})
		}
	}
	if v.field("bulk") == "no" {
		all = append(all, search.Condition{Operator: "is", Value: "bulk", Negated: true})
	}
	return all
}
