package encoder

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// wordMark begins every word in SentencePiece's vocabularies.
	wordMark = "▁"
	// unknownPenalty is how far an unknown character scores below the rarest piece.
	unknownPenalty = 10
)

// A unigram is SentencePiece's speller: it cuts each word into the pieces that
// are likeliest together.
type unigram struct {
	chars   charMap
	pieces  map[string]int32
	scores  []float64 // log probabilities, by id
	longest int       // piece, in bytes

	unknown      int32
	unknownScore float64
}

// A spelling is the best way found to spell the start of a word.
type spelling struct {
	score float64
	from  int   // where its last piece begins
	id    int32 // of that piece
}

func (u *unigram) spell(ids []int32, text string, enough int) []int32 {
	var word []byte
	var best []spelling
	for field := range bytes.FieldsSeq(u.chars.normalize(strings.ToValidUTF8(text, ""))) {
		word = append(append(word[:0], wordMark...), bytes.TrimPrefix(field, []byte(wordMark))...)
		best = u.search(best, word)
		ids = u.appendBest(ids, best)
		if len(ids) >= enough {
			break
		}
	}
	return ids
}

// search returns the best spelling of each start of word, by its length. This is
// Viterbi's algorithm. It reuses the memory of best.
func (u *unigram) search(best []spelling, word []byte) []spelling {
	best = append(best[:0], spelling{})
	for range word {
		best = append(best, spelling{score: math.Inf(-1)})
	}
	offer := func(from, to int, id int32, score float64) {
		score += best[from].score
		if score > best[to].score {
			best[to] = spelling{score, from, id}
		}
	}
	for from := 0; from < len(word); {
		_, size := utf8.DecodeRune(word[from:])
		for to := from + size; to <= min(from+u.longest, len(word)); to++ {
			if id, ok := u.pieces[string(word[from:to])]; ok {
				offer(from, to, id, u.scores[id])
			}
		}
		offer(from, from+size, u.unknown, u.unknownScore)
		from += size
	}
	return best
}

// appendBest follows the whole word's spelling back. A run of unknown characters is one id.
func (u *unigram) appendBest(ids []int32, best []spelling) []int32 {
	start := len(ids)
	for at := len(best) - 1; at > 0; at = best[at].from {
		if id := best[at].id; id != u.unknown || len(ids) == start || ids[len(ids)-1] != id {
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids[start:])
	return ids
}
