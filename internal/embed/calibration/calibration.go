// Package calibration puts the cosines of all models on one scale.
//
// Models differ widely. A question and an unrelated text have a cosine near 0 with MiniLM, and near 0.75
// with E5. So each model is measured once on a few fixed examples, which have nothing of any collection.
package calibration

import (
	"context"
	"errors"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/embedder"
)

// examples are questions with their answers. No two have a subject in common.
var examples = []struct{ question, answer string }{
	{"what discount did the customer get?", "Your order\nSince you are buying forty mugs, I can take 15% off the regular price."},
	{"when will the roof be mended?", "Storm damage\nThe builder comes on Thursday to replace the slates above the kitchen."},
	{"why does the nightly backup fail?", "Failed job\nThe disk on the server was full, so the copy stopped at 2 am. I have freed some space."},
	{"who looks after the dog during the holiday?", "Next week\nMy sister will feed Rex and walk him while we are in Portugal."},
	{"how much notice must an employee give?", "Your contract\nEither side may end the employment with three months' warning in writing."},
	{"what did the doctor say about the knee?", "Scan results\nThe ligament is strained but not torn. She advises rest and physiotherapy."},
	{"which train goes to the conference?", "Travel\nTake the 8:15 from platform two, and change at Leeds. The talks begin at eleven."},
	{"how is the lemon cake made?", "Recipe\nBeat the butter with sugar, add eggs, flour and zest, and bake for forty minutes."},
}

// usual is about the default model's range. It stands in for one that is not measured yet.
var usual = model.CosineRange{Unrelated: 0.04, Related: 0.39}

// minWidth is the narrowest range that says something about a model.
const minWidth = 0.02

// Measure returns a model's range. It is zero if the model's server refuses the examples.
func Measure(ctx context.Context, e embedder.Embedder) (model.CosineRange, error) {
	var texts []string
	for _, example := range examples {
		texts = append(texts, example.answer)
	}
	answers, err := e.Embed(ctx, texts)
	if _, refused := errors.AsType[*embedder.RefusedError](err); refused {
		return model.CosineRange{}, nil
	}
	if err != nil {
		return model.CosineRange{}, err
	}
	var measured model.CosineRange
	n := float64(len(examples))
	for i, example := range examples {
		question, err := e.EmbedQuestion(embedder.Required(ctx), example.question)
		if err != nil {
			return model.CosineRange{}, err
		}
		for j, answer := range answers {
			if i == j {
				measured.Related += model.Cosine(question, answer) / n
			} else {
				measured.Unrelated += model.Cosine(question, answer) / (n * (n - 1))
			}
		}
	}
	return measured, nil
}

// Scale returns the cosine that the default model would give where a model with the range r gives this one.
func Scale(r model.CosineRange, cosine float64) float64 {
	width := r.Related - r.Unrelated
	if width < minWidth {
		return cosine
	}
	return usual.Unrelated + (cosine-r.Unrelated)/width*(usual.Related-usual.Unrelated)
}
