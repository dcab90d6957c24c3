package search

import (
	"maps"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// These are BM25's k1 and b: how soon repeats of a term stop counting, and how much a text's length matters.
const (
	saturation   = 1.5
	lengthEffect = 0.75
)

// What a term outside the own text is worth, in occurrences in an own text of ordinary length.
const (
	worthInSubject = 0.5
	worthInSender  = 2.0
	worthInDate    = 1.0
	worthQuoted    = 0.3
	// minOwnWorth is the least that a term in a thread member's own text is worth, however long
	// the text. It is more than worthQuoted, so that an original outranks the replies that quote it.
	minOwnWorth = 0.4
	// usualFileLength is the number of terms up to which a term in attachments is worth one occurrence.
	usualFileLength = 300
)

// wordSignal returns BM25 for each message, and for its thread taken as one document.
func wordSignal(evidence []store.Evidence, threads map[model.ID][]int, terms []term) []signal {
	signals := make([]signal, len(evidence))
	if len(terms) == 0 || len(evidence) == 0 {
		return signals
	}
	messageBags := make([]bag, len(evidence))
	for i, e := range evidence {
		messageBags[i] = bagOf(e.Profile, terms)
	}
	members := slices.Collect(maps.Values(threads))
	threadBags := make([]bag, len(members))
	for t, thread := range members {
		threadBags[t].terms = make([]presence, len(terms))
		for _, i := range thread {
			threadBags[t].add(messageBags[i])
		}
	}
	usualMessage := medianLength(messageBags)
	usualThread := medianLength(threadBags)
	for t, thread := range members {
		threadScore := threadBags[t].bm25(terms, usualThread, 0)
		minOwn := 0.0
		if len(thread) > 1 {
			minOwn = minOwnWorth
		}
		for _, i := range thread {
			signals[i] = signal{message: messageBags[i].bm25(terms, usualMessage, minOwn), thread: threadScore}
		}
	}
	return signals
}

// coverage returns the share of the question's weight that a message has, however often and wherever.
// Its date is no word of it.
func coverage(profile index.Profile, terms []term) float64 {
	var held, all float64
	for _, t := range terms {
		if t.implied {
			continue
		}
		all += t.weight
		if t.use(profile)&^index.InDate != 0 || t.namesSender(profile) {
			held += t.weight
		}
	}
	if all == 0 {
		return 0
	}
	return held / all
}

// medianLength stands in for BM25's average length. Long texts match most questions, so they would skew a mean.
func medianLength(bags []bag) float64 {
	lengths := make([]int, len(bags))
	for i, b := range bags {
		lengths[i] = b.length
	}
	slices.Sort(lengths)
	return float64(lengths[len(lengths)/2])
}

// A bag says how much of each of the question's terms a message or a thread has.
type bag struct {
	// length is the number of terms in the own text.
	length int
	// terms has one entry for each term of the question.
	terms []presence
}

type presence struct {
	// own counts the term's occurrences in the own text.
	own float64
	// elsewhere is its worth in the headers, in files or in quotes.
	elsewhere float64
}

func bagOf(profile index.Profile, terms []term) bag {
	b := bag{length: profile.Length(), terms: make([]presence, len(terms))}
	for i, t := range terms {
		use := t.use(profile)
		b.terms[i].own = float64(use.Own())
		switch {
		case t.namesSender(profile):
			b.terms[i] = presence{elsewhere: worthInSender} // The name in the sign-off adds nothing.
		case use.Has(index.InSubject):
			b.terms[i].elsewhere = worthInSubject
		case use.Has(index.InDate):
			b.terms[i].elsewhere = worthInDate
		case use.Has(index.InFile):
			b.terms[i].elsewhere = min(max(1/relativeLength(profile.FileLength(), usualFileLength), minOwnWorth), 1)
		case use.Quoted():
			b.terms[i].elsewhere = worthQuoted
		}
	}
	return b
}

// add adds a message to a thread's bag. Headers and quotes count only once, since every reply repeats them.
func (b *bag) add(other bag) {
	b.length += other.length
	for i, p := range other.terms {
		b.terms[i].own += p.own
		b.terms[i].elsewhere = max(b.terms[i].elsewhere, p.elsewhere)
	}
}

// bm25 returns the bag's score, from 0 to 1, as a share of the most that any text could score.
// It is not scaled to the best match that was found. So one common word of a long question stays
// a weak match even if nothing matches better, and a match by meaning can outweigh it.
//
// minOwn is the least that a term in the own text is worth.
func (b *bag) bm25(terms []term, usualLength, minOwn float64) float64 {
	var score, most float64
	for i, p := range b.terms {
		frequency := p.elsewhere
		if p.own > 0 {
			frequency += max(p.own/relativeLength(b.length, usualLength), minOwn)
		}
		score += terms[i].weight * frequency / (frequency + saturation)
		most += terms[i].weight
	}
	return score / most
}

// relativeLength is BM25's length factor. It is 1 for a text of the usual length.
func relativeLength(length int, usual float64) float64 {
	return 1 - lengthEffect + lengthEffect*float64(length)/max(usual, 1)
}
