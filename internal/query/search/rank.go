package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/query/match"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// namedBonus is added if a message is from the person that the question names, and again if it
// is from the time that it names. It decides near ties, and does not outweigh a better match.
const namedBonus = 0.05

// A scored is a message with its score.
type scored struct {
	store.Evidence
	score float64
	// surroundings has the words of its thread, or of the lines around it.
	surroundings bag
	// strength says how well it answers. Only the first [judged] messages have one.
	strength strength
	// coverage is the share of the question's words that the message has.
	coverage float64
	// hasNearbyWords is true for a line of chat if the lines close to it have some.
	hasNearbyWords bool
	// fit says how it has the required phrases.
	fit match.Fit
	// around are the lines to show with a line of chat.
	around []model.ID
	// correction is a later message that may overturn this one, or None.
	correction model.ID
}

// A ranker scores the messages of one search. Its methods take messages as indexes into evidence.
type ranker struct {
	asked question
	terms []term
	// evidence is in the order of [byDate]. Sums of floats depend on their order, and both
	// stores must give exactly the same scores.
	evidence []store.Evidence
	// threadCosines has those of the threads with a vector of their own.
	threadCosines map[model.ID]float64

	weights weights
	// threads has each thread's members, and threadBags its words.
	threads    [][]int
	threadBags []bag
	// These have one entry for each message.
	bags               []bag
	coverages, cosines []float64
	// usualMessage and usualThread are the lengths with which BM25 compares.
	usualMessage, usualThread float64
	// threadShift brings the threads' cosines to the level of the chunks'.
	threadShift float64
}

// newRanker returns a ranker that has grouped the evidence and chosen its weights.
func newRanker(asked question, terms []term, evidence []store.Evidence) *ranker {
	r := &ranker{asked: asked, terms: terms, evidence: evidence}
	r.groupThreads()
	for _, e := range evidence {
		r.coverages = append(r.coverages, coverage(e.Profile, terms))
	}
	r.weights = r.chooseWeights()
	return r
}

// rank scores the messages that match, and returns them best first. A score combines words and
// meaning, each for the message and for its thread or the lines around it. It follows [ranker.readWords].
func (r *ranker) rank(chosen candidates) (ranked []*scored) {
	r.readMeaning()
	for t, members := range r.threads {
		if r.evidence[members[0]].Kind != model.Chat {
			ranked = append(ranked, r.scoreThread(members, r.threadBags[t])...)
			continue
		}
		for _, lines := range chosen.contiguous(r.evidence, members) {
			ranked = append(ranked, r.scoreChat(lines)...)
		}
	}
	slices.SortFunc(ranked, func(a, b *scored) int {
		return cmp.Or(cmp.Compare(b.score, a.score), byDate(a.Evidence, b.Evidence))
	})
	return ranked
}

func (r *ranker) groupThreads() {
	position := map[model.ID]int{}
	for i, e := range r.evidence {
		if _, isKnown := position[e.Thread]; !isKnown {
			position[e.Thread] = len(r.threads)
			r.threads = append(r.threads, nil)
		}
		at := position[e.Thread]
		r.threads[at] = append(r.threads[at], i)
	}
}

// readMeaning sets the cosines. Whatever has no vector yet gets a value that neither helps nor hurts
// it: a message that of its thread's other messages, and a thread without any that of all messages.
func (r *ranker) readMeaning() {
	var all mean
	for _, e := range r.evidence {
		if e.Embedded {
			all.add(e.Cosine)
		}
	}
	r.cosines = make([]float64, len(r.evidence))
	var shift mean
	for _, members := range r.threads {
		var known mean
		for _, i := range members {
			if r.evidence[i].Embedded {
				known.add(r.evidence[i].Cosine)
			}
		}
		for _, i := range members {
			r.cosines[i] = cmp.Or(known, all).value()
			if r.evidence[i].Embedded {
				r.cosines[i] = r.evidence[i].Cosine
			}
		}
		if cosine, hasVector := r.threadCosines[r.evidence[members[0]].Thread]; hasVector {
			shift.add(r.cosines[r.nearest(members)] - cosine)
		}
	}
	r.threadShift = shift.value()
}

// nearest returns the member with the highest cosine.
func (r *ranker) nearest(members []int) int {
	return slices.MaxFunc(members, func(a, b int) int { return cmp.Compare(r.cosines[a], r.cosines[b]) })
}

// A mean is that of the values added so far, or 0.
type mean struct{ sum, count float64 }

func (m *mean) add(value float64) {
	m.sum += value
	m.count++
}

func (m mean) value() float64 { return m.sum / max(m.count, 1) }

// newScored returns a message with the part of its score that mail and chat have in common.
func (r *ranker) newScored(i int) *scored {
	e := r.evidence[i]
	s := &scored{Evidence: e, coverage: r.coverages[i]}
	s.score = s.coverage * coverageBonus(len(r.terms))
	if r.asked.period.contains(e.Date) {
		s.score += namedBonus
	}
	return s
}

// coverageBonus is what a message gains by having all of a question's terms. Whoever types one word looks
// for the mail that has it, even deep in a long text, so then the bonus outweighs any other match. The
// longer the question, the less likely it is that the answer has its very words.
func coverageBonus(terms int) float64 { return math.Pow(float64(max(terms, 1)), -3) }

// senderNames counts the terms that name a message's sender.
func (r *ranker) senderNames(p index.Profile) (n int) {
	for _, t := range r.terms {
		if t.namesSender(p) {
			n++
		}
	}
	return n
}

// findCorrection returns the last of the later messages that says it is a correction. If there
// is none, it returns the last that only sounds like one, or None.
func findCorrection(evidence []store.Evidence, later []int) model.ID {
	for _, trait := range []index.Trait{index.Corrects, index.Revises} {
		for _, i := range slices.Backward(later) {
			if index.Profile(evidence[i].Profile).Is(trait) {
				return evidence[i].Message
			}
		}
	}
	return model.None
}

func byDate(a, b store.Evidence) int {
	return cmp.Or(a.Date.Compare(b.Date), model.CompareIDs(a.Message, b.Message))
}
