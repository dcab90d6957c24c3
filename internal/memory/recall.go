package memory

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/analysis"
	"github.com/skein/skein/internal/index"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

const (
	// A memory that has none of the question's words needs this cosine.
	leastCosine = 0.25
	// One is similar to another from this cosine on.
	similarCosine = 0.6
	mostSimilar   = 5
	// Each vote moves a score by voteShare, and all of them by no more than mostVoted.
	voteShare = 0.05
	mostVoted = 0.25
)

// A Query asks for current memories. Without text it lists the latest.
type Query struct {
	Text string
	// AsOf, if set, asks what was current then.
	AsOf               time.Time
	Type, Subject, Key string
	Metadata           map[string]string
	// Keyword leaves meaning, and so the model, out.
	Keyword bool
	// Within, if set, keeps the pinned rules and the memories that rest on its messages alone.
	Within store.View
}

// Recalled are the current memories that match, best first.
type Recalled struct {
	Memories []Memory `json:"memories" nullable:"false"`
	Withheld int      `json:"withheld" doc:"Matching memories that are superseded or expired."`
	Pending  int      `json:"pending_embeddings,omitempty" doc:"Memories that could be found by their words only."`
}

// Recall answers q. Where only a superseded memory matches, its successor does.
func (s *Shelf) Recall(ctx context.Context, agent Agent, q Query) (*Recalled, error) {
	if q.Type != "" && !slices.Contains(Types, q.Type) {
		return nil, errorf(Invalid, "unknown type %q; use one of %s", q.Type, strings.Join(Types, ", "))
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
	out := &Recalled{Memories: []Memory{}}
	scores, err := s.score(ctx, q, pool, &out.Pending)
	if err != nil {
		return nil, err
	}

	best := map[model.ID]float64{}
	for id, score := range scores {
		if standings[id].status == Superseded || b.byID[id].versionAt(q.AsOf).expired(cmp.Or(q.AsOf, time.Now())) {
			out.Withheld++
		}
		for hops := 0; standings[id].status == Superseded && hops < len(standings); hops++ {
			id = standings[id].other
		}
		best[id] = max(best[id], score)
	}
	for _, r := range pool {
		if score, matches := best[r.ID]; matches {
			if m := present(s.collection.Name(), r, standings[r.ID], q.AsOf); m.Status == Current {
				m.Score = math.Round(1000*score*r.usefulness()) / 1000
				out.Memories = append(out.Memories, m)
			}
		}
	}
	slices.SortStableFunc(out.Memories, Ranked)
	return out, nil
}

// Closest returns the few memories that are worth showing beside a search's messages.
func (r *Recalled) Closest() []Memory {
	const most, leastScore = 3, 0.2
	return slices.DeleteFunc(slices.Clone(r.Memories[:min(len(r.Memories), most)]), func(m Memory) bool { return m.Score < leastScore })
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

// score returns the records that match, each with the mean of its cosine and of the
// share that it has of the question's words, weighed by their rarity.
func (s *Shelf) score(ctx context.Context, q Query, pool []*record, pending *int) (map[model.ID]float64, error) {
	listing, question := strings.TrimSpace(q.Text) == "", vector{}
	if !listing && !q.Keyword && slices.ContainsFunc(pool, func(r *record) bool { return r.Vector.Model != "" }) {
		var err error
		if question, err = s.embed(ctx, q.Text); err != nil {
			return nil, err
		}
	}
	words, scores := wordShares(q.Text, pool), map[model.ID]float64{}
	for i, r := range pool {
		cosine := question.cosine(r.Vector)
		if listing || words[i] > 0 || cosine >= leastCosine {
			scores[r.ID] = (words[i] + max(cosine, 0)) / 2
		}
		if !listing && !q.Keyword && (r.Vector.Model == "" || r.Vector.Model != question.Model) {
			*pending++
		}
	}
	return scores, nil
}

func wordShares(question string, pool []*record) []float64 {
	shares, total, seen := make([]float64, len(pool)), 0.0, map[string]bool{}
	for _, term := range analysis.Terms(question) {
		if seen[term] {
			continue
		}
		seen[term] = true
		var holders []int
		for i, key := 0, index.KeyOf(term); i < len(pool); i++ {
			if pool[i].profile.Use(key) != 0 {
				holders = append(holders, i)
			}
		}
		weight := math.Log1p(float64(len(pool)) / float64(max(len(holders), 1)))
		for _, i := range holders {
			shares[i] += weight
		}
		total += weight
	}
	for i := range shares {
		shares[i] /= max(total, math.SmallestNonzeroFloat64)
	}
	return shares
}

func (r *record) usefulness() float64 {
	var moved float64
	for _, v := range r.Votes {
		if v.Helpful {
			moved += voteShare
		} else {
			moved -= voteShare
		}
	}
	return 1 + min(max(moved, -mostVoted), mostVoted)
}

// similar returns the current memories nearest in meaning to r, of those that it could supersede.
func (s *Shelf) similar(b *book, agent Agent, r *record) (similar []Memory) {
	for _, other := range b.all {
		if cosine := r.Vector.cosine(other.Vector); cosine >= similarCosine && other.ID != r.ID && agent.recalls(other) && (other.Type == Vault) == (r.Type == Vault) {
			if m := s.show(b, agent, other); m.Status == Current {
				m.Score = math.Round(1000*cosine) / 1000
				similar = append(similar, m)
			}
		}
	}
	slices.SortStableFunc(similar, Ranked)
	return similar[:min(len(similar), mostSimilar)]
}

// Pinned returns the current pinned rules, oldest first.
func (s *Shelf) Pinned(ctx context.Context) (rules []Memory, _ error) {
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
