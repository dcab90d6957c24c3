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

func (h *health) broken(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.state.Error, h.state.Permanent = err.Error(), true
}

func (h *health) event(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err == nil {
		h.state.LastSuccess, h.state.Error = time.Now().UTC().Truncate(time.Second), ""
	} else if !connectors.IsPermanent(err) { // That one is the sender's fault.
		h.state.Error = err.Error()
	}
}

func (h *health) fetch(job string, err error) {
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

// now also reports whether the state has a fault that no successful event would mend.
func (h *health) now() (state journal.Part, lasting bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	state = h.state
	if len(h.stuck) > 0 && state.Error == "" {
		state.Error = fmt.Sprintf("items still to fetch: %d; %v", len(h.stuck), h.stuck[slices.Min(slices.Collect(maps.Keys(h.stuck)))])
	}
	return state, state.Permanent || len(h.stuck) > 0
}

// report keeps the webhooks' row of the journal current until ctx ends. All daemons write
// that row, so a lasting fault is put back when another's success has covered it. So is
// the row itself, when a daemon with another config has marked it as removed.
func (in *intake) report(ctx context.Context) {
	var saved journal.Part
	for ticks := time.Tick(journal.Heartbeat); ctx.Err() == nil; {
		state, lasting := in.health.now()
		state.Source = in.source.Name
		state.Webhooks = true
		state.Collection = in.source.Collection
		state.Config = in.source.Config
		if (state != saved || !in.shows(ctx, state.Error, lasting)) && journal.Save(ctx, in.system, journal.Entry{Parts: []journal.Part{state}}) == nil {
			saved = state
		}
		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
}

// shows reports whether the journal has the webhooks' row, with the fault if that is lasting.
func (in *intake) shows(ctx context.Context, fault string, lasting bool) bool {
	parts, _ := journal.Parts(ctx, in.system, in.source.Name) // At worst the row is written again.
	return slices.ContainsFunc(parts, func(p journal.Part) bool { return p.Webhooks && !p.Removed && (!lasting || p.Error == fault) })
}
