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

// A unigram is SentencePiece's splitter. It cuts each word into the pieces that are likeliest together.
type unigram struct {
	chars   charMap
	pieces  map[string]int32
	scores  []float64 // log probabilities, by id
	longest int       // piece, in bytes

	unknown      int32
	unknownScore float64
}

// A segmentation is the best way found so far to cut a prefix of a word into pieces.
type segmentation struct {
	score float64
	from  int   // where its last piece begins
	id    int32 // of that piece
}

func (u *unigram) appendIDs(ids []int32, text string, enough int) []int32 {
	var word []byte
	var best []segmentation
	for field := range bytes.FieldsSeq(u.chars.normalize(strings.ToValidUTF8(text, ""))) {
		word = append(word[:0], wordMark...)
		word = append(word, bytes.TrimPrefix(field, []byte(wordMark))...)
		best = u.search(best, word)
		ids = u.appendBest(ids, best)
		if len(ids) >= enough {
			break
		}
	}
	return ids
}

// search returns the best segmentation of each prefix of word, indexed by the prefix's length.
// This is Viterbi's algorithm. It reuses the memory of best.
func (u *unigram) search(best []segmentation, word []byte) []segmentation {
	best = append(best[:0], segmentation{})
	for range word {
		best = append(best, segmentation{score: math.Inf(-1)})
	}
	offer := func(from, to int, id int32, score float64) {
		score += best[from].score
		if score > best[to].score {
			best[to] = segmentation{score: score, from: from, id: id}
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

// appendBest appends the ids of the whole word's segmentation. A run of unknown characters becomes one id.
func (u *unigram) appendBest(ids []int32, best []segmentation) []int32 {
	start := len(ids)
	for at := len(best) - 1; at > 0; at = best[at].from {
		if id := best[at].id; id != u.unknown || len(ids) == start || ids[len(ids)-1] != id {
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids[start:])
	return ids
}
