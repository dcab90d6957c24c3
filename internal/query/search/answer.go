package search

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/parallel"
	"github.com/skein/skein/internal/domain/messagejson"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
)

const (
	hitsPerThread = 3
	// A further hit in a thread is shown if it scores this share of the best one.
	closeToBest = 0.9
)

// An Answer is the result of a search.
type Answer struct {
	Results []Result `json:"results"`
	// Weak says that nothing matches well, so that the collection may hold no answer.
	Weak bool `json:"weak,omitempty"`
	// PendingEmbeddings counts the chunks that could be found by their words only.
	PendingEmbeddings int `json:"pending_embeddings,omitempty"`
	// WordsOnly says that the embedding model failed, so that nothing was found by meaning.
	WordsOnly bool `json:"words_only,omitempty"`
	// ModelFault is that failure. It may name the server, and so is for the operator alone.
	ModelFault error `json:"-"`
	// Vector is the question's, if the search had to embed it.
	Vector []float32 `json:"-"`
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
	ID        model.ID `json:"id"`
	MessageID string   `json:"message_id"`
	Kind      string   `json:"kind"`
	// Service is the chat's, such as "slack", where its connector says.
	Service string `json:"service,omitempty"`
	// Sources names those that have shown the message.
	Sources      []string      `json:"sources,omitempty"`
	Conversation string        `json:"conversation,omitempty"`
	From         model.Address `json:"from,omitzero"`
	Date         time.Time     `json:"date,omitzero"`
	Passage      string        `json:"passage"`
	Place        Place         `json:"-"`
	// Quoted says that the passage is not from the message's own text.
	Quoted bool `json:"quoted,omitempty"`
	// Attachment names the file that the passage is from.
	Attachment string `json:"attachment,omitempty"`
	// Before and After are the lines around a line of chat, oldest first.
	Before []Line `json:"before,omitempty"`
	After  []Line `json:"after,omitempty"`
	// Correction is a later message of the thread that reads as one.
	Correction  *Line                    `json:"correction,omitempty"`
	ProviderIDs []messagejson.ProviderID `json:"provider_ids,omitempty"`
	// Flags and Notes are the message's.
	Flags []string `json:"flags,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// A Line is the beginning of a message.
type Line struct {
	ID    model.ID      `json:"id"`
	From  model.Address `json:"from,omitzero"`
	Text  string        `json:"text"`
	Flags []string      `json:"flags,omitempty"`
	Notes []string      `json:"notes,omitempty"`
}

func lineOf(m *model.Message, bytes int) Line {
	return Line{ID: m.ID, From: m.From, Text: excerpt(m.OwnText, 0, bytes), Flags: m.Flags, Notes: m.Notes}
}

// Origin says in a few words where the passage is from, as in "lease.pdf, attached to email from work".
func (h Hit) Origin() string {
	origin := strings.TrimSuffix(strings.TrimSpace(h.Service+" "+h.Kind)+" from "+strings.Join(h.Sources, " and "), " from ")
	if h.Attachment != "" {
		return h.Attachment + ", attached to " + origin
	}
	return origin
}

// Shown returns the ids of the messages of which the hit shows something.
func (h Hit) Shown() []model.ID {
	ids := []model.ID{h.ID}
	for _, line := range slices.Concat(h.Before, h.After) {
		ids = append(ids, line.ID)
	}
	if h.Correction != nil {
		ids = append(ids, h.Correction.ID)
	}
	return ids
}

// group returns the hits of each of q's results.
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

// present loads what the results show. It leaves out a message that has gone
// since it was ranked.
func (s *Searcher) present(ctx context.Context, groups [][]*scored, terms []term) ([]Result, error) {
	if len(groups) == 0 {
		return []Result{}, nil
	}
	var messageIDs, threadIDs []model.ID
	for _, hits := range groups {
		threadIDs = append(threadIDs, hits[0].Thread)
		messageIDs = append(messageIDs, hits[0].correction)
		for _, hit := range hits {
			messageIDs = append(append(messageIDs, hit.Message), hit.around...)
		}
	}
	var (
		messages map[model.ID]*model.Message
		threads  = map[model.ID]model.Thread{}
		both     errgroup.Group
	)
	both.Go(func() error {
		found, err := s.collection.Messages(ctx, store.Selection{IDs: messageIDs, Bodies: true, Attached: true})
		messages = model.ByID(found)
		return err
	})
	both.Go(func() error {
		found, err := s.collection.Threads(ctx, model.Distinct(threadIDs))
		for _, t := range found {
			threads[t.ID] = t
		}
		return err
	})
	if err := both.Wait(); err != nil {
		return nil, err
	}
	results := make([]Result, len(groups))
	parallel.Each(ctx, len(groups), func(i int) {
		best := groups[i][0]
		results[i] = Result{
			Collection: s.collection.Name(), ThreadID: best.Thread, Subject: threads[best.Thread].Subject, MessageCount: threads[best.Thread].Count,
			Score: math.Round(best.score*1000) / 1000, Hits: hitsOf(groups[i], messages, terms),
		}
	})
	return slices.DeleteFunc(results, func(r Result) bool { return len(r.Hits) == 0 }), nil
}

func hitsOf(group []*scored, messages map[model.ID]*model.Message, terms []term) (hits []Hit) {
	for _, s := range group {
		if messages[s.Message] != nil {
			hits = append(hits, hitOf(s, messages, terms))
		}
	}
	m := messages[group[0].correction]
	if m != nil && len(hits) > 0 && !slices.ContainsFunc(hits, func(h Hit) bool { return slices.Contains(h.Shown(), m.ID) }) {
		hits[0].Correction = new(lineOf(m, passageBytes))
	}
	return hits
}

func hitOf(s *scored, messages map[model.ID]*model.Message, terms []term) Hit {
	m := messages[s.Message]
	hit := Hit{
		ID: m.ID, MessageID: m.MessageID, Kind: m.Kind, Service: m.Service(), Sources: m.Sources(), Conversation: m.Conversation,
		From: m.From, Date: m.Date, ProviderIDs: messagejson.ProviderIDs(m.Sightings), Flags: m.Flags, Notes: m.Notes,
	}
	hit.Passage, hit.Attachment, hit.Place = filePassage(m, terms, s.Evidence)
	if hit.Passage == "" {
		if s.File != "" {
			s.Nearest = model.Span{}
		}
		hit.Passage, hit.Quoted, hit.Place = passage(m, terms, s.Nearest)
	}
	for _, id := range s.around {
		near := messages[id]
		if near == nil {
			continue
		}
		if line := lineOf(near, lineBytes); lookup.Listed(near, m) < 0 {
			hit.Before = append(hit.Before, line)
		} else {
			hit.After = append(hit.After, line)
		}
	}
	return hit
}
