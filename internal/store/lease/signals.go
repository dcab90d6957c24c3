package lease

import "slices"

// maxSignals is how many signals may wait for one holder. More are replaced by the one signal "".
const maxSignals = 64

// Notify passes a signal, such as the name of a folder to sync, to the work under a lease. That may be in any
// process, and gets it within about two seconds. Notify reports whether any process wants the lease.
//
// Work must take the signal "" to stand for all signals, and must assume when it starts that it has missed some.
func (m *Member) Notify(name, signal string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if l := m.running(name); l != nil && l.ctx.Err() == nil {
		l.Signals.Add(signal)
		return true
	}
	m.unsent[name] = withSignals(m.unsent[name], signal)
	isHeld := m.roster != nil && m.roster.Leases[name] != nil
	return isHeld || m.requests[name] != nil
}

func withSignals(signals []string, more ...string) []string {
	signals = slices.Concat(signals, more)
	slices.Sort(signals)
	signals = slices.Compact(signals)
	if len(signals) > maxSignals {
		return []string{""}
	}
	return signals
}

func (m *Member) takeUnsent() map[string][]string {
	m.mu.Lock()
	defer m.mu.Unlock()
	unsent := m.unsent
	m.unsent = map[string][]string{}
	return unsent
}

// exchangeSignals puts outgoing signals on the roster, and takes from it those for the work that runs here.
func (m *Member) exchangeSignals(r *roster, outgoing map[string][]string) map[*Lease][]string {
	incoming := map[*Lease][]string{}
	for name, state := range r.Leases {
		state.Signals = withSignals(state.Signals, outgoing[name]...)
		if l := m.running(name); l != nil && l.grant == state.Grant {
			incoming[l] = state.Signals
			state.Signals = nil
		}
	}
	return incoming
}
