package userdate

import (
	"testing"
	"time"

	"github.com/skein/skein/internal/base/usererr"
)

func TestParse(t *testing.T) {
	for text, want := range map[string][2]string{
		"2026-12":                   {"2026-12-01 00:00:00", "2027-01-01 00:00:00"},
		"2026/2":                    {"2026-02-01 00:00:00", "2026-03-01 00:00:00"},
		"2026-03-31":                {"2026-03-31 00:00:00", "2026-04-01 00:00:00"},
		"2026-3-1":                  {"2026-03-01 00:00:00", "2026-03-02 00:00:00"},
		"2026/03/31":                {"2026-03-31 00:00:00", "2026-04-01 00:00:00"},
		"2026-03-31 09:30":          {"2026-03-31 09:30:00", "2026-03-31 09:30:00"},
		"2026-03-31T09:30":          {"2026-03-31 09:30:00", "2026-03-31 09:30:00"},
		"2026-03-31 09:30:15":       {"2026-03-31 09:30:15", "2026-03-31 09:30:15"},
		"2026-03-31T09:30:15":       {"2026-03-31 09:30:15", "2026-03-31 09:30:15"},
		"2026-03-31T09:30:15+02:00": {"2026-03-31 07:30:15", "2026-03-31 07:30:15"},
		"2026-03-31 09:30:15+02:00": {"2026-03-31 07:30:15", "2026-03-31 07:30:15"},
		"2026-03-31T09:30:15+0200":  {"2026-03-31 07:30:15", "2026-03-31 07:30:15"},
		"2026-03-31T09:30+02:00":    {"2026-03-31 07:30:00", "2026-03-31 07:30:00"},
	} {
		period, err := Parse(text, time.UTC)
		got := [2]string{period.Start.UTC().Format(time.DateTime), period.End.UTC().Format(time.DateTime)}
		if err != nil || got != want {
			t.Errorf("Parse(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"", "yesterday", "01/02/2026", "26-03-31", "2026-02-30", "2026-13", "20260331", "24h", "3600"} {
		if period, err := Parse(text, time.UTC); !usererr.Is(err, usererr.Invalid) {
			t.Errorf("Parse(%q) = %v, %v", text, period, err)
		}
	}
}

func TestParseOrYear(t *testing.T) {
	for text, want := range map[string][2]string{
		"2026":    {"2026-01-01", "2027-01-01"},
		"2026-03": {"2026-03-01", "2026-04-01"},
	} {
		period, err := ParseOrYear(text, time.UTC)
		got := [2]string{period.Start.Format(time.DateOnly), period.End.Format(time.DateOnly)}
		if err != nil || got != want {
			t.Errorf("ParseOrYear(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}
