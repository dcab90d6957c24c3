package monitor

import "github.com/skein/skein/internal/sources/journal"

var (
	outgoingState   = describe("outgoing_webhook_state", "1 for the state that the webhook is in.", "webhook", "state")
	outgoingWaiting = describe("outgoing_webhook_waiting_changes", "Changes that it has yet to send or pass over.", "webhook")
	outgoingSuccess = describe("outgoing_webhook_last_success_timestamp_seconds", "Its last delivery, or 0 for never.", "webhook")
)

// reportOutgoing sums by name, since two configs may use one name for different collections.
func reportOutgoing(all []journal.Part, report gauge) {
	byName := map[string][]journal.Part{}
	for _, p := range all {
		if p.Outgoing && !p.Removed {
			byName[p.Source] = append(byName[p.Source], p)
		}
	}
	for name, rows := range byName {
		states := map[string]int64{"ok": 0, "failing": 0, "needs_you": 0}
		var waiting, lastSuccess int64
		for _, row := range rows {
			states[stateOf(row)] = 1
			waiting += row.Waiting
			lastSuccess = max(lastSuccess, row.LastSuccess.Unix())
		}
		for state, n := range states {
			report(outgoingState, n, name, state)
		}
		report(outgoingWaiting, waiting, name)
		report(outgoingSuccess, lastSuccess, name)
	}
}
