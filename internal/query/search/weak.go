package search

import (
	"context"
	"math"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/calibration"
	"github.com/skein/skein/internal/store"
)

// A strength says how well a message and its surroundings match the question's topic. The names of senders
// and times have no part in it, since Ada has written mail in March whether or not any is about the lease.
type strength struct {
	// words is the score of the very words, without those that are only like them.
	words float64
	// cosine is the message's, or halfway between that and its thread's. It is on one scale for all models.
	cosine float64
}

// judge sets the strength of the best messages.
func (r *ranker) judge(best []*scored) {
	topic := topicOf(r.terms)
	for _, s := range best {
		usualLength := r.usualThread
		if s.Kind == model.Chat {
			usualLength = 1
		}
		s.strength = strength{words: s.surroundings.topicOnly(r.terms).bm25(topic, usualLength, 0), cosine: s.Cosine}
		if ofThread, hasVector := r.threadCosines[s.Thread]; hasVector && s.File == "" {
			s.strength.cosine = (s.Cosine + ofThread) / 2
		}
	}
}

// best returns the ranked messages that may make an answer good.
func (r *run) best() []*scored { return r.ranked[:min(len(r.ranked), judged)] }

const (
	// judged is how many of the best messages may make an answer good.
	judged = 10
	// wordsInStrength is what the words add to the cosine. They are only a hint, since one rare word can score much.
	wordsInStrength = 0.4
	// strongWords is the word score from which a message without a vector is a good match.
	strongWords = 0.175
)

// strongMatch returns the strength from which a match is good. It rises with the size of the
// collection, since among more messages some come near by chance.
func strongMatch(messages int) float64 { return 0.16 + 0.03*math.Log(float64(messages)) }

// judgeWithoutNames measures the best messages again, if the question's vector has a sender's name in it.
// That vector is close to whatever the sender has signed. If the model fails now, the first measure stands.
func (r *run) judgeWithoutNames(ctx context.Context) error {
	if r.vector == nil || len(r.asked.names) == 0 || r.asked.nameless == r.asked.meant {
		return nil
	}
	var query store.EvidenceQuery
	if e, err := r.embedder(ctx); err == nil {
		query.Vector, _ = r.vectors.of(ctx, e, r.asked.nameless)
	}
	if len(query.Vector) != len(r.vector) {
		return nil
	}
	best := map[model.ID]*scored{}
	for _, s := range r.best() {
		best[s.Message] = s
		query.Messages = append(query.Messages, s.Message)
	}
	again, err := r.collection.Evidence(ctx, query)
	for _, e := range again {
		best[e.Message].strength.cosine = calibration.Scale(r.derivations.chunks.Range, e.Cosine)
	}
	return err
}

// hasGoodMatch reports whether the run has ranked a message that answers well. One that has what
// is required does, if the query asks for nothing else, and so does one with all of the words.
func (r *run) hasGoodMatch() bool {
	if len(r.ranked) > 0 && len(r.parsed.Words) == 0 && len(r.required.Filter.Terms)+len(r.required.Phrases) > 0 && !r.Literal {
		return true
	}
	return slices.ContainsFunc(r.best(), func(s *scored) bool {
		switch {
		case s.coverage == 1:
			return true
		case !s.Embedded:
			return s.strength.words >= strongWords
		}
		return s.strength.cosine+wordsInStrength*s.strength.words >= strongMatch(r.state.Messages)
	})
}
