package recall

import (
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
	worthInSubject = 0.5
	worthInSender  = 2.0
	worthInDate    = 1.0
	// A word of an attachment counts as one occurrence while the files have about this many.
	usualFileLength = 300
	// A message's own word never counts for less than leastOwn, however long the
	// message, so that an original outranks its quotes.
	worthQuoted = 0.3
	leastOwn    = 0.4
)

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
	own float64
	// elsewhere is the term's worth in the headers, in files or in quotes.
	elsewhere float64
}

func bagOf(profile index.Profile, terms []term) bag {
	b := bag{length: profile.Length(), terms: make([]presence, len(terms))}
	for i, t := range terms {
		use := profile.Use(t.key)
		b.terms[i].own = float64(use.Own())
		switch {
		case t.namesSender(profile):
			b.terms[i] = presence{elsewhere: worthInSender} // Signing a mail says no more.
		case use.Has(index.InSubject):
			b.terms[i].elsewhere = worthInSubject
		case use.Has(index.InDate):
			b.terms[i].elsewhere = worthInDate
		case use.Has(index.InFile):
			b.terms[i].elsewhere = min(max(1/relativeLength(profile.FileLength(), usualFileLength), leastOwn), 1)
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
	for i, p := range b.terms {
		frequency := p.elsewhere
		if p.own > 0 {
			frequency += max(p.own/relativeLength(b.length, meanLength), leastOwn)
		}
		score += terms[i].weight * frequency / (frequency + saturation)
		most += terms[i].weight
	}
	return score / most
}

func relativeLength(length int, usual float64) float64 {
	return 1 - lengthEffect + lengthEffect*float64(length)/max(usual, 1)
}
