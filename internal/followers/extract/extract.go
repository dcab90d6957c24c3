// Package extract draws memories from messages with a language model.
//
// A follower of the change feed queues new and edited messages (queue.go). A run takes their threads, newest first, and
// sends what is unread in pieces that fit the model's context (piece.go, prompt.go), within the day's tokens (ledger.go).
// Nothing that the model says is trusted: a proposal is kept only if its quote stands in a message and bears it out
// (proposal.go). The memories of a piece are committed with the marks that say it was read (save.go).
package extract

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/llm"
	"github.com/skein/skein/internal/store"
)

// An Extractor is safe for concurrent use.
type Extractor struct {
	settings Settings
	client   llm.Client
	system   store.Collection
	now      func() time.Time
	// room is the tokens of a document. It falls if the server's context turns out to be smaller than the config says.
	room atomic.Int64
}

// New returns an extractor that keeps its ledger in a store's system collection. It does not call the server.
func New(s Settings, system store.Collection) (*Extractor, error) {
	client, err := s.Client()
	if err != nil {
		return nil, fmt.Errorf("[extraction]: %w", err)
	}
	e := &Extractor{settings: s.WithDefaults(), client: client, system: system, now: time.Now}
	e.room.Store(int64(e.settings.room()))
	return e, nil
}

// Options say how much a run does.
type Options struct {
	// Limit is the most threads to send, or 0 for all.
	Limit int
	// Proposals asks for each proposal in the report.
	Proposals bool
	// OnThread, if set, is told how many threads have been sent.
	OnThread func(threads int)
}

// A Stop says why a run left threads unread.
type Stop string

// The reasons to stop.
const (
	AtLimit  Stop = "limit"
	AtBudget Stop = "budget"
)

// A Report says what a run did.
type Report struct {
	// Run is the id by which `skein rollback` takes the run back.
	Run     string `json:"run"`
	Threads int    `json:"threads"`
	Tally
	// Merged counts the memories that consolidation has merged into others.
	Merged    int        `json:"merged"`
	Stopped   Stop       `json:"stopped,omitempty"`
	Proposals []Proposal `json:"proposals,omitempty"`
}

// Run reads a collection's unread threads, newest first. The caller holds [Settings.Lease].
// The report is valid with an error too. After one, the next run goes on where this one stopped.
func (e *Extractor) Run(ctx context.Context, c store.Collection, o Options) (Report, error) {
	if err := e.settings.CheckCovers(c.Name()); err != nil {
		return Report{}, err
	}
	r := &run{Extractor: e, collection: c, options: o, report: Report{Run: uuid.NewString(), Tally: newTally()}}
	err := r.drainQueue(ctx)
	if errors.Is(err, errBudgetSpent) {
		r.report.Stopped = AtBudget
		err = nil
	}
	return r.report, err
}

// Probe checks that the server takes a request like those of a run. It sends no message.
func (s Settings) Probe(ctx context.Context) error {
	client, err := s.Client()
	if err != nil {
		return err
	}
	prompt := s.WithDefaults().promptFor(document{Messages: []entry{{N: 1, Text: "Thanks, see you soon."}}})
	_, err = client.Ask(ctx, prompt, &answer{})
	if _, ok := errors.AsType[*llm.AnswerError](err); ok {
		return fmt.Errorf("for a greeting, %w; %s", err, modelAdvice)
	}
	return err
}
