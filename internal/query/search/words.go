package search

import (
	"maps"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// BM25's usual constants: how soon repeats stop counting, and how much length does.
const (
	saturation   = 1.5
	lengthEffect = 0.75
)

// What a term is worth, in occurrences in a text of ordinary length.
const (
	worthInSubject = 0.5
	worthInSender  = 2.0
	worthInDate    = 1.0
	// A word of an attachment counts as one occurrence while the files have about this many.
	usualFileLength = 300
	// In a thread, a message's own word never counts for less than leastOwn, however long the
	// message, so that an original outranks its quotes.
	worthQuoted = 0.3
	leastOwn    = 0.4
)

// wordSignal returns BM25 for each message, and for its thread as one document.
func wordSignal(evidence []store.Evidence, threads map[model.ID][]int, terms []term) []signal {
	signals := make([]signal, len(evidence))
	if len(terms) == 0 || len(evidence) == 0 {
		return signals
	}
	bags := make([]bag, len(evidence))
	wholes := make([]bag, 0, len(threads))
	for i, e := range evidence {
		bags[i] = bagOf(e.Profile, terms)
	}
	members := slices.Collect(maps.Values(threads))
	for _, thread := range members {
		whole := bag{terms: make([]presence, len(terms))}
		for _, i := range thread {
			whole.add(bags[i])
		}
		wholes = append(wholes, whole)
	}
	usualMessage := medianLength(bags)
	usualThread := medianLength(wholes)
	for t, thread := range members {
		least := 0.0
		score := wholes[t].bm25(terms, usualThread, 0)
		if len(thread) > 1 {
			least = leastOwn
		}
		for _, i := range thread {
			signals[i] = signal{bags[i].bm25(terms, usualMessage, least), score}
		}
	}
	return signals
}

// medianLength is the usual length. Long texts match most questions, and would sway a mean.
func medianLength(bags []bag) float64 {
	lengths := make([]int, len(bags))
	for i, b := range bags {
		lengths[i] = b.length
	}
	slices.Sort(lengths)
	return float64(lengths[len(lengths)/2])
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
func (b *bag) bm25(terms []term, usualLength, least float64) float64 {
	var score, most float64
	for i, p := range b.terms {
		frequency := p.elsewhere
		if p.own > 0 {
			frequency += max(p.own/relativeLength(b.length, usualLength), least)
		}
		score += terms[i].weight * frequency / (frequency + saturation)
		most += terms[i].weight
	}
	return score / most
}

func relativeLength(length int, usual float64) float64 {
	return 1 - lengthEffect + lengthEffect*float64(length)/max(usual, 1)
}
