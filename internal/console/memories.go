package console

import (
	"context"
	"time"

	"github.com/skein/skein/internal/access"
	"github.com/skein/skein/internal/memory"
)

type memoriesPage struct {
	Types []string
	Found *access.MemoryList
	Terms highlighter
	Pager pager
}

func listMemories(ctx context.Context, v *visit) (any, error) {
	q := memory.Query{Text: v.field("q"), Type: v.field("type")}
	page := &memoriesPage{Terms: highlighterOf(q.Text)}
	for _, name := range memory.Types {
		if name != memory.Vault || v.Key().Vault {
			page.Types = append(page.Types, name)
		}
	}
	if date := v.field("as_of"); date != "" {
		day, err := time.Parse(time.DateOnly, date)
		if err != nil {
			return page, invalid("that is not a date; put the year first, as in 2026-03-31")
		}
		q.AsOf = day.AddDate(0, 0, 1).Add(-time.Microsecond) // A date means its end, as on the command line.
	}
	found, err := v.Recall(ctx, v.request(resultsPerPage), q)
	if err == nil {
		page.Found, page.Pager = found, v.pager(found.NextCursor)
	}
	return page, err
}

type memoryPage struct {
	memory.Memory
	*memory.History
	// Hops are what it rests on, without the memory itself.
	Hops []memory.Hop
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
	return memoryPage{m, history, why.Hops[1:]}, nil
}
