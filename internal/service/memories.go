package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/store"
)

// Remember writes a memory.
func (s *Session) Remember(ctx context.Context, collection string, d memory.Input) (*memory.Receipt, error) {
	sh, err := s.oneShelf(keys.Write, collection)
	if err != nil {
		return nil, err
	}
	receipt, err := sh.Remember(ctx, sh.agent, d, s.sourceMessage)
	if err != nil || len(receipt.Similar) == 0 {
		return receipt, forCaller(err)
	}
	return receipt, s.record("remember", []store.View{sh.view}, shownMemories(shown{}, receipt.Similar))
}

// ParseMetadata reads entries of the form name=value.
func ParseMetadata(entries []string) (map[string]string, error) {
	metadata := map[string]string{}
	for _, entry := range entries {
		name, value, ok := strings.Cut(entry, "=")
		if _, repeated := metadata[name]; !ok || repeated {
			return nil, usererr.Errorf(usererr.Invalid, "write each entry of metadata as name=value, and each name once")
		}
		metadata[name] = value
	}
	return metadata, nil
}

// A MemoryList is a page of current memories.
type MemoryList struct {
	memory.Recalled
	NextCursor string `json:"next_cursor,omitempty"`
	Notice     string `json:"notice,omitempty" doc:"Why the answer is empty or may be incomplete."`
}

// Recall searches the memories of the key's collections as one.
func (s *Session) Recall(ctx context.Context, r Request, q memory.Query) (*MemoryList, error) {
	views, all, err := s.recall(ctx, r.Collection, q)
	if err != nil {
		return nil, err
	}
	out := &MemoryList{Recalled: *all}
	if out.Memories, out.NextCursor, err = page(all.Memories, r.Cursor, r.limit()); err != nil {
		return nil, err
	}
	if out.Notice, err = s.notice(ctx, views...); err != nil {
		return nil, err
	}
	return out, s.record("recall", views, shownMemories(shown{}, out.Memories))
}

func (s *Session) recall(ctx context.Context, collection string, q memory.Query) (views []store.View, _ *memory.Recalled, _ error) {
	shelves, err := s.shelves(keys.Read, collection)
	all := &memory.Recalled{}
	for _, sh := range shelves {
		q.Within = sh.within
		found, err := sh.Recall(ctx, sh.agent, q)
		if err != nil {
			return nil, nil, forCaller(err)
		}
		q.Vector = found.Vector
		views = append(views, sh.view)
		all.Memories = append(all.Memories, found.Memories...)
		all.Withheld = all.Withheld + found.Withheld
		all.Pending = all.Pending + found.Pending
	}
	slices.SortStableFunc(all.Memories, memory.Ranked)
	return views, all, err
}

// Beside returns the few memories that are worth showing beside a search's answer, of those that find recalls.
func Beside(q search.Query, answer *search.Answer, find func(memory.Query) (*memory.Recalled, error)) ([]memory.Memory, error) {
	const most, leastScore = 3, 0.2
	question := q.Unfiltered()
	if question == "" {
		return nil, nil
	}
	found, err := find(memory.Query{Text: question, Keyword: q.Mode == search.Keyword || answer.WordsOnly, Vector: answer.Vector})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(first(found.Memories, most), func(m memory.Memory) bool { return m.Score < leastScore }), nil
}

func (s *Session) beside(ctx context.Context, collection string, q search.Query, answer *search.Answer) ([]memory.Memory, error) {
	return Beside(q, answer, func(q memory.Query) (*memory.Recalled, error) {
		_, found, err := s.recall(ctx, collection, q)
		return found, err
	})
}

// pinned returns the rules of every collection that the key reads.
func (s *Session) pinned(ctx context.Context) (rules []memory.Memory, _ error) {
	shelves, err := s.shelves(keys.Read, "")
	for _, sh := range shelves {
		more, err := sh.Pinned(ctx)
		if err != nil {
			return nil, err
		}
		rules = append(rules, more...)
	}
	return rules, err
}

// Memory returns a memory, whatever its status.
func (s *Session) Memory(ctx context.Context, collection, id string) (memory.Memory, error) {
	sh, m, err := s.findMemory(ctx, keys.Read, collection, id)
	if err != nil {
		return m, err
	}
	return m, s.recordMemory(sh, m.ID)
}

// History returns what has happened to a memory.
func (s *Session) History(ctx context.Context, collection, id string) (*memory.History, error) {
	return withMemory(ctx, s, keys.Read, collection, id, func(sh shelf) (h *memory.History, ids []model.ID, err error) {
		if h, err = sh.History(ctx, sh.agent, id, sh.within); err == nil {
			for _, m := range h.Values {
				ids = append(ids, m.ID)
			}
		}
		return h, ids, err
	})
}

// A Derivation is a memory and all that it rests on, depth first.
type Derivation struct {
	Hops []memory.Hop `json:"hops" nullable:"false"`
}

// Why walks a memory back to its messages.
func (s *Session) Why(ctx context.Context, collection, id string) (Derivation, error) {
	return withMemory(ctx, s, keys.Read, collection, id, func(sh shelf) (d Derivation, ids []model.ID, err error) {
		d.Hops, err = sh.Why(ctx, sh.agent, id, sh.within)
		if err == nil {
			err = withholdSubjects(ctx, sh.view, d.Hops)
		}
		for _, hop := range d.Hops {
			if !hop.Hidden {
				ids = append(ids, hop.ID)
			}
		}
		return d, ids, err
	})
}

// withholdSubjects gives each message among the hops its subject as v shows it.
func withholdSubjects(ctx context.Context, v store.View, hops []memory.Hop) error {
	var ids []model.ID
	for _, hop := range hops {
		ids = append(ids, hop.ID)
	}
	messages, err := v.Messages(ctx, store.Selection{IDs: ids})
	if err != nil {
		return err
	}
	byID := model.ByID(messages)
	for i, hop := range hops {
		if m := byID[hop.ID]; m != nil {
			hops[i].Text = m.Title()
		}
	}
	return nil
}

// UpdateMemory corrects a memory.
func (s *Session) UpdateMemory(ctx context.Context, collection, id string, c memory.Change) (memory.Memory, error) {
	return withMemory(ctx, s, keys.Write, collection, id, func(sh shelf) (memory.Memory, []model.ID, error) {
		m, err := sh.Update(ctx, sh.agent, id, c)
		return m, nil, err
	})
}

// Feedback notes whether a recalled memory helped.
func (s *Session) Feedback(ctx context.Context, collection, id string, helpful bool) (memory.Memory, error) {
	return withMemory(ctx, s, keys.Write, collection, id, func(sh shelf) (memory.Memory, []model.ID, error) {
		m, err := sh.Rate(ctx, sh.agent, id, helpful)
		return m, nil, err
	})
}

// A Removal says what became of a memory that was to be forgotten.
type Removal struct {
	Retracted bool          `json:"retracted,omitempty" doc:"Others have said the same, so only this agent's word was taken back."`
	Effect    forget.Effect `json:"effect"`
}

// ForgetMemory removes one of the agent's own memories, or any for an admin.
func (s *Session) ForgetMemory(ctx context.Context, collection, id string) (Removal, error) {
	return withMemory(ctx, s, keys.Write, collection, id, func(sh shelf) (out Removal, _ []model.ID, err error) {
		if out.Retracted, err = sh.Retract(ctx, sh.agent, id); err != nil || out.Retracted {
			return out, nil, err
		}
		plan, err := forget.Prepare(ctx, s.handle(), sh.collection, sh.agent, forget.Target{Type: "memory", ID: id})
		if err != nil {
			return out, nil, err
		}
		plan.Scrubs = false // Tidying one memory away is no reason to rewrite the whole store.
		report, err := plan.Run(context.WithoutCancel(ctx))
		out.Effect = *cmp.Or(report.Observed, &out.Effect)
		return out, nil, err
	})
}
