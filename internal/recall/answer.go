package recall

import (
	"context"
	"math"
	"time"

	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/view"
)

const (
	hitsPerThread = 3
	// A further hit in a thread is shown if it scores this share of the best one.
	closeToBest = 0.9
)

// An Answer is the result of a search.
type Answer struct {
	Results []Result `json:"results"`
	// PendingEmbeddings counts the chunks that could be found by their words only.
	PendingEmbeddings int `json:"pending_embeddings,omitempty"`
}

// A Result is a thread with its best hits, best first.
type Result struct {
	Collection string   `json:"collection"`
	ThreadID   model.ID `json:"thread_id"`
	Subject    string   `json:"subject"`
	// Score compares the results of one answer, and means nothing beyond it.
	Score        float64 `json:"score"`
	MessageCount int     `json:"message_count"`
	Hits         []Hit   `json:"hits"`
}

// A Hit is a message with the passage that matched.
type Hit struct {
	ID        model.ID      `json:"id"`
	MessageID string        `json:"message_id"`
	From      model.Address `json:"from,omitzero"`
	Date      time.Time     `json:"date,omitzero"`
	Passage   string        `json:"passage"`
	// Quoted says that the passage is not from the message's own text.
	Quoted      bool              `json:"quoted,omitempty"`
	ProviderIDs []view.ProviderID `json:"provider_ids,omitempty"`
}

// group returns the hits of each of q's results.
func group(ranked []*scored, q Query) (groups [][]*scored) {
	position := map[model.ID]int{}
	for _, s := range ranked {
		i, seen := position[s.Thread]
		switch {
		case s.Message == q.Except:
		case seen && q.By == ByThread:
			if len(groups[i]) < hitsPerThread && s.score >= closeToBest*groups[i][0].score {
				groups[i] = append(groups[i], s)
			}
		case len(groups) < q.Limit:
			position[s.Thread], groups = len(groups), append(groups, []*scored{s})
		}
	}
	return groups
}

// present loads what the results show. It leaves out a message that has gone
// since it was ranked.
func (s *Searcher) present(ctx context.Context, groups [][]*scored, terms []term) ([]Result, error) {
	results := []Result{}
	if len(groups) == 0 {
		return results, nil
	}
	var messageIDs, threadIDs []model.ID
	for _, hits := range groups {
		threadIDs = append(threadIDs, hits[0].Thread)
		for _, hit := range hits {
			messageIDs = append(messageIDs, hit.Message)
		}
	}
	found, err := s.collection.Messages(ctx, store.Selection{IDs: messageIDs, Bodies: true})
	if err != nil {
		return nil, err
	}
	summaries, err := s.collection.Threads(ctx, distinct(threadIDs))
	if err != nil {
		return nil, err
	}
	messages, threads := model.ByID(found), map[model.ID]model.Thread{}
	for _, t := range summaries {
		threads[t.ID] = t
	}
	for _, hits := range groups {
		t := threads[hits[0].Thread]
		r := Result{Collection: s.collection.Name(), ThreadID: hits[0].Thread, Subject: t.Subject, Score: math.Round(hits[0].score*1000) / 1000, MessageCount: t.Count}
		for _, hit := range hits {
			if m := messages[hit.Message]; m != nil {
				text, quoted := passage(m, terms, hit.Nearest)
				r.Hits = append(r.Hits, Hit{
					ID: m.ID, MessageID: m.MessageID, From: m.From, Date: m.Date, Passage: text, Quoted: quoted, ProviderIDs: view.ProviderIDs(m.Sightings),
				})
			}
		}
		if len(r.Hits) > 0 {
			results = append(results, r)
		}
	}
	return results, nil
}
