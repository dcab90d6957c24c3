package console

import (
	"context"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/govern/review"
	"github.com/skein/skein/internal/service"
)

type memoriesPage struct {
	Types   []string
	Filters []filter
	// PastLink leads to the same list with the expired and superseded memories.
	PastLink string
	Found    *service.MemoryList
	Terms    highlighter
	Pager    pager
}

func listMemories(ctx context.Context, v *visit) (any, error) {
	q := memory.Query{Text: v.field("q"), Type: v.field("type"), Past: v.field("past") != ""}
	page := &memoriesPage{Terms: highlighterOf(q.Text), Filters: v.filters(memoryFilters), PastLink: v.linkWith("past", "yes")}
	for _, name := range memory.Types {
		if name != memory.Vault || v.Key().Vault {
			page.Types = append(page.Types, name)
		}
	}
	if date := v.field("as_of"); date != "" {
		asOf, err := service.ParseAsOf(date, v.zone)
		if err != nil {
			return page, invalid("that is not a date; put the year first, as in 2026-03-31")
		}
		q.AsOf = asOf
	}
	found, err := v.Recall(ctx, v.request(resultsPerPage), q)
	if err != nil {
		return page, err
	}
	page.Found = found
	page.Pager = v.pager(found.NextCursor)
	return page, nil
}

type memoryPage struct {
	memory.Memory
	*memory.History
	// Hops are its sources, without the memory itself.
	Hops []memory.Hop
	// Blockers are the held sources that keep it held. Only an admin gets them.
	Blockers []review.Item
}

// A valueRow is a value of a fact in one of its periods. From is zero if it was never current.
type valueRow struct {
	memory.Memory
	From, Until time.Time
}

// ValueRows lists the fact's periods in order, and then the values that have none.
func (p memoryPage) ValueRows() []valueRow {
	byID := map[model.ID]memory.Memory{}
	for _, m := range p.Values {
		byID[m.ID] = m
	}
	var rows []valueRow
	listed := map[model.ID]bool{}
	for _, period := range p.Periods {
		row := valueRow{Memory: byID[period.ID], From: period.From, Until: period.Until}
		if !period.Until.IsZero() && row.Status == memory.Current {
			row.Status = memory.Superseded // The value is current again, but this period of it has ended.
		}
		rows = append(rows, row)
		listed[period.ID] = true
	}
	for _, m := range p.Values {
		if !listed[m.ID] {
			rows = append(rows, valueRow{Memory: m})
		}
	}
	return rows
}

func showMemory(ctx context.Context, v *visit) (any, error) {
	id := v.field("id")
	m, err := v.Memory(ctx, v.collection, id)
	if err != nil {
		return nil, err
	}
	history, err := v.History(ctx, v.collection, id)
	if err != nil {
		return nil, err
	}
	why, err := v.Why(ctx, v.collection, id)
	if err != nil {
		return nil, err
	}
	page := memoryPage{Memory: m, History: history, Hops: why.Hops[1:]}
	if m.Status == memory.Held && v.has(keys.Admin) {
		blockers, err := v.Blockers(ctx, v.collection, []model.ID{m.ID})
		if err != nil {
			return nil, err
		}
		page.Blockers = blockers[m.ID]
	}
	return page, nil
}
