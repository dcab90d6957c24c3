package service

import (
	"context"
	"slices"
	"sync"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/query/match"
	"github.com/skein/skein/internal/query/search"
)

// A search shows up to so many memories, if they score at least so much.
const (
	maxRelatedMemories = 3
	minRelatedScore    = 0.2
)

// A relatedRecall finds the few memories that are worth showing with a search's answer. It runs
// beside the search of messages, which hides most of its cost.
type relatedRecall struct {
	session    *Session
	ctx        context.Context
	cancel     context.CancelFunc
	collection string
	// query has no text if the search shows no memories.
	query memory.Query

	running sync.WaitGroup
	started bool
	found   []memory.Memory
	err     error
}

func (s *Session) newRelatedRecall(ctx context.Context, r Request, q search.Query) *relatedRecall {
	rr := &relatedRecall{session: s, collection: r.Collection}
	rr.ctx, rr.cancel = context.WithCancel(ctx)
	if r.Cursor != "" || !q.IsAboutText() || q.Sort == search.Newest || q.Sort == search.Oldest {
		return rr
	}
	rr.query = memory.Query{Text: q.Text, Keyword: q.Mode == search.Keyword, Limit: maxRelatedMemories}
	if !q.Literal {
		rr.query, rr.err = match.Memories(rr.query)
	}
	if rr.query.Keyword {
		rr.start(nil)
	} else {
		s.service.firstSearch.Do(func() { rr.running.Go(rr.preload) })
	}
	return rr
}

// preload runs beside a process's first search, which spends most of its time on opening
// the model. It reports no error, since the recall meets the same one.
func (rr *relatedRecall) preload() {
	collections, _ := rr.session.collections(keys.Read, rr.collection)
	for _, c := range collections {
		_ = rr.session.memoriesOf(c).Preload(rr.ctx)
	}
}

// start begins the recall, unless it has begun. vector is the question's, or nil if the search has made none.
func (rr *relatedRecall) start(vector []float32) {
	if rr.started || rr.query.Text == "" {
		return
	}
	rr.started = true
	q := rr.query
	q.Vector = vector
	rr.running.Go(func() { rr.found, rr.err = rr.recall(q) })
}

func (rr *relatedRecall) recall(q memory.Query) ([]memory.Memory, error) {
	_, found, err := rr.session.recall(rr.ctx, rr.collection, q)
	if err != nil {
		return nil, err
	}
	best := first(found.Memories, maxRelatedMemories)
	return slices.DeleteFunc(best, func(m memory.Memory) bool { return m.Score < minRelatedScore }), nil
}

// wait returns the memories, once the search has its answer.
func (rr *relatedRecall) wait(answer *search.Answer) ([]memory.Memory, error) {
	if answer.WordsOnly { // The model has just failed, so do not wait for it again.
		rr.query.Keyword = true
	}
	rr.start(nil)
	rr.running.Wait()
	return rr.found, rr.err
}

// stop ends whatever is still running, as after a search that has failed.
func (rr *relatedRecall) stop() {
	rr.cancel()
	rr.running.Wait()
}
