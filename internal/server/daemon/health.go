package daemon

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/sources/journal"
)

// health is how a source's webhooks are doing. It is safe for concurrent use.
type health struct {
	mu    sync.Mutex
	state journal.Part
	// stuck holds the last error of each job that is failing.
	stuck map[string]error
}

func (h *health) setBroken(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.state.Error = err.Error()
	h.state.Permanent = true
}

func (h *health) recordEvent(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err == nil {
		h.state.LastSuccess = time.Now().UTC().Truncate(time.Second)
		h.state.Error = ""
	} else if !connectors.IsPermanent(err) { // A permanent error is the sender's fault, not the source's.
		h.state.Error = err.Error()
	}
}

func (h *health) recordFetch(job string, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stuck == nil {
		h.stuck = map[string]error{}
	}
	h.stuck[job] = err
	if err == nil {
		delete(h.stuck, job)
	}
}

// current returns the state, and whether it has a fault that a successful event would not clear.
func (h *health) current() (state journal.Part, lasting bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	state = h.state
	if len(h.stuck) > 0 && state.Error == "" {
		first := slices.Min(slices.Collect(maps.Keys(h.stuck)))
		state.Error = fmt.Sprintf("items still to fetch: %d; %v", len(h.stuck), h.stuck[first])
	}
	return state, state.Permanent || len(h.stuck) > 0
}

// report keeps the webhooks' row of the journal current until ctx ends. All daemons write
// that row, so this one writes it again if another has overwritten a lasting fault with
// a success, or has marked the row as removed because its own config lacks the source.
func (in *intake) report(ctx context.Context) {
	var saved journal.Part
	for ticks := time.Tick(journal.Heartbeat); ctx.Err() == nil; {
		state, lasting := in.health.current()
		state.Source = in.source.Name
		state.Webhooks = true
		state.Collection = in.source.Collection
		state.Config = in.source.Config
		if state != saved || !in.journalShows(ctx, state.Error, lasting) {
			// After an error, the next tick tries again.
			if err := journal.Save(ctx, in.system, journal.Entry{Parts: []journal.Part{state}}); err == nil {
				saved = state
			}
		}
		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
}

// journalShows reports whether the journal has the webhooks' row, with the fault if that is lasting.
func (in *intake) journalShows(ctx context.Context, fault string, lasting bool) bool {
	parts, _ := journal.Parts(ctx, in.system, in.source.Name) // At worst the row is written again.
	return slices.ContainsFunc(parts, func(p journal.Part) bool {
		return p.Webhooks && !p.Removed && (!lasting || p.Error == fault)
	})
}
