package userdate

import (
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/internal/base/usererr"
)

func TestParseInAZone(t *testing.T) {
	for _, c := range []struct{ why, zone, text, start, end string }{
		{"no zone", "", "2026-03-31", "2026-03-31 00:00:00", "2026-04-01 00:00:00"},
		{"a year", "Asia/Tokyo", "2026", "2025-12-31 15:00:00", "2026-12-31 15:00:00"},
		{"a month with two offsets", "Europe/Berlin", "2026-03", "2026-02-28 23:00:00", "2026-03-31 22:00:00"},
		{"a day of 23 hours", "Europe/Berlin", "2026-03-29", "2026-03-28 23:00:00", "2026-03-29 22:00:00"},
		{"a day of 25 hours", "America/New_York", "2026-11-01", "2026-11-01 04:00:00", "2026-11-02 05:00:00"},
		{"a day without midnight", "America/Sao_Paulo", "2018-11-04", "2018-11-04 03:00:00", "2018-11-05 02:00:00"},
		{"the day before it", "America/Sao_Paulo", "2018-11-03", "2018-11-03 03:00:00", "2018-11-04 03:00:00"},
		{"a day with two midnights", "America/Havana", "2023-11-05", "2023-11-05 04:00:00", "2023-11-06 05:00:00"},
		{"a skipped time", "Europe/Berlin", "2026-03-29 02:30", "2026-03-29 01:30:00", "2026-03-29 01:30:00"},
		{"a repeated time", "Europe/Berlin", "2026-10-25 02:30", "2026-10-25 00:30:00", "2026-10-25 00:30:00"},
		{"its own offset", "Asia/Tokyo", "2026-03-31T09:00:00Z", "2026-03-31 09:00:00", "2026-03-31 09:00:00"},
		{"as printed", "Asia/Tokyo", "2026-03-31 09:00 +02:00", "2026-03-31 07:00:00", "2026-03-31 07:00:00"},
		{"as printed in UTC", "Asia/Tokyo", "2026-03-31 09:00 UTC", "2026-03-31 09:00:00", "2026-03-31 09:00:00"},
		{"an offset", "+05:30", "2026-03-31", "2026-03-30 18:30:00", "2026-03-31 18:30:00"},
		{"an offset without a colon", "-0330", "2026-03-31", "2026-03-31 03:30:00", "2026-04-01 03:30:00"},
		{"an offset in hours", "-08", "2026-03-31", "2026-03-31 08:00:00", "2026-04-01 08:00:00"},
		{"three parts", "America/Argentina/Buenos_Aires", "2026-03-31", "2026-03-31 03:00:00", "2026-04-01 03:00:00"},
	} {
		zone, err := Zone(c.zone)
		if err != nil {
			t.Fatalf("%s: %v", c.why, err)
		}
		period, err := ParseOrYear(c.text, zone)
		if err != nil {
			t.Fatalf("%s: %v", c.why, err)
		}
		start := period.Start.UTC().Format(time.DateTime)
		end := period.End.UTC().Format(time.DateTime)
		if start != c.start || end != c.end {
			t.Errorf("%s: %s in %s is %s to %s, want %s to %s", c.why, c.text, c.zone, start, end, c.start, c.end)
		}
	}
}

func TestZoneRefuses(t *testing.T) {
	refuses := func(name, fix string) {
		zone, err := Zone(name)
		if !usererr.Is(err, usererr.Invalid) || !strings.Contains(err.Error(), fix) {
			t.Errorf("Zone(%q) = %v, %v; want an error that names %s", name, zone, err, fix)
		}
	}
	for _, name := range []string{"Local", "localtime", "Europe", "Berlin", "./UTC", "+15:00", "+02:60"} {
		refuses(name, "Europe/Berlin, UTC or +02:00")
	}
	refuses(" 02:00", "%2B")
}
