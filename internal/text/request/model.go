package request

import (
	_ "embed"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"sync"
)

// A Model is a logistic regression that tells how likely a sentence is to ask or propose something.
// It has the weight of each feature, by the feature's hash.
type Model map[uint32]float32

// Bias is the hash under which a model keeps its intercept.
const Bias = 0

// weights are fitted by scripts/fit-requests to Parakweet Labs' EmailIntentDataSet (Apache-2.0).
//
//go:embed weights.bin
var weights []byte

// An entry of the weights is a hash of 4 bytes and a weight of 2 bytes in thousandths, both little-endian.
const (
	entrySize  = 6
	weightUnit = 1000
)

// Fitted returns the model that ships with Skein. It is decoded on first use.
var Fitted = sync.OnceValue(func() Model { return decode(weights) })

func decode(data []byte) Model {
	m := make(Model, len(data)/entrySize)
	for entry := range slices.Chunk(data, entrySize) {
		m[binary.LittleEndian.Uint32(entry)] = float32(int16(binary.LittleEndian.Uint16(entry[4:]))) / weightUnit
	}
	return m
}

// Encode returns the model in the form of weights.bin.
func (m Model) Encode() []byte {
	var data []byte
	for _, hash := range slices.Sorted(maps.Keys(m)) {
		weight := min(max(math.Round(float64(m[hash])*weightUnit), math.MinInt16), math.MaxInt16)
		data = binary.LittleEndian.AppendUint32(data, hash)
		data = binary.LittleEndian.AppendUint16(data, uint16(int16(weight)))
	}
	return data
}

// Probability returns how likely a sentence is to ask or propose something.
func (m Model) Probability(w Words) float64 {
	sum := float64(m[Bias])
	for _, f := range w.Features() {
		sum += float64(m[f.Hash] * f.Value)
	}
	return 1 / (1 + math.Exp(-sum))
}
