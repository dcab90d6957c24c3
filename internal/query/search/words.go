package search

import (
	"slices"

	"github.com/skein/skein/internal/embed/vocabulary"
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
	// likeWorth is that of a word which is wholly like the term. One that is less alike scores in proportion.
	likeWorth = 2.0
	// usualFileLength is the number of terms up to which a term in attachments is worth one occurrence.
	usualFileLength = 300
)

// readWords sets the bags and their usual lengths. comparer finds the words that are like the terms, and may be nil.
func (r *ranker) readWords(comparer *vocabulary.Comparer) {
	if len(r.evidence) == 0 {
		return
	}
	r.bags = make([]bag, len(r.evidence))
	for i, e := range r.evidence {
		r.bags[i] = bagOf(e.Profile, r.terms)
		if comparer != nil {
			for t, likeness := range comparer.Nearest(e.Profile) {
				r.bags[i].terms[t].like = likeness
			}
		}
	}
	r.threadBags = make([]bag, len(r.threads))
	for t, members := range r.threads {
		r.threadBags[t] = r.threadBag(members)
	}
	r.usualMessage = min(medianLength(r.bags), r.weights.usualMessage)
	r.usualThread = min(medianLength(r.threadBags), r.weights.usualThread)
}

// threadBag takes a thread as one document. Headers and quotes count only once, since every reply repeats them.
func (r *ranker) threadBag(members []int) bag {
	whole := bag{terms: make([]presence, len(r.terms))}
	for _, i := range members {
		whole.length += r.bags[i].length
		for t, p := range r.bags[i].terms {
			sum := &whole.terms[t]
			sum.own += p.own
			sum.elsewhere = max(sum.elsewhere, p.elsewhere)
			sum.like = max(sum.like, p.like)
		}
	}
	return whole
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
	// like is the likeness of the word in the own text or the subject that is most like it.
	like float64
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

// isEmpty reports whether the bag has none of the very terms.
func (b bag) isEmpty() bool {
	return !slices.ContainsFunc(b.terms, func(p presence) bool { return p.own+p.elsewhere > 0 })
}

// topicOnly returns the bag for [topicOf] the terms, without the words that are only like them.
func (b bag) topicOnly(terms []term) bag {
	topic := bag{length: b.length}
	for i, p := range b.terms {
		if terms[i].isTopic() {
			topic.terms = append(topic.terms, presence{own: p.own, elsewhere: p.elsewhere})
		}
	}
	return topic
}

func topicOf(terms []term) []term {
	return slices.DeleteFunc(slices.Clone(terms), func(t term) bool { return !t.isTopic() })
}

func (t term) isTopic() bool { return !t.isName && !index.IsDate(t.text) }

// bm25 returns the bag's score, from 0 to 1, as a share of the most that any text could score.
// It is not scaled to the best match that was found. So one common word of a long question stays
// a weak match even if nothing matches better, and a match by meaning can outweigh it.
//
// A term counts by itself or through the word most like it, whichever is more.
// minOwn is the least that a term in the own text is worth.
func (b bag) bm25(terms []term, usualLength, minOwn float64) float64 {
	length := relativeLength(b.length, usualLength)
	var score, most float64
	for i, p := range b.terms {
		frequency := p.elsewhere
		if p.own > 0 {
			frequency += max(p.own/length, minOwn)
		}
		score += terms[i].weight * max(saturate(frequency), p.like*saturate(likeWorth/length))
		most += terms[i].weight
	}
	if most == 0 {
		return 0
	}
	return score / most
}

func saturate(frequency float64) float64 { return frequency / (frequency + saturation) }

// relativeLength is BM25's length factor. It is 1 for a text of the usual length.
func relativeLength(length int, usual float64) float64 {
	return 1 - lengthEffect + lengthEffect*float64(length)/max(usual, 1)
}
