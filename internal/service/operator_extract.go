package service

import (
	"cmp"
	"context"
	"time"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/followers/extract"
	"github.com/skein/skein/internal/store/lease"
)

// A DropCause says why a proposal was not kept.
type DropCause = extract.DropCause

// SetAside is a thread for which the model gave no usable answer.
type SetAside = extract.SetAside

// AtBudget says that a run has stopped because the day's tokens are spent.
const AtBudget = extract.AtBudget

var errExtractionOff = usererr.New(usererr.Invalid,
	"extraction is off, since it sends messages to a language model; add [extraction] to the config, as docs/extraction.md shows")

// An ExtractRequest says what [Operator.Extract] reads.
type ExtractRequest struct {
	extract.Options
	// Retry first tries again what was set aside.
	Retry bool
	// Again names a run whose messages are to be read once more.
	Again string
}

// Extracted is the outcome of a run, with all of the collection's threads that are now set aside.
type Extracted struct {
	extract.Report
	SetAside []extract.SetAside `json:"set_aside"`
}

// Extract has the language model draw memories from the operator's collection. A daemon
// that does the same work waits meanwhile. The report is valid with an error too.
func (o *Operator) Extract(ctx context.Context, request ExtractRequest) (Extracted, error) {
	settings := o.config.Extraction
	if !settings.IsOn() {
		return Extracted{}, errExtractionOff
	}
	if err := settings.CheckCovers(o.Collection()); err != nil {
		return Extracted{}, err
	}
	extractor, err := extract.New(settings, o.handle().System())
	if err != nil {
		return Extracted{}, err
	}
	member := lease.Join(ctx, o.handle().System(), lease.Options{Length: o.config.Lease, Log: o.log})
	defer member.Leave()
	var done Extracted
	err = member.Once(ctx, settings.Lease(), func(*lease.Lease) (err error) {
		if err := o.requeue(ctx, request); err != nil {
			return err
		}
		done.Report, err = extractor.Run(ctx, o.collection, request.Options)
		return err
	})
	var listErr error
	done.SetAside, listErr = extract.ListSetAside(context.WithoutCancel(ctx), o.collection)
	return done, cmp.Or(err, listErr)
}

func (o *Operator) requeue(ctx context.Context, request ExtractRequest) error {
	if request.Again != "" {
		messages, err := extract.Again(ctx, o.collection, request.Again)
		if err != nil {
			return err
		}
		if messages == 0 {
			return usererr.Errorf(usererr.NotFound,
				"no message here was last read by the run %q; `skein audit --writes` lists the runs", request.Again)
		}
	}
	if request.Retry {
		return extract.Retry(ctx, o.collection)
	}
	return nil
}

// An ExtractionEstimate is what [Operator.Extract] has yet to do.
type ExtractionEstimate struct {
	extract.Estimate
	// Enabled says whether the config lets the collection be sent.
	Enabled     bool               `json:"enabled"`
	DailyTokens int                `json:"daily_tokens"`
	SpentToday  int                `json:"spent_today"`
	SetAside    []extract.SetAside `json:"set_aside"`
}

// EstimateExtraction sizes up the newest unread threads, or all if limit is 0.
// It calls no server, and works while extraction is off.
func (o *Operator) EstimateExtraction(ctx context.Context, limit int) (ExtractionEstimate, error) {
	settings := o.config.Extraction.WithDefaults()
	estimate, err := settings.Estimate(ctx, o.collection, limit)
	if err != nil {
		return ExtractionEstimate{}, err
	}
	ledger, err := extract.ReadLedger(ctx, o.handle().System(), time.Now())
	if err != nil {
		return ExtractionEstimate{}, err
	}
	aside, err := extract.ListSetAside(ctx, o.collection)
	if err != nil {
		return ExtractionEstimate{}, err
	}
	return ExtractionEstimate{
		Estimate: estimate, Enabled: settings.Covers(o.Collection()),
		DailyTokens: settings.DailyTokens, SpentToday: ledger.Spent, SetAside: aside,
	}, nil
}
