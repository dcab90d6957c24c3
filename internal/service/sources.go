package service

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/sources/journal"
)

// Parts returns the parts of sources that feed the collections that the key may write, and their outgoing webhooks.
//
// The part without a name stands for the source itself, and its error may tell of any other
// part. So it is left out if the source also feeds someone else, as AgentMail does with "{inbox}".
func (s *Session) Parts(ctx context.Context, collection string) ([]journal.Part, error) {
	names, err := s.granted(keys.Write, collection)
	if err != nil {
		return nil, err
	}
	parts, err := journal.Parts(ctx, s.handle().System(), "")
	if err != nil {
		return nil, err
	}
	feedsOthers := map[string]bool{}
	for _, p := range parts {
		if !slices.Contains(names, p.Collection) && !p.Outgoing {
			feedsOthers[p.Source] = true
		}
	}
	return slices.DeleteFunc(parts, func(p journal.Part) bool {
		return !slices.Contains(names, p.Collection) || p.Name == "" && !p.Outgoing && feedsOthers[p.Source]
	}), nil
}

// A SourceList is a page of the inboxes and folders that feed a key's collections.
type SourceList struct {
	Parts      []journal.Part `json:"parts" nullable:"false"`
	NextCursor string         `json:"next_cursor,omitempty"`
}

// Sources returns a page of [Session.Parts].
func (s *Session) Sources(ctx context.Context, r Request) (*SourceList, error) {
	parts, err := s.Parts(ctx, r.Collection)
	if err != nil {
		return nil, err
	}
	page, next, err := pageOf(s, parts, r)
	if err != nil {
		return nil, err
	}
	return &SourceList{Parts: page, NextCursor: next}, nil
}

// A RunList is a page of runs, the latest first.
type RunList struct {
	Runs       []journal.Run `json:"runs" nullable:"false"`
	NextCursor string        `json:"next_cursor,omitempty"`
}

// Runs returns the runs that fed one of the key's collections and no other.
func (s *Session) Runs(ctx context.Context, r Request) (*RunList, error) {
	names, err := s.granted(keys.Write, r.Collection)
	if err != nil {
		return nil, err
	}
	runs, err := journal.Runs(ctx, s.handle().System(), "")
	if err != nil {
		return nil, err
	}
	runs = slices.DeleteFunc(runs, func(run journal.Run) bool { return !slices.Contains(names, run.Collection) })
	page, next, err := pageOf(s, runs, r)
	if err != nil {
		return nil, err
	}
	return &RunList{Runs: page, NextCursor: next}, nil
}

// Sync starts a sync of those parts of a source that feed the key's collections.
// It leaves out those that have to wait, and fails if all do.
func (s *Session) Sync(ctx context.Context, source string) error {
	parts, err := s.Parts(ctx, "")
	if err != nil {
		return err
	}
	parts = slices.DeleteFunc(parts, func(p journal.Part) bool { return p.Source != source || p.Webhooks || p.Outgoing })
	if len(parts) == 0 {
		return usererr.New(usererr.NotFound, "no such source feeds the key's collections; use a name from the list of sources")
	}
	startable := journal.Startable(parts, time.Now())
	if len(startable) == 0 {
		return errNotStarted(parts)
	}
	for _, p := range startable {
		if s.service.Wake == nil || !s.service.Wake(source, p.Name) {
			return usererr.New(usererr.Conflict, "this daemon does not run that source; start it with the source in its config")
		}
	}
	return nil
}

// errNotStarted says why none of a source's parts can start.
func errNotStarted(parts []journal.Part) error {
	var waitEnds []time.Time
	for _, p := range parts {
		if !p.WaitUntil.IsZero() {
			waitEnds = append(waitEnds, p.WaitUntil)
		}
	}
	if len(waitEnds) == 0 {
		return usererr.New(usererr.Conflict, "no sync was started: the config no longer has that source; put it back, and restart `skein serve`")
	}
	earliest := slices.MinFunc(waitEnds, time.Time.Compare).UTC().Format("2 Jan 2006, 15:04:05 UTC")
	return usererr.Errorf(usererr.Conflict,
		"no sync was started: the source waits until %s, since it keeps failing or its provider has asked for a pause; `skein sync %s` tries at once",
		earliest, parts[0].Source)
}
