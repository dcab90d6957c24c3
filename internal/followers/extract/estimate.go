package extract

import (
	"context"
	"math"
	"slices"

	"github.com/skein/skein/internal/base/llm"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// usualAnswerTokens is what an estimate takes for an answer: two short proposals.
const usualAnswerTokens = 200

// An Estimate is what reading a collection's unread messages would take.
type Estimate struct {
	Threads  int       `json:"threads"`
	Messages int       `json:"messages"`
	Requests int       `json:"requests"`
	Tokens   llm.Usage `json:"tokens"`
	// Days is how many daily budgets the tokens need.
	Days int `json:"days"`
	// Cost is absent unless the config has prices.
	Cost *float64 `json:"cost,omitempty"`
}

// Estimate plans the requests for the newest unread threads, or for all if limit is 0. It calls no server and writes nothing.
func (s Settings) Estimate(ctx context.Context, c store.Collection, limit int) (Estimate, error) {
	s = s.WithDefaults()
	var (
		e    Estimate
		seen = map[model.ID]bool{}
		page = store.Page{NewestFirst: true, Limit: pageSize}
	)
	isFull := func() bool { return limit > 0 && e.Threads == limit }
	for !isFull() {
		messages, err := c.List(ctx, page)
		if err != nil {
			return Estimate{}, err
		}
		if len(messages) == 0 {
			break
		}
		page.Resume = messages[len(messages)-1]
		var ids []model.ID
		for _, m := range messages {
			if !m.Bulk && !seen[m.Thread] {
				seen[m.Thread] = true
				ids = append(ids, m.Thread)
			}
		}
		threads, err := loadThreads(ctx, c, ids...)
		if err != nil {
			return Estimate{}, err
		}
		for _, id := range ids {
			if !isFull() {
				e.add(s, threads[id])
			}
		}
	}
	e.Days = (e.Tokens.Total() + s.DailyTokens - 1) / s.DailyTokens
	if s.InputPrice > 0 || s.OutputPrice > 0 {
		e.Cost = new(s.price(e.Tokens))
	}
	return e, nil
}

func (e *Estimate) add(s Settings, t *thread) {
	if !slices.ContainsFunc(t.sources, (*source).isUnread) {
		return
	}
	e.Threads++
	for _, source := range t.sources {
		if source.isUnread() {
			e.Messages++
		}
	}
	room := s.room()
	for p := t.nextPiece(room, math.MaxInt); len(p.parts) > 0; p = t.nextPiece(room, math.MaxInt) {
		e.Requests++
		e.Tokens.Add(llm.Usage{Input: s.promptFor(p.document(nil, room)).Estimate().Input, Output: usualAnswerTokens})
		p.advance()
	}
}
