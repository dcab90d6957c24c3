package main

import (
	"math"
	"math/rand/v2"

	"github.com/skein/skein/internal/text/request"
)

const (
	// cost weighs the errors against the size of the weights. It is C in LIBLINEAR.
	cost   = 20
	epochs = 15
	// A feature must occur in this many sentences, so that the model keeps nothing that is peculiar to one.
	minSentences = 2
	smoothing    = 2
)

// A column is a feature in training.
type column struct {
	scale, weight float64
}

// A cell is the value of a column in one sentence.
type cell struct {
	column *column
	value  float64
}

// fit fits a logistic regression with L2 regularisation, by dual coordinate ascent. The same examples give the same model.
func fit(examples []example) request.Model {
	columns := columnsOf(examples)
	rows := make([][]cell, len(examples))
	for i, e := range examples {
		rows[i] = []cell{{column: columns[request.Bias], value: columns[request.Bias].scale}}
		for _, f := range e.features {
			if c := columns[f.Hash]; c != nil {
				rows[i] = append(rows[i], cell{column: c, value: c.scale * float64(f.Value)})
			}
		}
	}
	duals := make([]float64, len(rows))
	random := rand.New(rand.NewPCG(1, 1))
	for range epochs {
		for _, i := range random.Perm(len(rows)) {
			duals[i] += step(rows[i], examples[i].isRequest, duals[i])
		}
	}
	m := request.Model{}
	for hash, c := range columns {
		m[hash] = float32(c.weight * c.scale)
	}
	return m
}

// step moves a row's dual variable towards the row's error, updates the weights, and returns the change.
func step(row []cell, isRequest bool, dual float64) float64 {
	var sum, squares float64
	for _, c := range row {
		sum += c.column.weight * c.value
		squares += c.value * c.value
	}
	residual := -1 / (1 + math.Exp(-sum))
	if isRequest {
		residual++
	}
	change := (residual - dual) / (1 + cost*squares/4)
	for _, c := range row {
		c.column.weight += cost * change * c.value
	}
	return change
}

// columnsOf scales each feature by how unevenly it falls between requests and other sentences, so that a telling
// one is regularised less. The scale is the root of the absolute log ratio that naive Bayes would give it.
func columnsOf(examples []example) map[uint32]*column {
	type tally struct{ requests, others float64 }
	tallies := map[uint32]tally{}
	for _, e := range examples {
		for _, f := range e.features {
			t := tallies[f.Hash]
			if e.isRequest {
				t.requests++
			} else {
				t.others++
			}
			tallies[f.Hash] = t
		}
	}
	var total tally
	for hash, t := range tallies {
		if t.requests+t.others < minSentences {
			delete(tallies, hash)
			continue
		}
		total.requests += t.requests + smoothing
		total.others += t.others + smoothing
	}
	columns := map[uint32]*column{request.Bias: {scale: 0.2}}
	for hash, t := range tallies {
		ratio := (t.requests + smoothing) / total.requests / ((t.others + smoothing) / total.others)
		columns[hash] = &column{scale: math.Sqrt(math.Abs(math.Log(ratio)))}
	}
	return columns
}
