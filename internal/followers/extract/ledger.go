package extract

import (
	"context"
	"errors"
	"time"

	"github.com/skein/skein/internal/base/llm"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

const ledgerKey = "all"

// A Tally counts work.
type Tally struct {
	Requests int       `json:"requests"`
	Tokens   llm.Usage `json:"tokens"`
	Kept     int       `json:"kept"`
	// Dropped counts proposals, and Failed the requests that set their messages aside.
	Dropped map[DropCause]int `json:"dropped"`
	Failed  map[llm.Cause]int `json:"failed"`
}

func newTally() Tally { return Tally{Dropped: map[DropCause]int{}, Failed: map[llm.Cause]int{}} }

func (t *Tally) add(more Tally) {
	t.Requests += more.Requests
	t.Tokens.Add(more.Tokens)
	t.Kept += more.Kept
	for cause, n := range more.Dropped {
		t.Dropped[cause] += n
	}
	for cause, n := range more.Failed {
		t.Failed[cause] += n
	}
}

// A Ledger is what all processes on a store have spent. It is the [model.ExtractionLedgerRecord].
//
// A request is charged at its highest cost before it is sent, and corrected afterwards.
// So a process that is killed in between leaves too much charged, and never too little.
type Ledger struct {
	// Day is a date in UTC, and Spent its tokens.
	Day   string `json:"day"`
	Spent int    `json:"spent"`
	// Total counts from the store's first request.
	Total Tally `json:"total"`
	// Failing says that the server failed at the latest request.
	Failing bool `json:"failing,omitempty"`
}

// ReadLedger returns the ledger for the day of now.
func ReadLedger(ctx context.Context, system store.Reader, now time.Time) (Ledger, error) {
	l, err := store.Get[*Ledger](ctx, system, model.ExtractionLedgerRecord, ledgerKey)
	if err != nil {
		return Ledger{}, err
	}
	if l == nil {
		l = &Ledger{Total: newTally()}
	}
	// A process whose clock is behind must not start yesterday again.
	if today := now.UTC().Format(time.DateOnly); l.Day < today {
		l.Day = today
		l.Spent = 0
	}
	return *l, nil
}

func (e *Extractor) editLedger(ctx context.Context, edit func(*Ledger) error) error {
	return e.system.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		l, err := ReadLedger(ctx, r, e.now())
		if err != nil {
			return nil, err
		}
		if err := edit(&l); err != nil {
			return nil, err
		}
		return &model.Changeset{Records: []model.Record{model.JSONRecord(model.ExtractionLedgerRecord, ledgerKey, l)}}, nil
	})
}

var errBudgetSpent = errors.New("the day's tokens are spent")

// A charge is tokens that are taken from one day's budget.
type charge struct {
	day    string
	tokens int
}

// reserve charges some tokens, or returns errBudgetSpent.
func (e *Extractor) reserve(ctx context.Context, tokens int) (charge, error) {
	reserved := charge{tokens: tokens}
	err := e.editLedger(ctx, func(l *Ledger) error {
		if l.Spent+tokens > e.settings.DailyTokens {
			return errBudgetSpent
		}
		l.Spent += tokens
		reserved.day = l.Day
		return nil
	})
	return reserved, err
}

// settle replaces a reservation with the work that was done.
func (e *Extractor) settle(ctx context.Context, reserved charge, done Tally, serverFailed bool) error {
	return e.editLedger(ctx, func(l *Ledger) error {
		if l.Day == reserved.day {
			l.Spent += done.Tokens.Total() - reserved.tokens
		}
		l.Total.add(done)
		l.Failing = serverFailed
		return nil
	})
}
