package model

import "github.com/skein/skein/internal/base/int8vec"

// The records in this file are derived from messages behind the change feed. Each names the messages
// that it comes from, so that a store can drop it in the transaction that removes or rewrites one of them.

// A ThreadVector is the vector of a mail thread's first messages. Its key is the thread's id.
type ThreadVector struct {
	// Sources are the messages that the embedded text has words of.
	Sources []ID `json:"sources"`
	// Digest is that of the embedded text.
	Digest string `json:"digest"`
	// Vector is empty if the model refused the text.
	int8vec.Vector
}

// A WordGroup is a part of a collection's vocabulary. Its key is the id of a message that has all of its terms.
type WordGroup struct {
	Terms []string `json:"terms"`
	// Signs has the signs of each term's vector, in equal parts.
	Signs []byte `json:"signs"`
}

// SignsOf returns the part of g's Signs that belongs to Terms[i].
func (g *WordGroup) SignsOf(i int) []byte {
	size := len(g.Signs) / len(g.Terms)
	return g.Signs[i*size:][:size]
}

// Add appends a term to g.
func (g *WordGroup) Add(term string, signs []byte) {
	g.Terms = append(g.Terms, term)
	g.Signs = append(g.Signs, signs...)
}

// A Derivation says which model makes a collection's vectors of one sort, and how far it has come.
// All of them end when the collection gets another [Embedding].
type Derivation struct {
	Model string `json:"model"`
	// Cursor is the place in the change feed up to which the vectors are made.
	Cursor string `json:"cursor,omitempty"`
	// Range is that of the model's cosines for texts.
	Range CosineRange `json:"range,omitzero"`
	// Center is the mean of the model's vectors for single words.
	Center []float32 `json:"center,omitempty"`
}

// The keys of the derivations.
const (
	OfChunks  = "chunks"
	OfThreads = "threads"
	OfWords   = "words"
)

// DerivationKeys lists them.
var DerivationKeys = []string{OfChunks, OfThreads, OfWords}

// A CosineRange has a model's usual cosines for a question with an unrelated text, and with its answer.
type CosineRange struct {
	Unrelated float64 `json:"unrelated"`
	Related   float64 `json:"related"`
}
