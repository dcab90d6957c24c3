package service

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/query/match"
	"github.com/skein/skein/internal/store"
)

// A MemoryList is a page of current memories.
type MemoryList struct {
	memory.Recalled
	NextCursor string `json:"next_cursor,omitempty"`
	Notice     string `json:"notice,omitempty" doc:"Why the answer is empty or may be incomplete."`
}

// Recall searches the memories of the key's collections as one. The limit is r's and the users are the session's, not q's.
func (s *Session) Recall(ctx context.Context, r Request, q memory.Query) (*MemoryList, error) {
	depth, err := s.depth(r)
	if err != nil {
		return nil, err
	}
	q, err = match.Memories(q)
	if err != nil {
		return nil, err
	}
	q.Limit = max(depth, 1) // A limit of 0 would read every match.
	recall := s.recallInStages
	if s.operator || q.IsListing() { // The operator does not page, and a listing is exact.
		recall = s.recall
	}
	views, found, err := recall(ctx, r.Collection, q)
	if err != nil {
		return nil, err
	}
	out := &MemoryList{Recalled: *found}
	out.Memories, out.NextCursor, err = pageOf(s, found.Memories, r)
	if err != nil {
		return nil, err
	}
	out.Notice, err = s.notice(ctx, views...)
	if err != nil {
		return nil, err
	}
	if out.Notice == "" && q.Matches != nil && len(found.Memories) == 0 {
		out.Notice = "no current memory matches the phrases, identifiers and exclusions in the query; leave them out to find similar ones"
	}
	shown := shownIn(views...)
	shown.addMemories(out.Memories)
	return out, s.logRead("recall", shown)
}

// The first stage of a recall is enough for a page of the default size, and each further one is so many times as deep.
const (
	firstRecallStage  = 12
	recallStageGrowth = 4
)

// recallInStages is [Session.recall] with an answer that begins the same for every limit, so that
// pages neither repeat nor skip a memory. A deeper recall scores more candidates, and may rank one
// of those above a memory that an earlier page has shown. So each stage only appends what is new.
func (s *Session) recallInStages(ctx context.Context, collection string, q memory.Query) ([]store.View, *memory.Recalled, error) {
	wanted := q.Limit
	var answer []memory.Memory
	type place struct { // Two collections have the same ids if one was imported from the other's export.
		collection string
		id         model.ID
	}
	inAnswer := map[place]bool{}
	for q.Limit = firstRecallStage; ; q.Limit *= recallStageGrowth {
		views, found, err := s.recall(ctx, collection, q)
		if err != nil {
			return nil, nil, err
		}
		for _, m := range found.Memories {
			at := place{m.Collection, m.ID}
			if !inAnswer[at] && len(answer) < q.Limit {
				inAnswer[at] = true
				answer = append(answer, m)
			}
		}
		if len(answer) >= wanted || len(found.Memories) < q.Limit {
			found.Memories = first(answer, wanted)
			return views, found, nil
		}
		q.Vector = found.Vector
	}
}

// recall merges what each collection recalls, best first. It also returns the collections' views.
func (s *Session) recall(ctx context.Context, collection string, q memory.Query) ([]store.View, *memory.Recalled, error) {
	collections, err := s.collections(keys.Read, collection)
	if err != nil {
		return nil, nil, err
	}
	var views []store.View
	all := &memory.Recalled{}
	for _, c := range collections {
		scope := s.memoriesOf(c)
		if s.operator {
			scope.agent.Vault = q.Type == memory.Vault // A terminal shows secrets only on request.
		}
		found, err := scope.recall(ctx, q)
		if err != nil {
			return nil, nil, err
		}
		q.Vector = found.Vector // The question is embedded only once.
		views = append(views, scope.view)
		all.Memories = append(all.Memories, found.Memories...)
		all.Withheld += found.Withheld
		all.Pending += found.Pending
	}
	all.Vector = q.Vector
	slices.SortStableFunc(all.Memories, memory.Ranked)
	return views, all, nil
}

// Pinned returns the pinned rules of every collection that the key reads.
func (s *Session) Pinned(ctx context.Context) ([]memory.Memory, error) {
	collections, err := s.collections(keys.Read, "")
	if err != nil {
		return nil, err
	}
	var rules []memory.Memory
	for _, c := range collections {
		pinned, err := s.memoriesOf(c).Pinned(ctx)
		if err != nil {
			return nil, err
		}
		rules = append(rules, pinned...)
	}
	shown := Shown{}
	shown.addMemories(rules)
	return rules, s.logRead("recall", shown)
}

// Memory returns a memory, whatever its status.
func (s *Session) Memory(ctx context.Context, collection, id string) (memory.Memory, error) {
	scope, m, err := s.findMemory(ctx, keys.Read, collection, id)
	if err != nil {
		return memory.Memory{}, err
	}
	return m, s.logMemories(scope, m.ID)
}

// findMemory returns a memory from the first of the key's collections that has it.
func (s *Session) findMemory(ctx context.Context, role keys.Role, collection, id string) (memoryScope, memory.Memory, error) {
	collections, err := s.collections(role, collection)
	if err != nil {
		return memoryScope{}, memory.Memory{}, err
	}
	var notFound error
	for _, c := range collections {
		scope := s.widest().memoriesOf(c)
		m, err := scope.Get(ctx, scope.agent, id, scope.narrowed)
		if !usererr.Is(err, usererr.NotFound) {
			return scope, m, err
		}
		notFound = err
	}
	return memoryScope{}, memory.Memory{}, notFound
}

func (s *Session) logMemories(scope memoryScope, ids ...model.ID) error {
	return s.logReadIn("get memory", scope.view, model.Distinct(ids)...)
}

// History returns a memory's writes, and the other values of its fact.
func (s *Session) History(ctx context.Context, collection, id string) (*memory.History, error) {
	scope, m, err := s.findMemory(ctx, keys.Read, collection, id)
	if err != nil {
		return nil, err
	}
	history, err := scope.History(ctx, scope.agent, id, scope.narrowed)
	if err != nil {
		return nil, err
	}
	var shown []model.ID
	for _, value := range history.Values {
		shown = append(shown, value.ID)
	}
	return history, s.logMemories(scope, append(shown, m.ID)...)
}

// A Derivation is a memory and all its sources, depth first.
type Derivation struct {
	Hops []memory.Hop `json:"hops" nullable:"false"`
}

// Why walks a memory back to its messages.
func (s *Session) Why(ctx context.Context, collection, id string) (Derivation, error) {
	scope, m, err := s.findMemory(ctx, keys.Read, collection, id)
	if err != nil {
		return Derivation{}, err
	}
	hops, err := scope.Why(ctx, scope.agent, id, scope.narrowed)
	if err != nil {
		return Derivation{}, err
	}
	if err := showAsIn(ctx, scope.view, hops); err != nil {
		return Derivation{}, err
	}
	var shown []model.ID
	for _, hop := range hops {
		if !hop.Hidden {
			shown = append(shown, hop.ID)
		}
	}
	return Derivation{Hops: hops}, s.logMemories(scope, append(shown, m.ID)...)
}

// showAsIn gives each message among the hops the subject that v shows, which may be withheld.
// It hides one that v lacks, since an imported memory may cite another user's turn.
func showAsIn(ctx context.Context, v store.View, hops []memory.Hop) error {
	ids := make([]model.ID, len(hops))
	for i, hop := range hops {
		ids[i] = hop.ID
	}
	messages, err := v.Messages(ctx, store.Selection{IDs: ids})
	if err != nil {
		return err
	}
	byID := model.ByID(messages)
	for i, hop := range hops {
		m := byID[hop.ID]
		if m != nil {
			hops[i].Text = m.Title()
		} else if hop.Type == memory.FromMessage {
			hops[i] = memory.Hop{ID: hop.ID, Type: hop.Type, Depth: hop.Depth, Of: hop.Of, CitedBy: hop.CitedBy, Hidden: true}
		}
	}
	return nil
}

// DescribeRevision says in words why a memory may be outdated.
func DescribeRevision(r *memory.Revision) string {
	if r.Cause == memory.SourceEdited {
		return "its source has been edited"
	}
	return "a later message in its thread may revise it"
}
