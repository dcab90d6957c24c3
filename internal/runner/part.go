package runner

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/journal"
)

// permanentPause keeps a wrong password from locking the account, and still lets
// the daemon notice the fix.
const permanentPause = 30 * time.Minute

// A Retry spaces out the attempts at something that fails.
type Retry struct{ delays *backoff.ExponentialBackOff }

// After returns how long to wait after err: a jittered, doubling delay, or longer
// if the upstream has asked for that or the error is permanent.
func (r *Retry) After(err error) time.Duration {
	if connectors.IsPermanent(err) {
		return permanentPause
	}
	if r.delays == nil {
		r.delays = backoff.NewExponentialBackOff(backoff.WithInitialInterval(500*time.Millisecond), backoff.WithMultiplier(2),
			backoff.WithMaxInterval(10*time.Minute), backoff.WithMaxElapsedTime(0))
	}
	return max(r.delays.NextBackOff(), connectors.RetryDelay(err))
}

// A part is a unit of scheduling.
type part struct {
	connectors.Stream
	// listed is false for a part that is known only from the journal, which gets no turn.
	listed, due, running bool
	// queued orders the parts that are due. News takes the zero time, and goes first.
	queued    time.Time
	notBefore time.Time
	retry     Retry
	// failures counts the failed turns since the last progress.
	failures int
	// marks are those of the batches since the last success. Only a turn under way adds to them.
	marks map[string]bool
	// restarted holds the streams whose cursors a pass from the start has replaced.
	restarted sync.Map

	state, saved journal.Part
}

func (r *Runner) newPart(name string) *part {
	return &part{Stream: connectors.Stream{Name: name}, marks: map[string]bool{}, state: journal.Part{Source: r.Name, Name: name}}
}

func (p *part) ready(now time.Time) bool { return p.due && !p.running && !now.Before(p.notBefore) }

// request asks for a turn, at the back of the queue.
func (r *Runner) request(p *part, trigger string) {
	if !p.due {
		p.due, p.queued = true, time.Now()
	}
	if r.run == nil {
		r.trigger = cmp.Or(r.trigger, trigger)
	}
}

// hear puts the parts with news at the front of the queue.
func (r *Runner) hear(news []string) {
	for _, name := range news {
		p := r.parts[max(0, r.indexOf(name))] // An unknown part calls for a new listing.
		r.request(p, "news")
		p.queued = time.Time{}
		if p.state.Permanent && name != "" {
			p.notBefore = time.Time{} // The news may be the fix, such as a path that now exists.
		}
	}
}

func (r *Runner) indexOf(name string) int {
	return slices.IndexFunc(r.parts, func(p *part) bool { return p.listed && p.Name == name })
}

// adopt makes the parts those of a listing, and asks for a turn for each.
func (r *Runner) adopt(listed []connectors.Stream) error {
	known := map[string]*part{}
	for _, p := range r.parts[1:] {
		known[p.Name] = p
	}
	r.parts = r.parts[:1]
	for _, s := range listed {
		p := known[s.Name]
		if delete(known, s.Name); p == nil {
			p = r.newPart(s.Name)
		}
		p.Stream, p.listed, p.state.Collection = s, true, cmp.Or(s.Collection, r.Collection)
		r.parts = append(r.parts, p)
		r.gone = slices.DeleteFunc(r.gone, func(g journal.Part) bool { return g.Name == s.Name })
	}
	for _, p := range known {
		r.gone = append(r.gone, p.state)
		r.deletions.formerCollections = append(r.deletions.formerCollections, p.state.Collection)
	}
	if r.pass != nil {
		for _, name := range r.pass.Only {
			if !slices.ContainsFunc(listed, func(s connectors.Stream) bool { return s.Name == name }) {
				return errNoSuchPart(name, listed)
			}
		}
	}
	for _, p := range r.chosen()[1:] {
		r.request(p, "")
	}
	return nil
}

// chosen returns the root and the parts that this runner is to sync.
func (r *Runner) chosen() []*part {
	if r.pass == nil || len(r.pass.Only) == 0 {
		return r.parts
	}
	return slices.DeleteFunc(slices.Clone(r.parts), func(p *part) bool { return p.Name != "" && !slices.Contains(r.pass.Only, p.Name) })
}
