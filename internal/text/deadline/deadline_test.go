package deadline

import (
	"testing"
	"time"

	"github.com/skein/skein/internal/base/userdate"
)

// wednesday is when the sentences of these tests are written.
var wednesday = time.Date(2026, time.March, 4, 10, 0, 0, 0, time.UTC)

func TestDeadlines(t *testing.T) {
	for _, c := range []struct{ sentence, words, due string }{
		{"Please send it by Friday.", "by Friday", "2026-03-06 23:59:59"},
		{"Send it by Wednesday", "by Wednesday", "2026-03-11 23:59:59"},
		{"Send it by next Friday", "by next Friday", "2026-03-13 23:59:59"},
		{"Send it before Friday", "before Friday", "2026-03-06 00:00:00"},
		{"Call me on Monday of next week", "on Monday of next week", "2026-03-09 23:59:59"},
		{"Let's talk on Monday.", "on Monday", "2026-03-09 23:59:59"},
		{"I'll call tomorrow morning.", "tomorrow morning", "2026-03-05 23:59:59"},
		{"Tomorrow, please sign it.", "Tomorrow", "2026-03-05 23:59:59"},
		{"I will be sending it this week", "this week", "2026-03-06 23:59:59"},
		{"I need it by end of month.", "by end of month", "2026-03-31 23:59:59"},
		{"Pay before the end of the quarter", "before the end of the quarter", "2026-03-31 23:59:59"},
		{"Pay by year-end", "by year-end", "2026-12-31 23:59:59"},
		{"Pay by the end of February", "", ""},
		{"Pay by the end of June", "by the end of June", "2026-06-30 23:59:59"},
		{"Reply by 3/15.", "by 3/15", "2026-03-15 23:59:59"},
		{"Reply by 15/3.", "by 15/3", "2026-03-15 23:59:59"},
		{"Reply by 10/3.", "by 10/3", "2026-03-10 23:59:59"},
		{"Reply by 4/20/26", "by 4/20/26", "2026-04-20 23:59:59"},
		{"Reply by 20.04.2026", "by 20.04.2026", "2026-04-20 23:59:59"},
		{"Reply by 2026-04-20.", "by 2026-04-20", "2026-04-20 23:59:59"},
		{"Reply no later than Tuesday, March 17th", "no later than Tuesday, March 17th", "2026-03-17 23:59:59"},
		{"Reply by the 2nd.", "by the 2nd", "2026-04-02 23:59:59"},
		{"Reply by 1 May 2027", "by 1 May 2027", "2027-05-01 23:59:59"},
		{"Reply by 5pm", "by 5pm", "2026-03-04 17:00:00"},
		{"Reply by 4:30", "by 4:30", "2026-03-04 16:30:00"},
		{"Reply by 9am", "by 9am", "2026-03-04 23:59:59"},
		{"Reply by noon on Friday", "by noon on Friday", "2026-03-06 12:00:00"},
		{"Reply by Friday at 3 p.m. EST", "by Friday at 3 p.m. EST", "2026-03-06 20:00:00"},
		{"Reply by mid day Monday", "by mid day Monday", "2026-03-09 12:00:00"},
		{"Reply within 72 hours of receiving this", "within 72 hours", "2026-03-07 10:00:00"},
		{"Reply by COB tomorrow", "by COB tomorrow", "2026-03-05 23:59:59"},
		{"Reply within 2 hours", "within 2 hours", "2026-03-04 12:00:00"},
		{"Reply within three business days", "within three business days", "2026-03-09 23:59:59"},
		{"I am out tomorrow, so please send it by Monday", "by Monday", "2026-03-09 23:59:59"},
		{"We'll issue a credit note next week.", "next week", "2026-03-13 23:59:59"},
		{"Don't forget to pay by Friday", "by Friday", "2026-03-06 23:59:59"},
		{"Do not wait, and pay by Friday", "by Friday", "2026-03-06 23:59:59"},
		{"Could you send the files we don't have by Friday?", "by Friday", "2026-03-06 23:59:59"},
		{"If you can't come let me know by Friday", "by Friday", "2026-03-06 23:59:59"},
		{"If you haven't paid do so by Friday", "by Friday", "2026-03-06 23:59:59"},
		{"Pay not later than Friday", "not later than Friday", "2026-03-06 23:59:59"},
		{"Pay by Friday, not Monday", "by Friday", "2026-03-06 23:59:59"},

		{"Do not send the goods before Friday", "", ""},
		{"Please don't call tomorrow.", "", ""},
		{"If possible do not ship before Friday", "", ""},
		{"Please review it, but you don't need to finish by Friday", "", ""},
		{"Please send it, but not before Friday.", "", ""},
		{"Before Friday, please do not send it.", "", ""},
		{"Please send the notes from Monday.", "", ""},
		{"Please read Friday's report.", "", ""},
		{"Please prepare the meeting on Friday.", "", ""},
		{"Please book the Friday meeting.", "", ""},
		{"Can you resend what you mailed on Monday?", "", ""},
		{"I am out tomorrow, so please ask Ben.", "", ""},
		{"Please wait until Friday.", "", ""},
		{"It was due by Friday, please explain.", "", ""},
		{"Please explain the payment due on February 20.", "", ""},
		{"Pay within 30 days of delivery.", "", ""},
		{"Please cut it by 1/2 inch, or by 5.", "", ""},
		{"Please wait by the 6th floor lift.", "", ""},
		{"Reply by April 31.", "", ""},
	} {
		d, found := Find(c.sentence, wednesday)
		due := ""
		if found {
			due = d.Time.Format(time.DateTime)
		}
		if due != c.due || d.Words != c.words {
			t.Errorf("%q: got %q from %q, want %q from %q", c.sentence, due, d.Words, c.due, c.words)
		}
	}
}

func TestDaysAreThoseOfTheZone(t *testing.T) {
	zone, err := userdate.Zone("America/Los_Angeles")
	if err != nil {
		t.Fatal(err)
	}
	// It is still Saturday there, and the clocks change on Sunday.
	d, _ := Find("Send it tomorrow", time.Date(2026, time.March, 8, 2, 0, 0, 0, time.UTC).In(zone))
	if want := time.Date(2026, time.March, 9, 6, 59, 59, 0, time.UTC); d.Time != want {
		t.Errorf("got %v, want %v", d.Time, want)
	}
}

func TestADateWithoutAYearMayBeNextYears(t *testing.T) {
	d, _ := Find("Send it by Jan 5", time.Date(2026, time.December, 20, 0, 0, 0, 0, time.UTC))
	if got := d.Time.Format(time.DateOnly); got != "2027-01-05" {
		t.Errorf("got %s", got)
	}
}

func TestAnUndatedSentenceHasNoDeadline(t *testing.T) {
	if d, found := Find("Send it by Friday", time.Time{}); found {
		t.Errorf("got %+v", d)
	}
}
