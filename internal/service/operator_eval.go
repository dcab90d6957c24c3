package service

import (
	"context"
	"io"

	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/query/eval"
	"github.com/skein/skein/internal/query/search"
)

// An Evaluation says how well the search answers some questions.
type Evaluation struct {
	eval.Report
	Mode search.Mode `json:"mode"`
	// Model made the collection's vectors.
	Model string `json:"model,omitempty"`
}

// Figures sum up some of an evaluation's questions.
type Figures = eval.Figures

// Evaluate asks the questions in a file of JSON Lines, with q's mode and zone.
func (o *Operator) Evaluate(ctx context.Context, file io.Reader, q search.Query) (*Evaluation, error) {
	questions, err := eval.ReadQuestions(file)
	if err != nil {
		return nil, err
	}
	c, err := o.oneCollection(keys.Read, "")
	if err != nil {
		return nil, err
	}
	searcher, err := o.searcher(ctx, c)
	if err != nil {
		return nil, err
	}
	report, err := eval.Run(ctx, c, searcher, q, questions)
	if err != nil {
		return nil, err
	}
	state, err := c.State(ctx)
	if err != nil {
		return nil, err
	}
	return &Evaluation{Report: *report, Mode: q.Mode, Model: state.Embedding.Model}, nil
}
