package search

import (
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/parallel"
	"github.com/skein/skein/internal/domain/messagejson"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
)

// group divides the ranked messages into at most q.Limit results, and returns the hits of each.
func group(ranked []*scored, q Query) (groups [][]*scored) {
	position := map[model.ID]int{}
	for _, s := range ranked {
		i, seen := position[s.Thread]
		switch {
		case seen && q.By == ByThread:
			if len(groups[i]) < hitsPerThread && s.score >= closeToBest*groups[i][0].score {
				groups[i] = append(groups[i], s)
			}
		case len(groups) < q.Limit:
			position[s.Thread] = len(groups)
			groups = append(groups, []*scored{s})
		}
	}
	return groups
}

// present turns groups of hits into results. It leaves out a message that was deleted after it was ranked.
func (s *Searcher) present(ctx context.Context, groups [][]*scored, terms []term) ([]Result, error) {
	if len(groups) == 0 {
		return []Result{}, nil
	}
	messages, threads, err := s.loadShown(ctx, groups)
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(groups))
	parallel.Each(ctx, len(groups), func(i int) {
		best := groups[i][0]
		results[i] = Result{
			Collection:   s.collection.Name(),
			ThreadID:     best.Thread,
			Subject:      threads[best.Thread].Subject,
			MessageCount: threads[best.Thread].Count,
			Score:        math.Round(best.score*1000) / 1000,
			Hits:         hitsOf(groups[i], messages, terms),
		}
	})
	return slices.DeleteFunc(results, func(r Result) bool { return len(r.Hits) == 0 }), nil
}

// loadShown reads the messages and the threads that the results show.
func (s *Searcher) loadShown(
	ctx context.Context, groups [][]*scored,
) (messages map[model.ID]*model.Message, threads map[model.ID]model.Thread, _ error) {
	var messageIDs, threadIDs []model.ID
	for _, hits := range groups {
		threadIDs = append(threadIDs, hits[0].Thread)
		messageIDs = append(messageIDs, hits[0].correction)
		for _, hit := range hits {
			messageIDs = append(messageIDs, hit.Message)
			messageIDs = append(messageIDs, hit.around...)
		}
	}
	var (
		foundMessages []*model.Message
		foundThreads  []model.Thread
		reads         errgroup.Group
	)
	reads.Go(func() (err error) {
		foundMessages, err = s.collection.Messages(ctx, store.Selection{IDs: messageIDs, Bodies: true, Attached: true})
		return err
	})
	reads.Go(func() (err error) {
		foundThreads, err = s.collection.Threads(ctx, model.Distinct(threadIDs))
		return err
	})
	if err := reads.Wait(); err != nil {
		return nil, nil, err
	}
	threads = map[model.ID]model.Thread{}
	for _, t := range foundThreads {
		threads[t.ID] = t
	}
	return model.ByID(foundMessages), threads, nil
}

// hitsOf returns the hits of one result. The first gets its correction, unless a hit already shows that message.
func hitsOf(group []*scored, messages map[model.ID]*model.Message, terms []term) (hits []Hit) {
	for _, s := range group {
		if messages[s.Message] != nil {
			hits = append(hits, hitOf(s, messages, terms))
		}
	}
	correction := messages[group[0].correction]
	if correction == nil || len(hits) == 0 {
		return hits
	}
	isShown := slices.ContainsFunc(hits, func(h Hit) bool { return slices.Contains(h.Shown(), correction.ID) })
	if !isShown {
		hits[0].Correction = new(lineOf(correction, passageBytes))
	}
	return hits
}

func hitOf(s *scored, messages map[model.ID]*model.Message, terms []term) Hit {
	m := messages[s.Message]
	hit := Hit{
		ID:           m.ID,
		MessageID:    m.MessageID,
		Kind:         m.Kind,
		Service:      m.Service(),
		Sources:      m.Sources(),
		Conversation: m.Conversation,
		From:         m.From,
		Date:         m.Date,
		ProviderIDs:  messagejson.ProviderIDs(m.Sightings),
		Flags:        m.Flags,
		Notes:        m.Notes,
	}
	hit.Passage, hit.Attachment, hit.Place = filePassage(m, terms, s.Evidence)
	if hit.Passage == "" {
		nearest := s.Nearest
		if s.File != "" { // The nearest chunk is in a file, so its offsets mean nothing in the text.
			nearest = model.Span{}
		}
		hit.Passage, hit.Quoted, hit.Place = passage(m, terms, nearest)
	}
	for _, id := range s.around {
		near := messages[id]
		switch {
		case near == nil:
		case lookup.CompareByDate(near, m) < 0:
			hit.Before = append(hit.Before, lineOf(near, lineBytes))
		default:
			hit.After = append(hit.After, lineOf(near, lineBytes))
		}
	}
	return hit
}
