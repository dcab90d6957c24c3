package extract

import (
	"context"
	"errors"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A mark says how much of a message the model has answered. It is a [model.ExtractedRecord].
type mark struct {
	// Digest is that of the text that was read. A mark for another text counts for nothing.
	Digest string `json:"digest"`
	// Read is how many bytes were answered, if that is not all.
	Read int `json:"read,omitempty"`
	// Runs have each drawn from a part of the text.
	Runs []string `json:"runs"`
}

// A thread is what the model may see of one, oldest first.
type thread struct {
	sources []*source
	// members include the messages that it may not see.
	members []*model.Message
}

// loadThreads reads some threads, with how far each message has been read.
func loadThreads(ctx context.Context, r store.Reader, ids ...model.ID) (map[model.ID]*thread, error) {
	messages, err := r.Messages(ctx, store.Selection{Threads: ids, Bodies: true})
	if err != nil {
		return nil, err
	}
	past, err := readProgress(ctx, r, messages)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(messages, model.Chronological)
	threads := map[model.ID]*thread{}
	for _, id := range ids {
		threads[id] = &thread{}
	}
	for _, m := range messages {
		t := threads[m.Thread]
		if t == nil { // It has moved during the read.
			continue
		}
		t.members = append(t.members, m)
		if s := sourceOf(m); s != nil {
			s.read = past.of(s)
			t.sources = append(t.sources, s)
		}
	}
	return threads, nil
}

// progress holds the records of some messages, by key.
type progress struct {
	marks    map[string]*mark
	setAside map[string]*setAside
}

func readProgress(ctx context.Context, r store.Reader, messages []*model.Message) (progress, error) {
	keys := model.Keys(model.IDsOf(messages))
	marks, err := store.GetAll[mark](ctx, r, model.ExtractedRecord, keys...)
	if err != nil {
		return progress{}, err
	}
	aside, err := store.GetAll[setAside](ctx, r, model.SetAsideRecord, keys...)
	if err != nil {
		return progress{}, err
	}
	return progress{marks, aside}, nil
}

// markOf returns the mark of a message's present text, or nil.
func (p progress) markOf(m *model.Message) *mark {
	if found := p.marks[m.ID.String()]; found != nil && found.Digest == digestOf(m) {
		return found
	}
	return nil
}

// isSettled reports whether a message's present text has been read to its end, or is set aside.
func (p progress) isSettled(m *model.Message) bool {
	aside := p.setAside[m.ID.String()]
	found := p.markOf(m)
	return aside != nil && !aside.Warning && aside.Digest == digestOf(m) || found != nil && found.Read == 0
}

// of returns how many bytes of a source are not to be sent.
func (p progress) of(s *source) int {
	if p.isSettled(s.Message) || !s.mayGiveMemories() {
		return len(s.text)
	}
	if found := p.markOf(s.Message); found != nil {
		return min(found.Read, len(s.text))
	}
	return 0
}

var errStale = errors.New("a message has changed since it was read")

// check returns errStale if a message of the piece has since been edited, held, forgotten, or read by another process.
func (p piece) check(ctx context.Context, r store.Reader) (progress, error) {
	var ids []model.ID
	for _, m := range p.all() {
		ids = append(ids, m.ID)
	}
	messages, err := r.Messages(ctx, store.Selection{IDs: ids, Bodies: true})
	if err != nil {
		return progress{}, err
	}
	past, err := readProgress(ctx, r, messages)
	if err != nil {
		return progress{}, err
	}
	stored := model.ByID(messages)
	isChanged := func(m part) bool {
		now := stored[m.ID]
		return now == nil || now.OwnText != m.OwnText || now.Title() != m.Title() || !slices.Equal(now.To, m.To)
	}
	isRead := func(m part) bool { return past.of(m.source) != m.start }
	if slices.ContainsFunc(p.all(), isChanged) || slices.ContainsFunc(p.parts, isRead) {
		return progress{}, errStale
	}
	return past, nil
}

// marks returns the records which say that a run has read the piece.
func (p piece) marks(past progress, run string) (records []model.Record) {
	for _, m := range p.parts {
		next := mark{Digest: digestOf(m.Message), Runs: []string{run}}
		if m.end < len(m.text) {
			next.Read = m.end
		}
		if before := past.markOf(m.Message); before != nil {
			next.Runs = model.Union(before.Runs, next.Runs)
		}
		records = append(records, model.JSONRecord(model.ExtractedRecord, m.ID.String(), next))
		if past.setAside[m.ID.String()] != nil { // That was a warning, or for an earlier text.
			records = append(records, model.Record{Kind: model.SetAsideRecord, Key: m.ID.String()})
		}
	}
	return records
}

// advance notes in the thread that the piece is read.
func (p piece) advance() {
	for _, m := range p.parts {
		m.read = m.end
	}
}
