package memory

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A Revision points at a message that may have overtaken a memory. It is a guess, and changes no status.
type Revision struct {
	Cause     string   `json:"cause" enum:"source_edited,later_message"`
	ID        model.ID `json:"id" doc:"Of the message to read."`
	MessageID string   `json:"message_id"`
}

// The causes of a [Revision].
const (
	// SourceEdited is a source whose text has changed since the memory cited it.
	SourceEdited = "source_edited"
	// LaterMessage is one in a source's thread that reads like a correction, or gives another value.
	LaterMessage = "later_message"
)

// These keep the cost of a memory's check apart from the length of its threads.
const (
	// maxThreads is how many of a memory's threads are checked, the latest first.
	maxThreads = 3
	// maxLater is how many messages after the source are looked at, and maxRead how many of those are read.
	maxLater = 100
	maxRead  = 8
)

// addRevisions gives a [Revision] to each current or upcoming memory that has one within a view,
// or within the collection for a nil view. records returns a memory's record.
func (s *Store) addRevisions(ctx context.Context, view store.View, memories []Memory, records func(model.ID) *record) error {
	if view == nil {
		view = s.collection
	}
	var checked []*Memory
	var ids []model.ID
	for i, m := range memories {
		if m.Status == Current || m.Status == Upcoming {
			checked = append(checked, &memories[i])
			ids = append(ids, records(m.ID).sourceIDs(FromMessage)...)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	check, err := s.newRevisionCheck(ctx, view, model.Distinct(ids))
	if err != nil {
		return err
	}
	for _, m := range checked {
		m.Revision, err = check.revision(ctx, records(m.ID))
		if err != nil {
			return err
		}
	}
	return nil
}

// A revisionCheck reads what the memories of one answer need, each thing once.
type revisionCheck struct {
	view    store.View
	sources map[model.ID]*model.Message
	// latest has the date of each thread's last message, in view or not. It only spares queries.
	latest map[model.ID]time.Time
	// later has the messages that follow each source.
	later map[model.ID][]store.Evidence
}

func (s *Store) newRevisionCheck(ctx context.Context, view store.View, ids []model.ID) (*revisionCheck, error) {
	sources, err := view.Messages(ctx, store.Selection{IDs: ids})
	if err != nil {
		return nil, err
	}
	var threadIDs []model.ID
	for _, m := range sources {
		threadIDs = append(threadIDs, m.Thread)
	}
	threads, err := s.collection.Threads(ctx, model.Distinct(threadIDs))
	if err != nil {
		return nil, err
	}
	c := &revisionCheck{
		view: view, sources: model.ByID(sources), latest: map[model.ID]time.Time{}, later: map[model.ID][]store.Evidence{},
	}
	for _, t := range threads {
		c.latest[t.ID] = t.Latest
	}
	return c, nil
}

func (c *revisionCheck) revision(ctx context.Context, r *record) (*Revision, error) {
	var sources []*model.Message
	for _, id := range r.sourceIDs(FromMessage) {
		if m := c.sources[id]; m != nil {
			sources = append(sources, m)
		}
	}
	slices.SortFunc(sources, func(x, y *model.Message) int { return model.Chronological(y, x) })
	for _, m := range sources {
		if m.Editor != nil && m.Editor.Time.After(r.lastCited(m.ID)) {
			return &Revision{Cause: SourceEdited, ID: m.ID, MessageID: m.MessageID}, nil
		}
	}
	var threads []model.ID
	for _, source := range sources {
		if slices.Contains(threads, source.Thread) || len(threads) == maxThreads {
			continue
		}
		threads = append(threads, source.Thread)
		m, err := c.reviser(ctx, r, source)
		if err != nil {
			return nil, err
		}
		if m != nil {
			return &Revision{Cause: LaterMessage, ID: m.ID, MessageID: m.MessageID}, nil
		}
	}
	return nil, nil
}

// reviser returns the last message after a source that may revise r, or nil.
func (c *revisionCheck) reviser(ctx context.Context, r *record, source *model.Message) (*model.Message, error) {
	later, err := c.messagesAfter(ctx, source)
	if err != nil || len(later) == 0 {
		return nil, err
	}
	claim := claimOf(r)
	promising := claim.promising(later)
	if len(promising) == 0 {
		return nil, nil
	}
	read, err := c.view.Messages(ctx, store.Selection{IDs: append(promising, source.ID), Bodies: true})
	if err != nil {
		return nil, err
	}
	byID := model.ByID(read)
	if byID[source.ID] == nil { // It was removed a moment ago.
		return nil, nil
	}
	claim.setSource(byID[source.ID])
	for i, e := range slices.Backward(later) {
		m := byID[e.Message]
		if m == nil || m.User != "" && m.User != r.User {
			continue
		}
		if !r.allowsFor(m) && claim.isRevisedBy(m, e.Profile, i == 0) {
			return m, nil
		}
	}
	return nil, nil
}

// messagesAfter returns the first messages of a source's thread after it, by date.
func (c *revisionCheck) messagesAfter(ctx context.Context, source *model.Message) ([]store.Evidence, error) {
	later, known := c.later[source.ID]
	if known || source.Date.IsZero() || !c.latest[source.Thread].After(source.Date) {
		return later, nil
	}
	later, err := c.view.Evidence(ctx, store.EvidenceQuery{
		Threads: []model.ID{source.Thread}, PerThread: maxLater, Filter: store.Filter{After: source.Date.Add(time.Microsecond)},
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(later, func(x, y store.Evidence) int { return x.Date.Compare(y.Date) })
	c.later[source.ID] = later
	return later, nil
}

// corrected returns when r's text was last updated, or the zero time.
func (r *record) corrected() time.Time {
	for i := len(r.Versions) - 1; i > 0; i-- {
		if r.Versions[i].Text != r.Versions[i-1].Text {
			return r.Versions[i].Time
		}
	}
	return time.Time{}
}

// lastCited returns when a writer last vouched for r with a source in mind.
func (r *record) lastCited(source model.ID) time.Time {
	last := r.corrected()
	for _, a := range r.Assertions {
		if !a.Withdrawn && slices.Contains(a.sourceIDs(FromMessage), source) {
			last = later(last, a.Time)
		}
	}
	return last
}

// allowsFor reports whether r was corrected, or observed anew, when Skein already had a message.
func (r *record) allowsFor(m *model.Message) bool {
	seen := firstSighting(m, model.Now()).Time
	allows := func(a assertion) bool { return !a.Withdrawn && a.Time.After(seen) && a.Observed.After(m.Date) }
	return r.corrected().After(seen) || slices.ContainsFunc(r.Assertions, allows)
}
