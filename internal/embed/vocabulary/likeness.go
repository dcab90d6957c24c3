package vocabulary

import (
	"context"

	"github.com/skein/skein/internal/base/int8vec"
	"github.com/skein/skein/internal/text/index"
)

// minCosine is the cosine up to which two words are not alike at all. The likeness rises from there to 1.
const minCosine = 0.25

// A Word is a word of a question, folded, with its term.
type Word struct{ Text, Term string }

// A Comparer finds the words of messages that are like those of one question. It is for one goroutine.
type Comparer struct {
	vocabulary Vocabulary
	// asked has the signs of each of the question's words, or nil for one that is not compared.
	asked [][]byte
	// likenessOf has the likeness for each number of differing signs, as far as that is above 0.
	likenessOf []float64
	// found has the likenesses of the terms that were compared so far, and known says where each term's are.
	found []likeness
	known []span
}

// A span is a part of [Comparer.found].
type span struct {
	start    int32
	length   uint8
	compared bool
}

// A likeness says how much a term is like one of the question's words.
type likeness struct {
	word  int
	value float64
}

// Compare returns a Comparer for up to 255 words of a question. It embeds those that v lacks.
func (v Vocabulary) Compare(ctx context.Context, s Signer, words []Word) (*Comparer, error) {
	c := &Comparer{vocabulary: v, asked: make([][]byte, len(words)), known: make([]span, len(v.signs))}
	var missing []int
	var texts []string
	for i, word := range words {
		if !IsWord(word.Text) {
			continue
		}
		c.asked[i] = v.signsOf(word.Term)
		if c.asked[i] == nil {
			missing = append(missing, i)
			texts = append(texts, word.Text)
		}
	}
	signs, err := s.sign(ctx, texts)
	if err != nil {
		return nil, err
	}
	for at, i := range missing {
		c.asked[i] = signs[at]
	}
	for n := range s.Center {
		cosine := int8vec.CosineOfSigns(n, len(s.Center))
		if cosine <= minCosine {
			break
		}
		c.likenessOf = append(c.likenessOf, (cosine-minCosine)/(1-minCosine))
	}
	return c, nil
}

// Nearest returns, for each of the question's words, the likeness of the nearest term in a message's own
// text or subject. That is from 0, for none, to 1.
func (c *Comparer) Nearest(p index.Profile) []float64 {
	nearest := make([]float64, len(c.asked))
	for key, use := range p.All() {
		if use.Own() == 0 && !use.Has(index.InSubject) {
			continue
		}
		for _, l := range c.likenesses(key) {
			nearest[l.word] = max(nearest[l.word], l.value)
		}
	}
	return nearest
}

func (c *Comparer) likenesses(key index.Key) []likeness {
	term, isKnown := c.vocabulary.numbers[key]
	if !isKnown {
		return nil
	}
	known := &c.known[term]
	if !known.compared {
		start := len(c.found)
		c.compare(c.vocabulary.signs[term])
		*known = span{start: int32(start), length: uint8(len(c.found) - start), compared: true}
	}
	return c.found[known.start:][:known.length]
}

// compare adds a term's likenesses to c.found.
func (c *Comparer) compare(signs []byte) {
	for i, asked := range c.asked {
		if n := differing(signs, asked); asked != nil && n < len(c.likenessOf) {
			c.found = append(c.found, likeness{i, c.likenessOf[n]})
		}
	}
}
