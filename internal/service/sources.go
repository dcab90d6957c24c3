package service

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/service/brief"
	"github.com/skein/skein/internal/sources/journal"
	"github.com/skein/skein/internal/store"
)

// maxFreshness bounds the sources that an answer reports on. The stalest go first.
const maxFreshness = 3

// partsCache spares each answer a read of the whole journal.
type partsCache struct {
	mu    sync.Mutex
	read  time.Time
	parts []journal.Part
}

func (s *Service) allParts(ctx context.Context) ([]journal.Part, error) {
	s.parts.mu.Lock()
	defer s.parts.mu.Unlock()
	if time.Since(s.parts.read) > time.Second {
		parts, err := journal.Parts(ctx, s.handle().System(), "")
		if err != nil {
			return nil, err
		}
		s.parts.read, s.parts.parts = time.Now(), parts
	}
	return s.parts.parts, nil
}

// freshness says how current the sources of the views are. An answer is worth
// giving without it, so it has no error.
func (s *Session) freshness(ctx context.Context, views []store.View) (sources []brief.Freshness) {
	all, _ := s.service.allParts(ctx)
	for _, p := range all {
		if !slices.ContainsFunc(views, func(v store.View) bool { return v.Name() == p.Collection }) || p.Removed || p.Webhooks && p.Error == "" {
			continue
		}
		i := slices.IndexFunc(sources, func(f brief.Freshness) bool { return f.Source == p.Source })
		if i < 0 {
			i = len(sources)
			sources = append(sources, brief.Freshness{Source: p.Source, Synced: p.LastSuccess})
		}
		if p.LastSuccess.Before(sources[i].Synced) {
			sources[i].Synced = p.LastSuccess
		}
		sources[i].Synced, sources[i].Failing = sources[i].Synced.Truncate(time.Second), sources[i].Failing || p.Error != ""
	}
	slices.SortStableFunc(sources, func(a, b brief.Freshness) int { return a.Synced.Compare(b.Synced) })
	return first(sources, maxFreshness)
}

// Parts returns the parts that feed the collections that the key may write. The
// state of a source itself may tell of any of its parts, so it is left out where
// others share the source, as with AgentMail and "{inbox}".
func (s *Session) Parts(ctx context.Context, asked string) ([]journal.Part, error) {
	names, grantErr := s.granted(keys.Write, asked)
	all, err := journal.Parts(ctx, s.handle().System(), "")
	if err := cmp.Or(grantErr, err); err != nil {
		return nil, err
	}
	shared := map[string]bool{}
	for _, p := range all {
		shared[p.Source] = shared[p.Source] || !slices.Contains(names, p.Collection)
	}
	return slices.DeleteFunc(all, func(p journal.Part) bool {
		return !slices.Contains(names, p.Collection) || p.Name == "" && shared[p.Source]
	}), nil
}

// A SourceList is a page of the inboxes and folders that feed a key's collections.
type SourceList struct {
	Parts      []journal.Part `json:"parts" nullable:"false"`
	NextCursor string         `json:"next_cursor,omitempty"`
}

// Sources returns the state of each part that feeds the key's collections.
func (s *Session) Sources(ctx context.Context, r Request) (out *SourceList, err error) {
	own, err := s.Parts(ctx, r.Collection)
	out = new(SourceList)
	if err == nil {
		out.Parts, out.NextCursor, err = page(own, r.Cursor, r.limit())
	}
	return out, err
}

// A RunList is a page of runs, the latest first.
type RunList struct {
	Runs       []journal.Run `json:"runs" nullable:"false"`
	NextCursor string        `json:"next_cursor,omitempty"`
}

// Runs returns the runs that fed one of the key's collections and no other.
func (s *Session) Runs(ctx context.Context, r Request) (out *RunList, _ error) {
	names, err := s.granted(keys.Write, r.Collection)
	if err != nil {
		return nil, err
	}
	runs, err := journal.Runs(ctx, s.handle().System(), "")
	out = new(RunList)
	if err == nil {
		out.Runs, out.NextCursor, err = page(slices.DeleteFunc(runs, func(run journal.Run) bool { return !slices.Contains(names, run.Collection) }), r.Cursor, r.limit())
	}
	return out, err
}

// Sync starts a sync of those parts of a source that feed the key's collections.
// It leaves out those that have to wait, and fails if all do.
func (s *Session) Sync(ctx context.Context, source string) error {
	own, err := s.Parts(ctx, "")
	if err != nil {
		return err
	}
	own = slices.DeleteFunc(own, func(p journal.Part) bool { return p.Source != source || p.Webhooks })
	if len(own) == 0 {
		return usererr.Errorf(usererr.NotFound, "no such source feeds the key's collections; use a name from the list of sources")
	}
	startable := journal.Startable(own, time.Now())
	if len(startable) == 0 {
		return errNotStarted(own)
	}
	for _, p := range startable {
		if s.service.Wake == nil || !s.service.Wake(source, p.Name) {
			return usererr.Errorf(usererr.Conflict, "this daemon does not run that source; start it with the source in its config")
		}
	}
	return nil
}

// errNotStarted says why none of a source's parts can start.
func errNotStarted(parts []journal.Part) error {
	var ends []time.Time
	for _, p := range parts {
		if !p.WaitUntil.IsZero() {
			ends = append(ends, p.WaitUntil)
		}
	}
	if len(ends) == 0 {
		return usererr.Errorf(usererr.Conflict, "no sync was started: the config no longer has that source; put it back, and restart `skein serve`")
	}
	return usererr.Errorf(usererr.Conflict, "no sync was started: the source waits until %s, since it keeps failing or its provider has asked for a pause; `skein sync %s` tries at once",
		slices.MinFunc(ends, time.Time.Compare).UTC().Format("2 Jan 2006, 15:04:05 UTC"), parts[0].Source)
}
