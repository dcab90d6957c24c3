package mail

import (
	"strings"
	"time"

	"github.com/skein/skein/connectors/internal/date"
)

// A date outside these years comes from a clock that was never set, or a broken one.
const (
	firstYear = 1971
	lastYear  = 2099
)

// date returns the first plausible time among Date, the Received fields from
// the newest down, and received.
func (h header) date(received time.Time) time.Time {
	if t := parseDate(h.get("Date")); plausible(t) {
		return t
	}
	for _, hop := range h.Header.Values("Received") {
		if t := parseDate(hop[strings.LastIndexByte(hop, ';')+1:]); plausible(t) {
			return t
		}
	}
	if plausible(received) {
		return received.UTC()
	}
	return time.Time{}
}

// utcOffset returns that of the sender's clock. Received says nothing of it.
func (h header) utcOffset() time.Duration {
	value := h.get("Date")
	return date.Offset(value[:min(len(value), maxLine)])
}

func plausible(t time.Time) bool {
	return firstYear <= t.UTC().Year() && t.UTC().Year() <= lastYear
}

// parseDate returns the time in UTC and whole seconds, or zero if value names none.
func parseDate(value string) time.Time {
	return date.Salvage(value[:min(len(value), maxLine)]).Truncate(time.Second)
}
