package memory

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

const (
	// One is similar to another from this cosine on.
	similarCosine = 0.6
	mostSimilar   = 5
)

// A Query asks for current memories. Without text it lists the latest.
type Query struct {
	Text string
	// AsOf, if set, asks what was current then.
	AsOf               time.Time
	Type, Subject, Key string
	Metadata           map[string]string
	// Past adds the memories that are superseded or have expired.
	Past bool
	// Keyword leaves meaning, and so the model, out.
	Keyword bool
	// Vector, if set, is the model's for Text, and spares embedding it again.
	Vector []float32
	// Within, if set, keeps the pinned rules and the memories that rest on its messages alone.
	Within store.View
	// Limit, if set, keeps the best so many.
	Limit int
}

// Recalled are the current memories that match, best first.
type Recalled struct {
	Memories []Memory `json:"memories" nullable:"false"`
	Withheld int      `json:"withheld" doc:"Matching memories that are superseded or expired."`
	Pending  int      `json:"pending_embeddings,omitempty" doc:"Memories that could be found by their words only."`
	// Vector is the question's, if it has been embedded.
	Vector []float32 `json:"-"`
}

// Recall answers q. Where only a superseded memory matches, its successor does.
func (s *Store) Recall(ctx context.Context, agent Agent, q Query) (*Recalled, error) {
	if q.Type != "" && !slices.Contains(Types, q.Type) {
		return nil, errUnknownType(q.Type)
	}
	b, err := s.mirror.Load(ctx, s.collection)
	if err != nil {
		return nil, err
	}
	standings := b.standings(agent.Name, q.AsOf)
	pool, err := within(ctx, q.Within, slices.DeleteFunc(slices.Clone(b.all), func(r *record) bool {
		standing := standings[r.ID]
		return standing == nil || standing.status != Current && standing.status != Superseded || !agent.recalls(r) || !q.passes(r)
	}))
	if err != nil {
		return nil, err
	}
	scores, pending := s.score(ctx, &q, pool)
	out := &Recalled{Memories: []Memory{}, Pending: pending, Vector: q.Vector}

	best := map[model.ID]float64{}
	for id, score := range scores {
		if q.Past {
			best[id] = max(best[id], score)
		} else if standings[id].status == Superseded || b.byID[id].versionAt(q.AsOf).expired(cmp.Or(q.AsOf, time.Now())) {
			out.Withheld++
		}
		for hops := 0; standings[id].status == Superseded && hops < len(standings); hops++ {
			id = standings[id].other
		}
		best[id] = max(best[id], score)
	}
	for _, r := range pool {
		if score, matches := best[r.ID]; matches {
			if m := present(s.collection.Name(), r, standings[r.ID], q.AsOf); m.Status == Current || q.Past {
				m.Score = rounded(score * r.usefulness())
				out.Memories = append(out.Memories, m)
			}
		}
	}
	slices.SortStableFunc(out.Memories, Ranked)
	if q.Limit > 0 {
		out.Memories = out.Memories[:min(len(out.Memories), q.Limit)]
	}
	return out, nil
}

// Ranked orders memories by falling score, and then the latest first.
func Ranked(a, b Memory) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), b.Observed.Compare(a.Observed))
}

func (q Query) passes(r *record) bool {
	return (q.Type == "" || q.Type == r.Type) && (q.Subject == "" || fold(q.Subject) == fold(r.Subject)) &&
		(q.Key == "" || fold(q.Key) == fold(r.Key)) && includes(r.versionAt(q.AsOf).Metadata, q.Metadata)
}

// within keeps what a narrowed key may know of. A nil view keeps all.
func within(ctx context.Context, v store.View, records []*record) ([]*record, error) {
	if v == nil || len(records) == 0 {
		return records, nil
	}
	var sources store.Selection
	for _, r := range records {
		for _, s := range r.sources() {
			sources.IDs = append(sources.IDs, s.ID)
		}
	}
	messages, err := v.Messages(ctx, sources)
	inView := model.ByID(messages)
	return slices.DeleteFunc(records, func(r *record) bool {
		sources := r.sources()
		return !r.Pinned && (len(sources) == 0 || slices.ContainsFunc(sources, func(s Source) bool { return inView[s.ID] == nil }))
	}), err
}

// similar returns the current memories nearest in meaning to r, of those that it could supersede.
func (s *Store) similar(b *book, agent Agent, r *record) (similar []Memory) {
	for _, other := range b.all {
		if cosine := r.Vector.cosine(other.Vector); cosine >= similarCosine && other.ID != r.ID && agent.recalls(other) && (other.Type == Vault) == (r.Type == Vault) {
			if m := s.show(b, agent, other); m.Status == Current {
				m.Score = rounded(cosine)
				similar = append(similar, m)
			}
		}
	}
	slices.SortStableFunc(similar, Ranked)
	return similar[:min(len(similar), mostSimilar)]
}

// Count returns how many memories a recall without a question would list.
func (s *Store) Count(ctx context.Context, agent Agent) (n int, _ error) {
	b, err := s.mirror.Load(ctx, s.collection)
	if err != nil {
		return 0, err
	}
	now := time.Now()
	for id, standing := range b.standings(agent.Name, time.Time{}) {
		if r := b.byID[id]; standing.status == Current && agent.recalls(r) && !r.latest().expired(now) {
			n++
		}
	}
	return n, nil
}

// Pinned returns the current pinned rules, oldest first.
func (s *Store) Pinned(ctx context.Context) (rules []Memory, _ error) {
	b, err := s.mirror.Load(ctx, s.collection)
	if err != nil {
		return nil, err
	}
	for _, r := range b.all {
		if !r.Pinned {
			continue
		}
		if m := s.show(b, Agent{}, r); m.Status == Current {
			rules = append(rules, m)
		}
	}
	return rules, nil
}
