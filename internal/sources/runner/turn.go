package runner

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/sources/journal"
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

func (s *scheduler) startTurns(ctx context.Context, now time.Time) {
	if now.Before(s.quietUntil) {
		return
	}
	ready := slices.DeleteFunc(slices.Clone(s.parts), func(p *part) bool { return !p.ready(now) })
	slices.SortStableFunc(ready, func(a, b *part) int { return a.queued.Compare(b.queued) })
	for _, p := range ready[:min(len(ready), turnsAtOnce-s.turns)] {
		if s.run == nil {
			s.begin(now)
		}
		p.due = false
		p.running = true
		p.lastRun = s.run.ID
		s.turns++
		go func(stream connectors.Stream, run string) { s.results <- s.take(ctx, p, stream, run) }(p.Stream, s.run.ID)
	}
}

// take runs one turn. It is the only method that runs beside the loop.
func (s *scheduler) take(ctx context.Context, p *part, stream connectors.Stream, run string) result {
	out := result{part: p}
	work := func(ctx context.Context, cursor connectors.CursorFunc, emit connectors.EmitFunc) (err error) {
		divided, isDivided := s.Connector.(connectors.Divided)
		if s.pass != nil && s.pass.FromStart && (stream.Name != "" || !isDivided) {
			cursor, emit = p.fromStart(cursor, emit)
		}
		emit = s.observe(emit, &out)
		switch {
		case !isDivided:
			err = s.Connector.Sync(ctx, cursor, emit)
		case stream.Name == "":
			out.listed, err = divided.Parts(ctx, cursor, emit)
		default:
			out.turn, err = divided.SyncPart(ctx, stream, cursor, emit)
		}
		return err
	}
	out.summary, out.err = sink.Sync(ctx, s.Store, sink.Source{Name: s.Name, Collection: s.Collection, Run: run, Connector: connectors.Func(work)})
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

func (s *scheduler) observe(emit connectors.EmitFunc, out *result) connectors.EmitFunc {
	return func(ctx context.Context, b connectors.Batch) error {
		err := emit(ctx, b)
		if mark := progressMark(&b); err == nil && !out.part.marks[mark] {
			out.part.marks[mark], out.advanced = true, true
		}
		if err == nil && len(b.Messages) > 0 && s.Committed != nil {
			b.Stream.Collection = cmp.Or(b.Stream.Collection, s.Collection)
			s.Committed(&b)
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
func (s *scheduler) count(res result) {
	s.turns--
	res.part.running = false
	s.run.Summary = journal.Summary(sink.Summary(s.run.Summary).Plus(res.summary))
}

// settle decides what follows from a turn.
func (s *scheduler) settle(res result) {
	p := res.part
	now := time.Now()
	if res.err == nil && p.Name == "" {
		if err := s.adopt(res.listed); err != nil {
			s.run.Error = err.Error() // The command is at fault, not the source.
		}
	}
	// Under a tight rate limit every turn fails, and yet the work gets done.
	if res.err == nil || res.advanced {
		p.retry = Retry{}
		p.failures = 0
		p.hurried = 0
	}
	if res.err != nil {
		s.fail(p, res.err, now)
		return
	}
	clear(p.marks)
	p.state.LastSuccess, p.state.Error, p.state.Permanent, p.state.Note = stamp(now), "", false, res.turn.Paused
	if res.turn.More {
		p.state.Note = "catching up"
		s.request(p, "")
	}
}

func (s *scheduler) fail(p *part, err error, now time.Time) {
	wait := p.retry.After(err)
	p.failures++
	p.notBefore = now.Add(wait)
	p.state.Error, p.state.Permanent = err.Error(), connectors.IsPermanent(err)
	// An upstream limits an account, not one of its parts.
	if until := now.Add(connectors.RetryDelay(err)); until.After(s.quietUntil) {
		s.quietUntil = until
	}
	switch {
	case s.pass == nil:
		s.request(p, "")
	case connectors.RetryDelay(err) > maxWaitOnce:
		s.quietUntil = time.Time{}
		for _, p := range s.parts {
			p.due = false
		}
		return
	case p.state.Permanent || p.failures >= maxFailuresOnce:
		p.due = false
		return
	default:
		s.request(p, "")
	}
	s.Log.Warn("sync failed", "part", p.Name, "error", err, "retry_in", wait.Round(100*time.Millisecond))
}
