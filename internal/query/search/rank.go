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

// wordShare is how much of a score comes from words. The rest comes from meaning. The value evens
// out their ranges: a good match has a word score of about a third, and a cosine of about two thirds.
const wordShare = 0.7

// threadShare is how much of a mail's score comes from its thread. A question seldom uses
// the words of the one reply that answers it, but the thread as a whole does.
const threadShare = 2.0 / 3

// threadSizeBonus, times the log of a thread's size, decides near ties for the longer thread,
// which has more places for an answer.
const threadSizeBonus = 0.005

// namedBonus is added if a message is from the person that the question names, and again if it
// is from the time that it names. It decides near ties, and does not outweigh a better match.
const namedBonus = 0.05

const (
	// A courtesy is a reply of at most courtesyTerms terms, such as "Thanks, Ada". It matches only
	// through its subject and its thread, so its score is lowered to let another message show the thread.
	courtesyTerms = 4
	courtesyShare = 0.7
	// bulkShare lowers the score of newsletters, which mention everything.
	bulkShare = 0.85
)

// A signal is one measure of a match, by words or by meaning, for a message and for its thread.
type signal struct{ message, thread float64 }

// blend returns the weighted mean of the two, in which the thread has the share ofThread.
func (s signal) blend(ofThread float64) float64 { return (1-ofThread)*s.message + ofThread*s.thread }

// A scored is a message with its score.
type scored struct {
	store.Evidence
	score float64
	// words is the score by words alone.
	words float64
	// coverage is the share of the question's words that the message has.
	coverage float64
	// fit says how it has the required phrases.
	fit match.Fit
	// around are the lines to show with a line of chat.
	around []model.ID
	// correction is a later message that may overturn this one, or None.
	correction model.ID
}

// rank scores the messages that match, and returns them best first. A score combines words and
// meaning, each for the message and for its thread.
//
// evidence must be in the order of [byDate]. Sums of floats depend on their order, and both
// stores must give exactly the same scores.
func rank(evidence []store.Evidence, chosen candidates, terms []term, named period) []*scored {
	threads := map[model.ID][]int{}
	for i, e := range evidence {
		threads[e.Thread] = append(threads[e.Thread], i)
	}
	r := ranker{
		evidence: evidence,
		words:    wordSignal(evidence, threads, terms),
		meaning:  meaningSignal(evidence, threads),
		terms:    terms,
		period:   named,
	}
	var ranked []*scored
	for _, members := range threads {
		if evidence[members[0]].Kind != model.Chat {
			ranked = append(ranked, r.scoreThread(members)...)
			continue
		}
		for _, lines := range chosen.contiguous(evidence, members) {
			ranked = append(ranked, r.scoreChat(lines)...)
		}
	}
	slices.SortFunc(ranked, func(a, b *scored) int {
		return cmp.Or(cmp.Compare(b.score, a.score), byDate(a.Evidence, b.Evidence))
	})
	return ranked
}

// A ranker scores the messages of one search. Its methods take messages as indexes into evidence.
type ranker struct {
	evidence []store.Evidence
	// words and meaning have one signal for each entry of evidence.
	words, meaning []signal
	terms          []term
	period         period
}

// scoreThread scores the members of a thread of mail or documents.
func (r *ranker) scoreThread(members []int) (matches []*scored) {
	for at, i := range members {
		e := r.evidence[i]
		if r.words[i].message == 0 && !e.Embedded {
			continue
		}
		s := r.score(i, threadShare)
		s.score += threadSizeBonus * math.Log(float64(len(members)))
		switch {
		case len(members) > 1 && isCourtesy(e.Profile, r.terms):
			s.score *= courtesyShare
		case index.Profile(e.Profile).Is(index.Bulk):
			s.score *= bulkShare
		}
		s.correction = findCorrection(r.evidence, members[at+1:])
		matches = append(matches, s)
	}
	return matches
}

// scoreChat scores some contiguous lines of a chat.
func (r *ranker) scoreChat(lines []int) (matches []*scored) {
	scoreWindows(r.evidence, lines, r.terms, r.words, r.meaning)
	for at, i := range lines {
		if r.words[i] == (signal{}) && !r.evidence[i].Embedded {
			continue
		}
		s := r.score(i, windowShare)
		s.around = neighbours(r.evidence, lines, at)
		// A chat soon changes its subject, so a correction must follow closely.
		later := lines[at+1:]
		s.correction = findCorrection(r.evidence, later[:min(len(later), 2*windowLines)])
		matches = append(matches, s)
	}
	return matches
}

// score returns the basic score of a message, of which the share ofThread comes from its thread or window.
func (r *ranker) score(i int, ofThread float64) *scored {
	e := r.evidence[i]
	words := r.words[i].blend(ofThread)
	meaning := r.meaning[i].blend(ofThread)
	s := &scored{Evidence: e, words: words, coverage: coverage(e.Profile, r.terms)}
	s.score = wordShare*words + (1-wordShare)*meaning + r.bonus(e) + s.coverage*coverageBonus(len(r.terms))
	return s
}

// coverageBonus is what a message gains by having all of a question's terms. Whoever types one word looks
// for the mail that has it, even deep in a long text, so then the bonus outweighs any other match. The
// longer the question, the less likely it is that the answer has its very words.
func coverageBonus(terms int) float64 { return math.Pow(float64(max(terms, 1)), -3) }

// bonus rewards a message for being from the named person or period. Each term that names
// the sender earns half of namedBonus, so a first and a last name earn all of it.
func (r *ranker) bonus(e store.Evidence) (bonus float64) {
	for _, t := range r.terms {
		if t.namesSender(e.Profile) {
			bonus = min(bonus+namedBonus/2, namedBonus)
		}
	}
	if r.period.contains(e.Date) {
		bonus += namedBonus
	}
	return bonus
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

// isCourtesy reports whether a message has hardly any words of its own, and none of the question's.
func isCourtesy(profile index.Profile, terms []term) bool {
	return profile.Length()+profile.FileLength() <= courtesyTerms && !slices.ContainsFunc(terms, func(t term) bool {
		use := t.use(profile)
		return use.Own() > 0 && !use.Has(index.InSender)
	})
}

// meaningSignal returns each message's cosine with the question, and its thread's. A thread's is
// halfway between the mean of its messages and that of its first, which usually states the matter.
func meaningSignal(evidence []store.Evidence, threads map[model.ID][]int) []signal {
	cosines := func(members []int) (known []float64) {
		for _, i := range members {
			if evidence[i].Embedded {
				known = append(known, evidence[i].Cosine)
			}
		}
		return known
	}
	var all []float64
	for _, e := range evidence {
		if e.Embedded {
			all = append(all, e.Cosine)
		}
	}
	signals := make([]signal, len(evidence))
	if len(all) == 0 {
		return signals
	}
	typical := mean(all)
	for _, members := range threads {
		// A message that has no vector yet gets its thread's mean, and a thread without any gets the mean of all.
		known := cosines(members)
		if len(known) == 0 {
			known = []float64{typical}
		}
		usual := mean(known)
		for _, i := range members {
			signals[i] = signal{usual, (known[0] + usual) / 2}
			if evidence[i].Embedded {
				signals[i].message = evidence[i].Cosine
			}
		}
	}
	return signals
}

func mean(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}
