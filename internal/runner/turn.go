package runner

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/sink"
)

// A result is how a turn ended.
type result struct {
	part    *part
	summary sink.Summary
	turn    connectors.Turn
	// listed is the root's list of the other parts.
	listed []connectors.Stream
	// advanced says that the turn committed a batch unlike any of the part's since
	// its last success, if only a page of a listing.
	advanced bool
	err      error
}

func (r *Runner) startTurns(ctx context.Context, now time.Time) {
	if now.Before(r.quietUntil) {
		return
	}
	ready := slices.DeleteFunc(slices.Clone(r.parts), func(p *part) bool { return !p.ready(now) })
	slices.SortStableFunc(ready, func(a, b *part) int { return a.queued.Compare(b.queued) })
	for _, p := range ready[:min(len(ready), turnsAtOnce-r.turns)] {
		if r.run == nil {
			r.begin(now)
		}
		p.due, p.running = false, true
		r.turns++
		go func(stream connectors.Stream, run string) { r.results <- r.take(ctx, p, stream, run) }(p.Stream, r.run.ID)
	}
}

// take runs one turn. It is the only method that runs beside the loop.
func (r *Runner) take(ctx context.Context, p *part, stream connectors.Stream, run string) result {
	out := result{part: p}
	work := func(ctx context.Context, cursor connectors.CursorFunc, emit connectors.EmitFunc) (err error) {
		divided, isDivided := r.Connector.(connectors.Divided)
		if r.pass != nil && r.pass.FromStart && (stream.Name != "" || !isDivided) {
			cursor, emit = p.fromStart(cursor, emit)
		}
		emit = r.observe(emit, &out)
		switch {
		case !isDivided:
			err = r.Connector.Sync(ctx, cursor, emit)
		case stream.Name == "":
			out.listed, err = divided.Parts(ctx, cursor, emit)
		default:
			out.turn, err = divided.SyncPart(ctx, stream, cursor, emit)
		}
		return err
	}
	out.summary, out.err = sink.Sync(ctx, r.Store, sink.Source{Name: r.Name, Collection: r.Collection, Run: run, Connector: connectors.Func(work)})
	return out
}

// fromStart hides each stream's cursor until this pass has replaced it.
func (p *part) fromStart(cursor connectors.CursorFunc, emit connectors.EmitFunc) (connectors.CursorFunc, connectors.EmitFunc) {
	return func(ctx context.Context, s connectors.Stream) (string, error) {
			saved, err := cursor(ctx, s)
			if _, replaced := p.restarted.Load(s); !replaced && !strings.HasPrefix(s.Name, "*") {
				saved = ""
			}
			return saved, err
		}, func(ctx context.Context, b connectors.Batch) error {
			err := emit(ctx, b)
			if err == nil {
				p.restarted.Store(b.Stream, true)
			}
			return err
		}
}

func (r *Runner) observe(emit connectors.EmitFunc, out *result) connectors.EmitFunc {
	return func(ctx context.Context, b connectors.Batch) error {
		err := emit(ctx, b)
		if mark := progressMark(&b); err == nil && !out.part.marks[mark] {
			out.part.marks[mark], out.advanced = true, true
		}
		if err == nil && len(b.Messages) > 0 && r.Committed != nil {
			b.Stream.Collection = cmp.Or(b.Stream.Collection, r.Collection)
			r.Committed(&b)
		}
		return err
	}
}

// progressMark tells batches apart by their first items. Cursors would not do,
// since they may hold the time of an attempt.
func progressMark(b *connectors.Batch) (mark string) {
	if len(b.Messages) > 0 {
		mark = b.Messages[0].ID
	}
	if len(b.Changed) > 0 {
		mark += " " + b.Changed[0].ProviderID
	}
	return mark
}

// count ends a turn, and adds what it committed to the run.
func (r *Runner) count(res result) {
	r.turns--
	res.part.running = false
	r.run.Summary = r.run.Plus(res.summary)
}

// settle decides what follows from a turn.
func (r *Runner) settle(res result) {
	p, now := res.part, time.Now()
	if res.err == nil && p.Name == "" {
		if err := r.adopt(res.listed); err != nil {
			r.run.Error = err.Error() // The command is at fault, not the source.
		}
	}
	// Under a tight rate limit every turn fails, and yet the work gets done.
	if res.err == nil || res.advanced {
		p.retry, p.failures = Retry{}, 0
	}
	if res.err != nil {
		r.fail(p, res.err, now)
		return
	}
	clear(p.marks)
	p.state.LastSuccess, p.state.Error, p.state.Permanent, p.state.Note = stamp(now), "", false, res.turn.Paused
	if res.turn.More {
		p.state.Note = "catching up"
		r.request(p, "")
	}
}

func (r *Runner) fail(p *part, err error, now time.Time) {
	wait := p.retry.After(err)
	p.failures++
	p.notBefore = now.Add(wait)
	p.state.Error, p.state.Permanent = err.Error(), connectors.IsPermanent(err)
	// An upstream limits an account, not one of its parts.
	if until := now.Add(connectors.RetryDelay(err)); until.After(r.quietUntil) {
		r.quietUntil = until
	}
	switch {
	case r.pass == nil:
		r.request(p, "")
	case connectors.RetryDelay(err) > maxWaitOnce:
		r.quietUntil = time.Time{}
		for _, p := range r.parts {
			p.due = false
		}
		return
	case p.state.Permanent || p.failures >= maxFailuresOnce:
		p.due = false
		return
	default:
		r.request(p, "")
	}
	r.Log.Warn("sync failed", "part", p.Name, "error", err, "retry_in", wait.Round(100*time.Millisecond))
}
