package search

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/vocabulary"
	"github.com/skein/skein/internal/query/match"
	"github.com/skein/skein/internal/store"
)

// spareConfirmed is how many more ranked messages are checked against the query than a page has room for.
// Some share a thread, and some fail.
const spareConfirmed = 8

// rankedGroups returns the n best groups that were not shown yet.
func (r *run) rankedGroups(ctx context.Context, n int) ([]group, error) {
	if err := r.rankCandidates(ctx); err != nil {
		return nil, err
	}
	unshown, err := r.withoutShown(ctx, r.ranked)
	if err != nil {
		return nil, err
	}
	// Checking a phrase means reading the message, so it stops once the page is full.
	var confirmed []*scored
	var groups []group
	for size := n + spareConfirmed; len(unshown) > 0 && !isFull(groups, n); size *= 2 {
		batch := unshown[:min(size, len(unshown))]
		unshown = unshown[len(batch):]
		matching, err := r.confirm(ctx, batch)
		if err != nil {
			return nil, err
		}
		confirmed = append(confirmed, matching...)
		slices.SortStableFunc(confirmed, func(a, b *scored) int { return cmp.Compare(a.fit, b.fit) })
		groups = r.group(confirmed, n)
	}
	return groups, nil
}

// isFull reports whether there are n groups, none of which has a phrase only within something longer.
func isFull(groups []group, n int) bool {
	return len(groups) == n && groups[n-1].hits[0].fit != match.Partial
}

// rankCandidates sets r.ranked.
func (r *run) rankCandidates(ctx context.Context) error {
	if r.awaitsNewVectors(ctx) {
		r.state.Embedding = model.Embedding{}
		r.state.Pending = max(r.state.Pending, r.state.Messages)
	}
	scorer, chosen, err := r.prepareRanker(ctx)
	if err != nil {
		return err
	}
	terms := scorer.terms
	ranked := scorer.rank(chosen)
	if r.hasFewPassing() {
		ranked = withUnscored(ranked, scorer.evidence)
	}
	ranked = slices.DeleteFunc(ranked, func(s *scored) bool {
		_, passes := r.passing[s.Message]
		// Further mail with the one word follows by date, and must not come behind this.
		crowdsOut := len(terms) == 1 && chosen.moreByWords && s.coverage == 0
		return s.Message == r.Except || r.passing != nil && !passes || crowdsOut
	})
	if r.asked.wantsLatest {
		ranked = latestFirst(ranked, terms)
	}
	r.ranked = diversify(ranked, r.By)
	scorer.judge(r.best())
	return r.judgeWithoutNames(ctx)
}

// prepareRanker finds the candidates, and gathers all that is needed to score them.
func (r *run) prepareRanker(ctx context.Context) (*ranker, candidates, error) {
	if err := cmp.Or(r.findNames(ctx), r.readDerivations(ctx)); err != nil {
		return nil, candidates{}, err
	}
	// The threads' model takes about as long as all the rest, so it runs beside that.
	var embedding sync.WaitGroup
	defer embedding.Wait()
	embedding.Go(func() { r.threadVector = r.embedForThreads(ctx) })

	chosen, evidence, err := r.readCandidates(ctx)
	if err != nil {
		return nil, candidates{}, err
	}
	terms := r.terms
	if r.Mode == Semantic {
		terms = nil
	}
	scorer := newRanker(r.asked, terms, evidence)

	var stored map[string]*model.ThreadVector
	var reads errgroup.Group
	reads.Go(func() (err error) {
		stored, err = r.readThreadVectors(ctx, evidence)
		return err
	})
	reads.Go(func() error { return r.readWords(ctx, scorer) })
	if err := reads.Wait(); err != nil {
		return nil, candidates{}, err
	}
	embedding.Wait()
	scorer.threadCosines, err = r.compareThreads(ctx, evidence, stored)
	return scorer, chosen, err
}

// readCandidates finds the candidates and reads their evidence. It loads the vocabulary meanwhile.
func (r *run) readCandidates(ctx context.Context) (chosen candidates, evidence []store.Evidence, _ error) {
	reads, ctx := errgroup.WithContext(ctx)
	reads.Go(func() error { return r.loadVocabulary(ctx) })
	reads.Go(func() (err error) {
		chosen, err = r.findCandidates(ctx)
		if err != nil {
			return err
		}
		evidence, err = r.gatherEvidence(ctx, chosen)
		return err
	})
	err := reads.Wait()
	return chosen, evidence, err
}

// readWords has the ranker read its evidence, with like words if its weights count those.
func (r *run) readWords(ctx context.Context, scorer *ranker) (err error) {
	var comparer *vocabulary.Comparer
	if scorer.weights.likeWords {
		comparer, err = r.compareWords(ctx)
	}
	scorer.readWords(comparer)
	return err
}

// withUnscored appends the messages that have no score, newest first. One that matches only a prefix has none.
func withUnscored(ranked []*scored, evidence []store.Evidence) []*scored {
	isScored := map[model.ID]bool{}
	for _, s := range ranked {
		isScored[s.Message] = true
	}
	for _, e := range slices.Backward(evidence) {
		if !isScored[e.Message] {
			ranked = append(ranked, &scored{Evidence: e})
		}
	}
	return ranked
}

// withoutShown drops the messages, or the threads, that earlier pages have shown.
func (r *run) withoutShown(ctx context.Context, ranked []*scored) ([]*scored, error) {
	if len(r.from.shown) == 0 {
		return ranked, nil
	}
	if r.By == ByMessage {
		return slices.DeleteFunc(slices.Clone(ranked), func(s *scored) bool { return r.from.hasShown(s.Message) }), nil
	}
	var threads []model.ID
	for _, s := range ranked {
		threads = append(threads, s.Thread)
	}
	shown, err := r.shownThreads(ctx, r.from, model.Distinct(threads))
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(ranked), func(s *scored) bool { return shown[s.Thread] }), nil
}

// shownThreads returns those of some threads that have a message which was shown. A thread's id would
// not tell, since it changes when arriving mail joins two threads.
func (r *run) shownThreads(ctx context.Context, at position, threads []model.ID) (map[model.ID]bool, error) {
	shown := map[model.ID]bool{}
	if len(at.shown) == 0 {
		return shown, nil
	}
	members, err := r.collection.Messages(ctx, store.Selection{Threads: threads})
	if err != nil {
		return nil, err
	}
	for _, m := range members {
		if at.hasShown(m.ID) {
			shown[m.Thread] = true
		}
	}
	return shown, nil
}

// confirm returns those of the ranked messages that match what the query requires, in their order.
func (r *run) confirm(ctx context.Context, ranked []*scored) (_ []*scored, err error) {
	// Evidence has passed the whole filter but its wording, and passing has passed that too.
	passedFilter := r.passing != nil || r.required.Filter.Wording.IsZero()
	if passedFilter && r.required.IsExact() {
		return ranked, nil
	}
	ids := make([]model.ID, len(ranked))
	for i, s := range ranked {
		ids[i] = s.Message
	}
	var found []match.Found
	if passedFilter {
		found, err = r.required.Confirm(ctx, ids)
	} else {
		found, err = r.required.Select(ctx, store.Selection{IDs: ids})
	}
	if err != nil {
		return nil, err
	}
	fits := map[model.ID]match.Fit{}
	for _, f := range found {
		fits[f.ID] = f.Fit
	}
	var confirmed []*scored
	for _, s := range ranked {
		if fit, matches := fits[s.Message]; matches {
			s.fit = fit
			if fit == match.Quoted && r.isQuestion() { // The answer to a question often only quotes what it is about.
				s.fit = match.Direct
			}
			confirmed = append(confirmed, s)
		}
	}
	return confirmed, nil
}

// group divides the ranked messages into at most n groups.
func (r *run) group(ranked []*scored, n int) (groups []group) {
	position := map[model.ID]int{}
	for _, s := range ranked {
		i, seen := position[s.Thread]
		switch {
		case seen && r.By == ByThread:
			if hits := groups[i].hits; len(hits) < hitsPerThread && s.score >= closeToBest*hits[0].score {
				groups[i].hits = append(groups[i].hits, s)
			}
		case len(groups) < n:
			position[s.Thread] = len(groups)
			groups = append(groups, group{run: r, hits: []*scored{s}})
		}
	}
	return groups
}
