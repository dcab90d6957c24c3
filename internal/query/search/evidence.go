package search

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/calibration"
	"github.com/skein/skein/internal/store"
)

// threadContext is how many of a thread's first messages are read in order to score the thread.
const threadContext = 40

// gatherEvidence reads the evidence of the candidates and their threads, and returns it in the order of [byDate].
// Its cosines are on the scale of package calibration.
// A thread's other messages tell what it is about even if they lack the required words, so they are read too.
func (r *run) gatherEvidence(ctx context.Context, c candidates) ([]store.Evidence, error) {
	filter := r.required.Filter
	filter.Wording = store.Wording{}
	// The search has nothing else to do meanwhile, so it reads two halves at once. They share no thread.
	var halves [2]store.EvidenceQuery
	for message, thread := range c.messages {
		half := &halves[thread[0]%2]
		half.Messages = append(half.Messages, message)
		if c.threads[thread] {
			half.Threads = append(half.Threads, thread)
		}
	}
	var found [2][]store.Evidence
	reads, ctx := errgroup.WithContext(ctx)
	for i, q := range halves {
		q.Messages = model.Distinct(q.Messages)
		q.Threads = model.Distinct(q.Threads)
		q.PerThread = threadContext
		q.Filter = filter
		q.Vector = r.vector
		reads.Go(func() (err error) {
			found[i], err = r.readEvidence(ctx, q)
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	all := slices.Concat(found[:]...)
	for i, e := range all {
		if e.Embedded {
			all[i].Cosine = calibration.Scale(r.derivations.chunks.Range, e.Cosine)
		}
	}
	slices.SortFunc(all, byDate)
	return slices.CompactFunc(all, func(a, b store.Evidence) bool { return a.Message == b.Message }), nil
}

// readEvidence answers q. For each of q's messages that turns out to be chat, it also reads the lines around it.
func (s *Searcher) readEvidence(ctx context.Context, q store.EvidenceQuery) ([]store.Evidence, error) {
	if len(q.Messages) == 0 {
		return nil, nil
	}
	evidence, err := s.collection.Evidence(ctx, q)
	if err != nil {
		return nil, err
	}
	windows := store.EvidenceQuery{Around: windowLines, Filter: q.Filter, Vector: q.Vector}
	for _, e := range evidence {
		if e.Kind == model.Chat && slices.Contains(q.Messages, e.Message) {
			windows.Messages = append(windows.Messages, e.Message)
		}
	}
	if len(windows.Messages) == 0 {
		return evidence, nil
	}
	around, err := s.collection.Evidence(ctx, windows)
	if err != nil {
		return nil, err
	}
	return append(evidence, around...), nil
}
