package daemon

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/journal"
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
	if h.stuck[job] = err; err == nil {
		delete(h.stuck, job)
	}
}

func (h *health) now() journal.Part {
	h.mu.Lock()
	defer h.mu.Unlock()
	state := h.state
	if len(h.stuck) > 0 && state.Error == "" {
		state.Error = fmt.Sprintf("items still to fetch: %d; %v", len(h.stuck), h.stuck[slices.Min(slices.Collect(maps.Keys(h.stuck)))])
	}
	return state
}

// report keeps the webhooks' row of the journal current until ctx ends.
func (in *intake) report(ctx context.Context) {
	var saved journal.Part
	parts, _ := journal.Parts(ctx, in.system, in.source.Name) // Without them, only the last success is forgotten.
	if i := slices.IndexFunc(parts, func(p journal.Part) bool { return p.Webhooks }); i >= 0 {
		saved = parts[i]
	}
	for ticks := time.Tick(journal.Heartbeat); ctx.Err() == nil; {
		state := in.health.now()
		state.Source, state.Webhooks, state.LastSuccess = in.source.Name, true, cmp.Or(state.LastSuccess, saved.LastSuccess)
		state.Collection = in.source.Collection
		if state != saved && journal.Save(ctx, in.system, journal.Entry{Parts: []journal.Part{state}}) == nil {
			saved = state
		}
		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
}
