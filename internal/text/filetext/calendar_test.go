package filetext

import (
	"strings"
	"testing"
)

const invitation = `BEGIN:VCALENDAR
METHOD:REQUEST
BEGIN:VTIMEZONE
BEGIN:STANDARD
DTSTART:16010101T030000
END:STANDARD
END:VTIMEZONE
BEGIN:VEVENT
DESCRIPTION:Bring the keys\, both.\nAnd a p
 en.
ORGANIZER;CN="Park, Ada":MAILTO:ada@example.com
ATTENDEE;PARTSTAT=DECLINED;CN=bo@example.com:mailto:bo@example.com
SUMMARY;LANGUAGE=en-GB:Sign the lease
DTSTART;TZID=W. Europe Standard Time:20260105T090000
DTEND:20260105T093000Z
LOCATION:Pier 7
BEGIN:VALARM
DESCRIPTION:REMINDER
END:VALARM
END:VEVENT
BEGIN:VEVENT
SUMMARY:Move
DTSTART;VALUE=DATE:20260228
DTEND;VALUE=DATE:20260302
END:VEVENT
END:VCALENDAR
`

func TestCalendar(t *testing.T) {
	const want = `Event: Sign the lease
Start: Monday 5 January 2026, 09:00 W. Europe Standard Time
End: Monday 5 January 2026, 09:30 UTC
Place: Pier 7
Organizer: Park, Ada <ada@example.com>
Attendee: bo@example.com (declined)
Description: Bring the keys, both.
And a pen.

Event: Move
Start: Saturday 28 February 2026
End: Sunday 1 March 2026`
	check(t, "", []byte(invitation), want, nil)
	check(t, "windows.ics", []byte("\uFEFF"+strings.ReplaceAll(invitation, "\n", "\r\n")), want, nil)
	check(t, "stray line.ics", []byte(strings.Replace(invitation, "LOCATION", "oops, a line\nLOCATION", 1)), want, errDamaged)
	check(t, "cut.ics", []byte("METHOD:CANCEL\nBEGIN:VEVENT\nSUMMARY:Move"), "Event: Move\nStatus: cancelled", errDamaged)
}
