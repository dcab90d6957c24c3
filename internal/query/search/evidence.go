package search

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// threadContext is how many of a thread's first messages speak for it.
const threadContext = 40

// nominees are the messages that the indexes chose, with their threads, and the threads that are read with them.
type nominees struct {
	messages map[model.ID]model.ID
	threads  map[model.ID]bool
}

// nominate takes the threads of the leading so many in each list. Reading threads is
// most of a search's cost, and seldom lifts a weaker candidate.
func nominate(leading int, lists ...[]store.Match) nominees {
	n := nominees{map[model.ID]model.ID{}, map[model.ID]bool{}}
	for _, matches := range lists {
		for i, m := range matches {
			n.messages[m.Message] = m.Thread
			if i < leading {
				n.threads[m.Thread] = true
			}
		}
	}
	return n
}

// gather returns the evidence of the nominees.
func (s *Searcher) gather(ctx context.Context, p *probe, n nominees) ([]store.Evidence, error) {
	// Nothing else runs beside this step, so it is done in two halves, which share no thread.
	var halves [2]store.EvidenceQuery
	for message, thread := range n.messages {
		half := &halves[thread[0]%2]
		half.Messages = append(half.Messages, message)
		if n.threads[thread] {
			half.Threads = append(half.Threads, thread)
		}
	}
	var found [2][]store.Evidence
	both, ctx := errgroup.WithContext(ctx)
	for i, q := range halves {
		q.Messages = model.Distinct(q.Messages)
		q.Threads = model.Distinct(q.Threads)
		q.PerThread = threadContext
		q.Filter = p.filter
		q.Vector = p.vector
		both.Go(func() (err error) {
			found[i], err = s.evidence(ctx, q)
			return err
		})
	}
	err := both.Wait()
	all := slices.Concat(found[:]...)
	slices.SortFunc(all, byDate)
	return slices.CompactFunc(all, func(a, b store.Evidence) bool { return a.Message == b.Message }), err
}

// evidence also reads the neighbours of the named messages that turn out to be lines of chat.
func (s *Searcher) evidence(ctx context.Context, q store.EvidenceQuery) ([]store.Evidence, error) {
	if len(q.Messages) == 0 {
		return nil, nil
	}
	evidence, err := s.collection.Evidence(ctx, q)
	lines := store.EvidenceQuery{Around: reach, Filter: q.Filter, Vector: q.Vector}
	for _, e := range evidence {
		if e.Kind == model.Chat && slices.Contains(q.Messages, e.Message) {
			lines.Messages = append(lines.Messages, e.Message)
		}
	}
	if err != nil || len(lines.Messages) == 0 {
		return evidence, err
	}
	around, err := s.collection.Evidence(ctx, lines)
	return append(evidence, around...), err
}
