package date

import (
	"testing"
	"time"
)

func FuzzParse(f *testing.F) {
	for _, text := range []string{"2024-03-25T21:04:00.25+01:00", "Mon, 25 Mar 2024 14:04 -0700 (PDT)", "25.03.2024 9:04 p.m.", "2024年3月25日", "1711400640250"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		date, err := Parse(text)
		if err != nil || date.Year() < 0 || date.Year() > 9999 { // The sink drops what a zone has moved out of range.
			return
		}
		// Any date that is accepted can be written down, and read again.
		for _, layout := range []string{time.RFC3339Nano, "Mon, 2 Jan 2006 15:04:05.999999999 -0700", "January 2, 2006 3:04:05.999999999 PM"} {
			if again, err := Parse(date.Format(layout)); err != nil || !again.Equal(date) {
				t.Errorf("%q is %v, but %q is %v, %v", text, date, date.Format(layout), again, err)
			}
		}
	})
}
