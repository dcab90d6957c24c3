package lease

import (
	"context"
	"maps"
	"slices"
	"time"
)

const (
	// renewalsPerLease leaves a renewal three quarters of a lease's length in which to get through.
	renewalsPerLease = 4
	// loneRenewal is how often a member renews while it is alone. Nobody could take its
	// leases then, so renewing only shows users that the process is alive.
	loneRenewal = time.Minute
	beatTimeout = time.Minute
)

// A heartbeat is what a member's background goroutine remembers from one beat to the next.
type heartbeat struct {
	*Member
	// renewalInterval is the time between two renewals while there are other members.
	renewalInterval time.Duration
	// lastRenewal and lastBeat are by this process's clock.
	lastRenewal, lastBeat time.Time
	// silences are by the members' ids.
	silences map[string]silence
}

// A silence is how long a member's count of renewals has stood at one value.
type silence struct {
	renewals int
	lasted   time.Duration
}

// runHeartbeat beats about once a second until ctx ends.
func (m *Member) runHeartbeat(ctx context.Context) {
	h := heartbeat{Member: m, renewalInterval: m.Length() / renewalsPerLease}
	// If no beat succeeds for nearly a lease's length, all work stops, before another process can begin it.
	expiry := time.AfterFunc(m.Length(), m.stopAllWork)
	defer expiry.Stop()
	ticks := time.Tick(min(time.Second, h.renewalInterval/2))
	wasFailing := false
	for {
		at, err := h.beat(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			expiry.Reset(time.Until(at.Add(m.Length() - h.renewalInterval)))
		case m.self.Address == "": // A user is waiting for a command, and should hear of the error.
			m.failWaiting(err)
		case !wasFailing:
			m.log.Warn("cannot renew the leases", "error", err)
		}
		wasFailing = err != nil
		select {
		case <-ctx.Done():
		case <-ticks:
		case <-m.beatNow.Added():
		}
	}
}

// beat updates the roster, and starts or stops work as that then says.
// It returns a time at which the member was still on the roster.
func (h *heartbeat) beat(ctx context.Context) (at time.Time, _ error) {
	ctx, cancel := context.WithTimeout(ctx, beatTimeout)
	defer cancel()
	outgoing := h.takeUnsent()

	var (
		expelled []string
		renewed  bool
		incoming map[*Lease][]string
	)
	r, err := updateRoster(ctx, h.system, func(r *roster) {
		h.mu.Lock()
		defer h.mu.Unlock()
		at = time.Now()
		expelled = h.expelDead(r)
		renewed = h.renew(r, at)
		r.assignLeases()
		h.handOver(r)
		incoming = h.exchangeSignals(r, outgoing)
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	if err != nil {
		for name, signals := range outgoing {
			h.unsent[name] = withSignals(h.unsent[name], signals...)
		}
		return at, err
	}
	if renewed {
		h.lastRenewal = at
	}
	for l, signals := range incoming {
		for _, signal := range signals {
			l.Signals.Add(signal)
		}
	}
	for _, id := range expelled {
		h.departed.Add(id)
	}
	h.measureSilences(r)
	h.applyRoster(r)
	return at, nil
}

// measureSilences adds the time since the last beat to the silence of each member that has not renewed.
// It adds at most one renewal interval: if this process was paused or the store was down, the others are not to blame.
func (h *heartbeat) measureSilences(r *roster) {
	step := min(time.Since(h.lastBeat), h.renewalInterval)
	silences := map[string]silence{}
	for id, e := range r.Members {
		s := silence{renewals: e.Renewals}
		if before, known := h.silences[id]; known && before.renewals == e.Renewals {
			s.lasted = before.lasted + step
		}
		silences[id] = s
	}
	h.lastBeat = time.Now()
	h.silences = silences
}

// expelDead removes the members that have been silent for their lease's length, and returns their ids. The first
// beat also removes those that have ended on this machine, so that a restarted daemon does not wait for its former self.
func (h *heartbeat) expelDead(r *roster) (ids []string) {
	isFirstBeat := h.roster == nil
	for id, e := range r.Members {
		if id == h.id {
			continue
		}
		s := h.silences[id]
		timedOut := s.renewals == e.Renewals && s.lasted >= e.Length
		if timedOut || isFirstBeat && h.self.seesEnded(e.Process) {
			delete(r.Members, id)
			ids = append(ids, id)
		}
	}
	return ids
}

// renew brings the member's entry up to date, and reports whether it has raised the count of renewals.
func (h *heartbeat) renew(r *roster, now time.Time) bool {
	interval := h.renewalInterval
	if len(r.Members) == 1 {
		interval = loneRenewal
	}
	e := r.Members[h.id]
	if e == nil {
		e = &entry{}
		r.Members[h.id] = e
		interval = 0
	}
	e.Process = h.self
	e.Wants = slices.Sorted(maps.Keys(h.requests))
	if now.Sub(h.lastRenewal) < interval {
		return false
	}
	// A member that was expelled goes on from its old count. The same count again would look like silence.
	e.Renewals = max(e.Renewals, h.silences[h.id].renewals) + 1
	e.Seen = now.UTC().Truncate(time.Second)
	return true
}

// handOver passes on each lease that has a next holder, once the work under it has stopped here.
func (m *Member) handOver(r *roster) {
	for name, req := range m.requests {
		if state := r.Leases[name]; state.Holder == m.id && state.Next != "" && req.lease == nil {
			r.grant(name, state.Next)
		}
	}
}
