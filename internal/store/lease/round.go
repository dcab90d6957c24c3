package lease

import (
	"context"
	"maps"
	"slices"
	"time"
)

const (
	// renewalsPerLease leaves a renewal three quarters of a lease in which to get through.
	renewalsPerLease = 4
	// loneRenewal is how often a member renews while nobody could take its leases. That
	// only shows users that it lives.
	loneRenewal  = time.Minute
	roundTimeout = time.Minute
)

// attendance is what a member remembers from one round to the next.
type attendance struct {
	*Member
	// renewal is the time between two, while there are others.
	renewal         time.Duration
	renewed, looked time.Time
	silences        map[string]silence
}

// A silence is how long another member's count of renewals has stood still.
type silence struct {
	renewals int
	lasted   time.Duration
}

// attend goes round until ctx ends: it reads the roster, does its part, and starts or stops work.
func (m *Member) attend(ctx context.Context) {
	a := attendance{Member: m, renewal: m.Length() / renewalsPerLease}
	// Work stops before anyone else can have begun it.
	lapse := time.AfterFunc(m.Length(), m.interrupt)
	defer lapse.Stop()
	for ticks, failing := time.Tick(min(time.Second, a.renewal/2)), false; ; {
		at, err := a.round(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			lapse.Reset(time.Until(at.Add(m.Length() - a.renewal)))
		case m.self.Address == "":
			m.refuse(err)
		case !failing:
			m.log.Warn("cannot renew the leases", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
		case <-ticks:
		case <-m.hurry.Added():
		}
	}
}

// round returns a time at which the member was still on the roster.
func (a *attendance) round(ctx context.Context) (at time.Time, _ error) {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	a.mu.Lock()
	sending := a.unsent
	a.unsent = map[string][]string{}
	a.mu.Unlock()

	var (
		struck  []string
		renewed bool
		heard   map[*Lease][]string
	)
	r, err := amend(ctx, a.system, func(r *roster) {
		a.mu.Lock()
		defer a.mu.Unlock()
		at = time.Now()
		struck = a.strike(r)
		renewed = a.renew(r, at)
		r.settle()
		a.handOver(r)
		heard = a.exchangeWords(r, sending)
	})
	a.mu.Lock()
	defer a.mu.Unlock()
	if err != nil {
		for name, words := range sending {
			a.unsent[name] = withWords(a.unsent[name], words...)
		}
		return at, err
	}
	if renewed {
		a.renewed = at
	}
	for l, words := range heard {
		for _, word := range words {
			l.Signals.Add(word)
		}
	}
	for _, id := range struck {
		a.departed.Add(id)
	}
	a.watch(r)
	a.follow(r)
	return at, nil
}

// watch adds to the silences. Time in which this member could not look, because it
// was paused or the store was down, hardly counts against the others.
func (a *attendance) watch(r *roster) {
	step := min(time.Since(a.looked), a.renewal)
	silences := map[string]silence{}
	for id, e := range r.Members {
		s := silence{renewals: e.Renewals}
		if before, known := a.silences[id]; known && before.renewals == e.Renewals {
			s.lasted = before.lasted + step
		}
		silences[id] = s
	}
	a.looked = time.Now()
	a.silences = silences
}

// strike removes the members whose leases have run out and, in the first round, those
// that have died on this machine, so that a restart does not wait for itself.
func (a *attendance) strike(r *roster) (ids []string) {
	for id, e := range r.Members {
		s := a.silences[id]
		if id != a.id && (s.renewals == e.Renewals && s.lasted >= e.Length || a.view == nil && a.self.survives(e.Process)) {
			delete(r.Members, id)
			ids = append(ids, id)
		}
	}
	return ids
}

// renew brings the member's entry up to date, and reports whether it has counted up.
func (a *attendance) renew(r *roster, now time.Time) bool {
	e := r.Members[a.id]
	due := a.renewal
	if len(r.Members) == 1 {
		due = loneRenewal
	}
	if e == nil {
		e = &entry{}
		due = 0
		r.Members[a.id] = e
	}
	e.Process = a.self
	e.Wants = slices.Sorted(maps.Keys(a.holds))
	if now.Sub(a.renewed) < due {
		return false
	}
	// The count goes on from an entry that was struck off, lest it look unchanged.
	e.Renewals = max(e.Renewals, a.silences[a.id].renewals) + 1
	e.Seen = now.UTC().Truncate(time.Second)
	return true
}

// handOver gives their heirs the leases whose work has stopped.
func (m *Member) handOver(r *roster) {
	for name, h := range m.holds {
		if t := r.Leases[name]; t.Holder == m.id && t.Heir != "" && h.lease == nil {
			r.grant(name, t.Heir)
		}
	}
}

// exchangeWords leaves words for other holders, and takes those that were left for this one.
func (m *Member) exchangeWords(r *roster, sending map[string][]string) map[*Lease][]string {
	heard := map[*Lease][]string{}
	for name, t := range r.Leases {
		t.Words = withWords(t.Words, sending[name]...)
		if l := m.running(name); l != nil && l.grant == t.Grant {
			heard[l] = t.Words
			t.Words = nil
		}
	}
	return heard
}
