package recall

import (
	"cmp"
	"slices"

	"github.com/skein/skein/internal/index"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// BM25's usual constants: how soon repeats stop counting, and how much length does.
const (
	saturation   = 1.2
	lengthEffect = 0.75
)

// What a term is worth, in occurrences in a text of ordinary length.
const (
	worthInSubject = 1.0
	worthInSender  = 2.0
	worthInDate    = 1.0
	// A message's own word never counts for less than leastOwn, however long the
	// message, so that an original outranks its quotes.
	worthQuoted = 0.15
	leastOwn    = 0.3
)

// wordShare is how much of a score comes from words, and not from meaning. It
// evens out their ranges: a good match earns about a third of the most that words
// can give, and has a cosine of about two thirds.
const wordShare = 0.7

// A reply such as "Thanks, Ada" matches by its subject and its thread alone, and
// should not be what shows that thread.
const (
	courtesyTerms = 4
	courtesyShare = 0.7
)

// A signal is how well a message matches in one respect, and how well its thread does.
type signal struct{ message, thread float64 }

func (s signal) mean() float64 { return (s.message + s.thread) / 2 }

// A scored is a message with its score, which is at most 1.
type scored struct {
	store.Evidence
	score float64
}

// rank orders the messages that match, best first. A score weighs words and
// meaning, each for the message and for its thread. A question seldom uses the
// words of the one reply that answers it, but the thread as a whole does.
func rank(evidence []store.Evidence, terms []term) []*scored {
	// The store's order must not show, not even in rounding.
	slices.SortFunc(evidence, func(a, b store.Evidence) int {
		return cmp.Or(a.Date.Compare(b.Date), model.CompareIDs(a.Message, b.Message))
	})
	threads := map[model.ID][]int{}
	for i, e := range evidence {
		threads[e.Thread] = append(threads[e.Thread], i)
	}

	words, meaning := wordSignal(evidence, threads, terms), meaningSignal(evidence, threads)

	var ranked []*scored
	for i, e := range evidence {
		if words[i].message > 0 || e.Embedded {
			score := wordShare*words[i].mean() + (1-wordShare)*meaning[i].mean()
			if len(threads[e.Thread]) > 1 && isCourtesy(e.Profile, terms) {
				score *= courtesyShare
			}
			ranked = append(ranked, &scored{e, score})
		}
	}
	slices.SortStableFunc(ranked, func(a, b *scored) int { return cmp.Compare(b.score, a.score) })
	return ranked
}

// isCourtesy reports whether a message has next to no words of its own, and none of
// the question's.
func isCourtesy(profile index.Profile, terms []term) bool {
	return profile.Length() <= courtesyTerms && !slices.ContainsFunc(terms, func(t term) bool {
		use := profile.Use(t.key)
		return use.Own() > 0 && !use.Has(index.InSender)
	})
}

// wordSignal returns BM25 for each message, and for its thread as one document.
func wordSignal(evidence []store.Evidence, threads map[model.ID][]int, terms []term) []signal {
	signals := make([]signal, len(evidence))
	if len(terms) == 0 {
		return signals
	}
	bags := make([]bag, len(evidence))
	length := 0
	for i, e := range evidence {
		bags[i] = bagOf(e.Profile, terms)
		length += bags[i].length
	}
	for _, members := range threads {
		whole := bag{terms: make([]presence, len(terms))}
		for _, i := range members {
			signals[i].message = bags[i].bm25(terms, float64(length)/float64(len(evidence)))
			whole.add(bags[i])
		}
		score := whole.bm25(terms, float64(length)/float64(len(threads)))
		for _, i := range members {
			signals[i].thread = score
		}
	}
	return signals
}

// A bag says how a message or a thread holds each term of the question.
type bag struct {
	length int
	terms  []presence
}

type presence struct {
	own int
	// elsewhere is the term's worth in the headers or in quotes.
	elsewhere float64
}

func bagOf(profile index.Profile, terms []term) bag {
	b := bag{length: profile.Length(), terms: make([]presence, len(terms))}
	for i, t := range terms {
		use := profile.Use(t.key)
		b.terms[i].own = use.Own()
		switch {
		case use.Has(index.InSender):
			b.terms[i] = presence{elsewhere: worthInSender} // Signing a mail says no more.
		case use.Has(index.InSubject):
			b.terms[i].elsewhere = worthInSubject
		case use.Has(index.InDate):
			b.terms[i].elsewhere = worthInDate
		case use.Quoted():
			b.terms[i].elsewhere = worthQuoted
		}
	}
	return b
}

// add counts headers and quotes once, since every reply repeats them.
func (b *bag) add(other bag) {
	b.length += other.length
	for i, p := range other.terms {
		b.terms[i].own += p.own
		b.terms[i].elsewhere = max(b.terms[i].elsewhere, p.elsewhere)
	}
}

// bm25 returns a share of the most that any text could score, not of the best
// that some text does. One common word of a long question is then a weak match
// even where nothing matches better, and meaning can outweigh it.
func (b *bag) bm25(terms []term, meanLength float64) float64 {
	var score, most float64
	relativeLength := 1 - lengthEffect + lengthEffect*float64(b.length)/max(meanLength, 1)
	for i, p := range b.terms {
		frequency := p.elsewhere
		if p.own > 0 {
			frequency += max(float64(p.own)/relativeLength, leastOwn)
		}
		score += terms[i].weight * frequency / (frequency + saturation)
		most += terms[i].weight
	}
	return score / most
}

// meaningSignal returns each message's cosine, and its thread's: that of the
// opening, which states the matter, together with the mean of all.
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
		// What still waits for its vector is taken to be like the rest.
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
