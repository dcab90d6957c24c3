// Package vocabulary keeps a vector for each word of a collection, so that a search can tell
// which words of a message are like those of the question: "invoice" is like "bill".
//
// Only the signs of a vector's values are kept. They take a 32nd of the room, are compared in a few
// instructions, and found mail as well as the values did. The terms are stored in groups, each under the
// id of a message that has them. Package store moves or deletes a group when that message goes.
package vocabulary

import (
	"context"
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// A Vocabulary has the signs of each term's vector. It does not change.
type Vocabulary struct {
	// numbers has each term's place in signs.
	numbers map[index.Key]int32
	signs   [][]byte
}

// A Cache keeps one collection's [Vocabulary] current.
type Cache = store.RecordCache[model.WordGroup, Vocabulary]

// CacheOf returns the cache that a store's handle keeps for a collection.
func CacheOf(h *store.Handle, collection string) *Cache {
	return store.CacheOf(h, collection, model.VocabularyRecord, join)
}

func join(groups map[string]*model.WordGroup) Vocabulary {
	size := 0
	for _, group := range groups {
		size += len(group.Terms)
	}
	v := Vocabulary{numbers: make(map[index.Key]int32, size), signs: make([][]byte, 0, size)}
	for _, group := range groups {
		for i, term := range group.Terms {
			v.numbers[index.KeyOf(term)] = int32(len(v.signs))
			v.signs = append(v.signs, group.SignsOf(i))
		}
	}
	return v
}

// Len returns the number of terms.
func (v Vocabulary) Len() int { return len(v.numbers) }

// Has reports whether v has a term.
func (v Vocabulary) Has(term string) bool { return v.signsOf(term) != nil }

func (v Vocabulary) signsOf(term string) []byte {
	n, isKnown := v.numbers[index.KeyOf(term)]
	if !isKnown {
		return nil
	}
	return v.signs[n]
}

// commonWords are of all sorts, so their mean is what a model's vectors for single words have in common.
var commonWords = strings.Fields(`
	time people way water money house food work family school music city car book game health weather computer question
	answer make take give think find tell ask help good new large small quickly never red animal law business travel night`)

// Center returns the point from which the signs of a model's vectors are taken. Seen from the
// origin, the vectors of some models all lie in one direction, and have nearly the same signs.
func Center(ctx context.Context, e embedder.WordEmbedder) ([]float32, error) {
	vectors, err := e.EmbedWords(ctx, commonWords)
	if err != nil {
		return nil, err
	}
	center := make([]float32, len(vectors[0]))
	for _, vector := range vectors {
		for i, x := range vector {
			center[i] += x / float32(len(vectors))
		}
	}
	return center, nil
}

// A Signer returns the signs of words' vectors.
type Signer struct {
	Model  embedder.WordEmbedder
	Center []float32
}

func (s Signer) sign(ctx context.Context, words []string) ([][]byte, error) {
	vectors, err := s.Model.EmbedWords(ctx, words)
	if err != nil {
		return nil, err
	}
	all := make([][]byte, len(words))
	for i, vector := range vectors {
		all[i] = make([]byte, (len(s.Center)+63)/64*8)
		for j, middle := range s.Center {
			if vector[j] > middle {
				all[i][j/8] |= 1 << (j % 8)
			}
		}
	}
	return all, nil
}

// differing counts the signs in which two vectors differ.
func differing(a, b []byte) (n int) {
	for len(a) >= 8 && len(b) >= 8 {
		n += bits.OnesCount64(binary.LittleEndian.Uint64(a) ^ binary.LittleEndian.Uint64(b))
		a = a[8:]
		b = b[8:]
	}
	return n
}
