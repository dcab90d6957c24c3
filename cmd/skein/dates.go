package main

import (
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// userZone returns the zone in which commands read and print dates: that of TZ, or else the system's.
// Go takes a TZ that it cannot load for UTC without a word, so the first call says so.
var userZone = sync.OnceValue(func() *time.Location {
	name := strings.TrimPrefix(os.Getenv("TZ"), ":")
	meansUTC := slices.Contains([]string{"", "UTC", "UTC0"}, strings.ToUpper(name))
	if !meansUTC && time.Local.String() == "UTC" {
		notef("TZ=%q is no time zone that Skein knows, so dates are in UTC; write it like Europe/Berlin.", name)
	}
	return time.Local
})

const noDate = "(no date)"

func day(t time.Time) string {
	if t.IsZero() {
		return noDate
	}
	return t.In(userZone()).Format(time.DateOnly)
}

// minute gives the zone as an offset, since abbreviations such as CST and IST stand for several zones.
func minute(t time.Time) string {
	if t.IsZero() {
		return noDate
	}
	local := t.In(userZone())
	if _, offset := local.Zone(); offset == 0 {
		return local.Format("2006-01-02 15:04 UTC")
	}
	return local.Format("2006-01-02 15:04 -07:00")
}

// moment returns a time in RFC 3339, or otherwise for the zero time.
func moment(t time.Time, otherwise string) string {
	if t.IsZero() {
		return otherwise
	}
	return t.In(userZone()).Format(time.RFC3339)
}
