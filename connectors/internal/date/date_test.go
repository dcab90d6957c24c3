package date

import (
	"errors"
	"testing"
	"time"
)

func TestZoneAppliesOnlyWhereNoneIsNamed(t *testing.T) {
	for _, text := range []string{"2024-03-25T11:00:00", "25 March 2024 11:00", "2024-03-25T09:00:00Z", "2024-03-25 10:00 CET", "1711357200"} {
		if got, err := ParseIn(text, time.FixedZone("", 2*60*60)); err != nil || got.Format(time.RFC3339) != "2024-03-25T09:00:00Z" {
			t.Errorf("ParseIn(%q) = %v, %v", text, got, err)
		}
	}
}

func TestDateSpellings(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2024-03-25T00:00:00Z": {
			"2024-03-25", "2024/3/25", "20240325", "25.03.2024", "25/03/2024", "3/25/2024", "25-Mar-2024",
			"March 25th, 2024", "Monday, 25 March 2024", "2024年3月25日", "3/25/2024 12:00 AM",
		},
		"2024-03-25T21:04:00Z": {
			"2024-03-25T21:04:00Z", "2024-03-25 21:04", "2024-03-25T21:04:00", "2024-03-25t22:04+01", "2024-03-26 02:34:00 +0530",
			"20240325T210400Z", "Mon, 25 Mar 2024 16:04:00 EST", "Mon, 25 Mar 2024 14:04:00 -0700 (PDT)", "Mar 25, 2024 at 9:04\u202fPM",
			"Mon Mar 25 22:04:00 +0100 2024", "Mon Mar 25 21:04:00 2024\r", "Mon Mar 25 23:04:00 2024 +0200", "1711400640", "1711400640000",
			"Mon Mar 25 2024 22:04:00 GMT+0100 (Central European Time)", "2024-03-26 02:34:00 +0530 IST",
			"Tue, 26 Mar 2024 07:04:00 AEST", "25 Mar 2024 22:04 BST", "2024-03-26 00:04 MSK", "25 Mar 24 23:04 MET DST",
			"March 25, 2024 5:04 p.m. Eastern Daylight Time", "21:04 25-03-2024", "21:04 25-Mar-2024", "2024-03-25T22:04:00+01:00[Europe/Berlin]",
		},
		"2024-03-25T21:04:00.25Z": {"2024-03-25 21:04:00,250", "1711400640.25", "1711400640250", "1711400640250000"},
		"2024-02-01T00:00:00Z":    {"01.02.2024"},
		"2024-02-02T00:00:00Z":    {"02/02/2024"},
	} {
		for _, text := range spellings {
			if got, err := Parse(text); err != nil || got.Format(time.RFC3339Nano) != want {
				t.Errorf("Parse(%q) = %v, %v; want %s", text, got, err, want)
			}
			if got := Salvage(text); got.Format(time.RFC3339Nano) != want {
				t.Errorf("Salvage(%q) = %v; want %s", text, got, want)
			}
		}
	}
}

func TestDoubtfulDates(t *testing.T) {
	for want, spellings := range map[error][]string{
		errAmbiguousDate: {"01/02/2024", "01-02-2024 09:00", "24-03-05", "5 Mar 03"},
		errNoDate:        {"yesterday", "2024", "45376", "2024-02-30", "13/13/2024", "2024-03-25 25:00", "2024-03-25 09:00 IST", "09:00", "2024-03-25 09:00 +2500", "25 Mar 2024 7"},
	} {
		for _, text := range spellings {
			if got, err := Parse(text); !errors.Is(err, want) {
				t.Errorf("Parse(%q) = %v, %v; want error %q", text, got, err, want)
			}
		}
	}
}

func TestSalvageReadsWhatParseDoubts(t *testing.T) {
	for text, want := range map[string]string{
		"2024-03-25 09:00 IST":          "2024-03-25T09:00:00Z",
		"5 Mar 03":                      "2003-03-05T00:00:00Z",
		"25 Mar 2024 09:00 +2500":       "2024-03-25T09:00:00Z",
		"Mo, 25 Mar 2024 09:00:00 0100": "2024-03-25T09:00:00Z",
		"01/02/2024":                    "0001-01-01T00:00:00Z",
	} {
		if got := Salvage(text).Format(time.RFC3339); got != want {
			t.Errorf("Salvage(%q) = %s; want %s", text, got, want)
		}
	}
}
