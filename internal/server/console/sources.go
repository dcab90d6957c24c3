package console

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/sources/journal"
)

const (
	// partsShown bounds a source's rows. Those in trouble come first.
	partsShown = 50
	runsShown  = 10
	// plotTimeout keeps a very long audit log from costing the rest of the page.
	plotTimeout = 5 * time.Second
)

type sourcesPage struct {
	service.Stats
	Sources []*source
	Runs    []journal.Run
	Periods []period
	Period  period
	// Plot is nil if the log took too long to read.
	Plot *plot
	Now  time.Time
}

// A source is the parts of one that feed the collection.
type source struct {
	Name  string
	Parts []part
	// More counts the parts that are left out.
	More int
	// CanSync says that "Sync now" would start something.
	CanSync bool
	// Removed says that the config has none of its parts.
	Removed bool
}

type part struct {
	journal.Part
	State state
	// Waits says that "Sync now" would leave it out.
	Waits bool
}

// A state is how a part is doing. Tone is a class of the style sheet.
type state struct {
	severity    int
	Label, Tone string
}

func stateOf(p journal.Part, now time.Time) state {
	switch {
	case p.Removed:
		return state{-1, "Removed", ""}
	case p.Permanent:
		return state{5, "Needs you", "bad"}
	case p.Error != "":
		return state{4, "Failing", "bad"}
	case p.HeldDeletions > 0:
		return state{3, "Deletions held", "warn"}
	case !p.NextRun.IsZero() && now.Sub(p.NextRun) > time.Minute:
		return state{2, "Overdue", "warn"}
	case p.LastSuccess.IsZero():
		return state{1, "Waiting", ""}
	case p.NextRun.IsZero() && !p.Webhooks:
		return state{0, "Not scheduled", ""}
	}
	return state{0, "Healthy", "good"}
}

// sourcesOf groups parts by source, with the worst first at both levels.
func sourcesOf(parts []journal.Part, now time.Time) (sources []*source) {
	slices.SortStableFunc(parts, func(a, b journal.Part) int { return stateOf(b, now).severity - stateOf(a, now).severity })
	byName := map[string][]journal.Part{}
	for _, p := range parts {
		if byName[p.Source] == nil {
			sources = append(sources, &source{Name: p.Source})
		}
		byName[p.Source] = append(byName[p.Source], p)
	}
	for _, s := range sources {
		own := byName[s.Name]
		s.CanSync = len(journal.Startable(own, now)) > 0
		s.Removed = own[0].Removed // Removed parts sort last.
		for _, p := range own {
			s.Parts = append(s.Parts, part{Part: p, State: stateOf(p, now), Waits: now.Before(p.WaitUntil)})
		}
		// Beside its inboxes or folders, the source itself is worth a row only if it has news.
		if slices.ContainsFunc(s.Parts, func(p part) bool { return p.Name != "" && !p.Webhooks }) {
			s.Parts = slices.DeleteFunc(s.Parts, func(p part) bool { return p.Name == "" && !p.Webhooks && p.State.severity <= 0 && p.Note == "" })
		}
		s.More = max(0, len(s.Parts)-partsShown)
		s.Parts = s.Parts[:len(s.Parts)-s.More]
	}
	return sources
}

func listSources(ctx context.Context, v *visit) (any, error) {
	stats, statsErr := v.Stats(ctx, v.collection)
	parts, partsErr := v.Parts(ctx, v.collection)
	runs, err := v.Runs(ctx, service.Request{Collection: v.collection, Limit: runsShown})
	if err := cmp.Or(statsErr, partsErr, err); err != nil {
		return nil, err
	}
	now := time.Now().UTC()
	page := &sourcesPage{Stats: stats, Sources: sourcesOf(parts, now), Runs: runs.Runs, Periods: periods, Period: periodOf(v.field("period")), Now: now}

	ctx, cancel := context.WithTimeout(ctx, plotTimeout)
	defer cancel()
	if intakes, err := v.Intakes(ctx, v.collection, page.Period.start(now)); err == nil {
		page.Plot = plotOf(intakes, page.Period, now)
	} else if ctx.Err() == nil {
		return nil, err
	}
	return page, nil
}

func startSync(ctx context.Context, v *visit) (any, error) {
	return only(v.to("sources", url.Values{"done": {"sync"}}), v.Sync(ctx, v.form.Get("source")))
}

type rejectsPage struct {
	*service.RejectList
	Pager pager
}

func listRejects(ctx context.Context, v *visit) (any, error) {
	list, err := v.Rejects(ctx, v.request(rowsPerPage))
	if err != nil {
		return nil, err
	}
	return rejectsPage{list, v.pager(list.NextCursor)}, nil
}
