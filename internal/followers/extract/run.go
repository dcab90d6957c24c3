package extract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/skein/skein/internal/base/llm"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

const (
	// maxFailures is how many unusable answers in a row show that the fault is not in the mail.
	maxFailures = 10
	modelAdvice = "check that the server enforces JSON schemas, raise answer_tokens, or choose another model"
	// settleTimeout bounds the steps that must follow a request even after an interrupt.
	settleTimeout = 5 * time.Second
)

var errSmallContext = errors.New("even a short prompt does not fit the model server's context; start the server with a larger one")

// A run is one pass over one collection, and one run in its audit log.
type run struct {
	*Extractor
	collection store.Collection
	options    Options
	report     Report
	// failures counts the unusable answers since the last good one.
	failures int
}

// drainQueue follows the feed before each thread, so that live mail goes ahead of a backlog.
func (r *run) drainQueue(ctx context.Context) error {
	for {
		if err := follower(r.collection).CatchUp(ctx, r.collection); err != nil {
			return err
		}
		next, err := nextTicket(ctx, r.collection)
		if err != nil || next == nil {
			return err
		}
		if r.options.Limit > 0 && r.report.Threads >= r.options.Limit {
			r.report.Stopped = AtLimit
			return nil
		}
		if err := r.readTicket(ctx, next); err != nil {
			return err
		}
	}
}

// readTicket reads the thread that a ticket names, and takes it off the queue.
func (r *run) readTicket(ctx context.Context, next *ticket) error {
	messages, err := r.collection.Messages(ctx, store.Selection{IDs: []model.ID{next.message}})
	if err != nil {
		return err
	}
	if len(messages) == 0 { // It is held or gone. A release queues it again.
		return dequeue(ctx, r.collection, next, nil)
	}
	t, err := r.readThread(ctx, messages[0].Thread, next.isRetry())
	if err != nil {
		return err
	}
	if model.ByID(t.members)[next.message] == nil { // It has just moved to another thread.
		return nil
	}
	return dequeue(ctx, r.collection, next, t.members)
}

// readThread sends a thread's unread text, and returns the thread as it last read it.
func (r *run) readThread(ctx context.Context, id model.ID, oneByOne bool) (*thread, error) {
	maxMessages := math.MaxInt
	if oneByOne {
		maxMessages = 1
	}
	requestsBefore := r.report.Requests
	defer func() {
		if r.report.Requests > requestsBefore {
			r.countThread()
		}
	}()
	for {
		threads, err := loadThreads(ctx, r.collection, id)
		if err != nil {
			return nil, err
		}
		err = r.readPieces(ctx, threads[id], maxMessages)
		if !errors.Is(err, errStale) {
			return threads[id], err
		}
	}
}

func (r *run) countThread() {
	r.report.Threads++
	if r.options.OnThread != nil {
		r.options.OnThread(r.report.Threads)
	}
}

func (r *run) readPieces(ctx context.Context, t *thread, maxMessages int) error {
	for {
		room := int(r.room.Load())
		p := t.nextPiece(room, maxMessages)
		if len(p.parts) == 0 {
			return nil
		}
		if err := r.readPiece(ctx, p, room); err != nil {
			return err
		}
		if r.failures == maxFailures {
			return fmt.Errorf("%d answers in a row were of no use, and their threads are set aside; %s", maxFailures, modelAdvice)
		}
	}
}

// readPiece makes one request, and stores its outcome.
func (r *run) readPiece(ctx context.Context, p piece, room int) error {
	known, err := r.knownSlots(ctx, p)
	if err != nil {
		return err
	}
	// The earlier pieces may have taken minutes, and what has been held or forgotten since must not be sent.
	past, err := p.check(ctx, r.collection)
	if err != nil {
		return err
	}
	d := p.document(known, room)
	p.known = d.Known
	prompt := r.settings.promptFor(d)
	reserved, err := r.reserve(ctx, prompt.Estimate().Total())
	if err != nil {
		return err
	}

	var reply answer
	done := newTally()
	done.Tokens, err = r.client.Ask(ctx, prompt, &reply)
	unusable, isUnusable := errors.AsType[*llm.AnswerError](err)
	serverFailed := err != nil && !isUnusable && ctx.Err() == nil
	switch {
	case err == nil:
		done.Requests++
		err = r.keep(ctx, p, reply.Items, &done)
	case isUnusable && unusable.Cause == llm.TooLong:
		done.Requests++
		err = r.shrink(room, tokensOf(d))
	case isUnusable && unusable.Cause == llm.Unanswered && !p.isWarned(past):
		done.Requests++
		err = p.warn(ctx, r.collection)
	case isUnusable:
		done.Requests++
		done.Failed[unusable.Cause]++
		r.failures++
		err = p.setAside(ctx, r.collection, unusable.Cause)
	}
	r.report.add(done)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTimeout)
	defer cancel()
	return cmp.Or(r.settle(ctx, reserved, done, serverFailed), err)
}

// shrink makes later pieces smaller than one that did not fit.
func (r *run) shrink(room, tooMany int) error {
	if room <= minRoom {
		return errSmallContext
	}
	r.room.Store(int64(max(min(room, tooMany)*2/3, minRoom)))
	return nil
}

// keep judges an answer's items, stores those that pass, and counts all.
func (r *run) keep(ctx context.Context, p piece, items []item, done *Tally) error {
	inUse, err := r.slotsInUse(ctx, p, items)
	if err != nil {
		return err
	}
	p.inUse = inUse
	proposals := p.judge(items)
	if err := r.save(ctx, p, proposals); err != nil {
		return err
	}
	p.advance()
	r.failures = 0
	var written []model.ID
	for _, proposal := range proposals {
		if proposal.Dropped != "" {
			done.Dropped[proposal.Dropped]++
			continue
		}
		done.Kept++
		written = append(written, proposal.Memory)
	}
	if r.options.Proposals {
		r.report.Proposals = append(r.report.Proposals, proposals...)
	}
	return r.consolidate(ctx, written)
}
