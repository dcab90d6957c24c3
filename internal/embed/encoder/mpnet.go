package encoder

import (
	"math"
	"math/bits"
)

// MPNet is BERT with other names for its tensors and no token types. Its attention also has a
// learnt bias for the distance between two tokens, which all layers share.
const (
	mpnet = "mpnet"
	// mpnetFirstPosition is the first token's. The rows before it belong to padding.
	mpnetFirstPosition = 2
	// distanceBuckets is the number of biases that each head has, half for each direction.
	distanceBuckets = 32
)

func (r *weightReader) mpnetAttention(l *layer, prefix string, c config) {
	r.dense(&l.query, prefix+"attention.attn.q", c.Hidden, c.Hidden)
	r.dense(&l.key, prefix+"attention.attn.k", c.Hidden, c.Hidden)
	r.dense(&l.value, prefix+"attention.attn.v", c.Hidden, c.Hidden)
	r.dense(&l.merge, prefix+"attention.attn.o", c.Hidden, c.Hidden)
	l.attentionNorm = r.layerNorm(prefix+"attention.LayerNorm", c.Hidden)
}

// distanceBias returns a row for each head, with a column for each distance from -(MaxTokens-1)
// to MaxTokens-1. So the biases of one token's scores lie side by side.
func (r *weightReader) distanceBias(c config) (bias matrix) {
	learnt := r.values("encoder.relative_attention_bias.weight", distanceBuckets, c.Heads)
	if r.err != nil {
		return matrix{}
	}
	// The softmax kernel divides the scores by this, and the bias must come out undivided.
	scale := float32(math.Sqrt(float64(c.headSize())))
	bias.reshape(c.Heads, 2*c.MaxTokens-1)
	for head := range c.Heads {
		for column := range bias.cols {
			bias.row(head)[column] = scale * learnt[bucketOf(column-(c.MaxTokens-1))*c.Heads+head]
		}
	}
	return bias
}

// bucketOf returns the bucket of a token that lies so far after the one that attends to it. Distances below 8
// have one each. From there on there are two for each doubling, and all from 91 on share the last.
func bucketOf(distance int) int {
	const half, exact = distanceBuckets / 2, distanceBuckets / 4
	first := 0
	if distance > 0 {
		first = half
	}
	n := max(distance, -distance)
	if n < exact {
		return first + n
	}
	halfDoublings := bits.Len(uint(n*n)) - bits.Len(exact*exact)
	return first + min(exact+halfDoublings, half-1)
}

// addDistanceBias adds one head's row of [weightReader.distanceBias] to its scores.
func addDistanceBias(scores matrix, bias []float32) {
	tokens := scores.rows
	for i := range tokens {
		row := scores.row(i)[:tokens]
		for j, b := range bias[len(bias)/2-i:][:tokens] {
			row[j] += b
		}
	}
}
