// Package eval measures how well a collection's search answers questions whose answers are known.
package eval

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/store"
)

// depth is how many results of each search are looked at.
const depth = 10

// A Report says how the questions fared.
type Report struct {
	Figures
	// Kinds has the figures of each kind of question, if the questions name any.
	Kinds map[string]Figures `json:"kinds,omitempty"`
	// Outcomes are in the order of the questions.
	Outcomes []Outcome `json:"outcomes"`
	// PendingEmbeddings counts the chunks that could be found only by their words.
	PendingEmbeddings int `json:"pending_embeddings,omitempty"`
	// PendingThreads is the most threads that one search ranked without their own vectors.
	PendingThreads int `json:"pending_threads,omitempty"`
}

// Figures sum up some questions.
type Figures struct {
	Questions int `json:"questions"`
	// Thread is for a search by thread, and Message for one by message.
	Thread  Shares `json:"thread"`
	Message Shares `json:"message"`
}

// Shares are the percentages of the questions that have an answer among their first results.
type Shares struct {
	Top1  float64 `json:"top_1"`
	Top5  float64 `json:"top_5"`
	Top10 float64 `json:"top_10"`
}

// An Outcome is that of one question. A rank counts from 1, and is 0 beyond the first ten results.
type Outcome struct {
	Question    string `json:"question"`
	Kind        string `json:"kind,omitempty"`
	ThreadRank  int    `json:"thread_rank"`
	MessageRank int    `json:"message_rank"`
	Weak        bool   `json:"weak,omitempty"`
}

// Run asks each question with the options of q, once by thread and once by message.
func Run(ctx context.Context, c store.View, searcher *search.Searcher, q search.Query, questions []Question) (*Report, error) {
	// A mistake in the last question must not cost the time of all the others.
	answers := make([][]*model.Message, len(questions))
	for i, question := range questions {
		var err error
		answers[i], err = question.check(ctx, c)
		if err != nil {
			return nil, fmt.Errorf("question %d: %w", i+1, err)
		}
	}
	report := &Report{}
	for i, question := range questions {
		if err := report.ask(ctx, searcher, q, question, answers[i]); err != nil {
			return nil, fmt.Errorf("question %d: %w", i+1, err)
		}
	}
	report.sumUp()
	return report, nil
}

// check returns the messages that answer q, or the mistake in q.
func (q Question) check(ctx context.Context, c store.View) (answers []*model.Message, _ error) {
	if err := (search.Query{Text: q.Question}).Check(); err != nil {
		return nil, err
	}
	for _, id := range q.answerIDs() {
		m, err := lookup.Find(ctx, c, id)
		if errors.Is(err, lookup.ErrNotFound) {
			return nil, usererr.Errorf(usererr.Invalid,
				"its answer %q is not in the collection %s; correct the id, or remove the question", id, c.Name())
		}
		if err != nil {
			return nil, err
		}
		answers = append(answers, m)
	}
	return answers, nil
}

func (r *Report) ask(ctx context.Context, s *search.Searcher, q search.Query, question Question, answers []*model.Message) error {
	q.Text = question.Question
	q.Limit = depth
	q.By = search.ByThread
	threads, err := s.Search(ctx, q)
	if err != nil {
		return err
	}
	q.By = search.ByMessage
	messages, err := s.Search(ctx, q)
	if err != nil {
		return err
	}
	if threads.WordsOnly || messages.WordsOnly { // The figures would pass for those of the model.
		return fmt.Errorf("search by meaning: %w", errors.Join(threads.ModelFault, messages.ModelFault))
	}
	r.PendingEmbeddings = messages.PendingEmbeddings
	r.PendingThreads = max(r.PendingThreads, messages.PendingThreads)
	r.Outcomes = append(r.Outcomes, Outcome{
		Question: question.Question,
		Kind:     question.Kind,
		Weak:     threads.Weak,
		ThreadRank: 1 + slices.IndexFunc(threads.Results, func(found search.Result) bool {
			return slices.ContainsFunc(answers, func(m *model.Message) bool { return m.Thread == found.ThreadID })
		}),
		MessageRank: 1 + slices.IndexFunc(messages.Results, func(found search.Result) bool {
			return slices.Contains(model.IDsOf(answers), found.Hits[0].ID)
		}),
	})
	return nil
}

func (r *Report) sumUp() {
	r.Figures = figuresOf(r.Outcomes)
	byKind := map[string][]Outcome{}
	for _, o := range r.Outcomes {
		if o.Kind != "" {
			byKind[o.Kind] = append(byKind[o.Kind], o)
		}
	}
	r.Kinds = map[string]Figures{}
	for kind, outcomes := range byKind {
		r.Kinds[kind] = figuresOf(outcomes)
	}
}

func figuresOf(outcomes []Outcome) Figures {
	var threadRanks, messageRanks []int
	for _, o := range outcomes {
		threadRanks = append(threadRanks, o.ThreadRank)
		messageRanks = append(messageRanks, o.MessageRank)
	}
	return Figures{Questions: len(outcomes), Thread: sharesOf(threadRanks), Message: sharesOf(messageRanks)}
}

func sharesOf(ranks []int) Shares {
	within := func(top int) float64 {
		n := 0
		for _, rank := range ranks {
			if 1 <= rank && rank <= top {
				n++
			}
		}
		return math.Round(1000*float64(n)/float64(len(ranks))) / 10
	}
	return Shares{Top1: within(1), Top5: within(5), Top10: within(depth)}
}
