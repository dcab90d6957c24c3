package filetext

import (
	"context"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"
)

// maxProperty is the longest line that is parsed. Longer ones are embedded files.
const maxProperty = 256 << 10

// entryFields are the properties of an entry that are shown, in order.
var entryFields = []struct{ property, label string }{
	{"DTSTART", "Start"},
	{"DTEND", "End"},
	{"DURATION", "Duration"},
	{"DUE", "Due"},
	{"RRULE", "Repeats"},
	{"STATUS", "Status"},
	{"LOCATION", "Place"},
	{"ORGANIZER", "Organizer"},
	{"ATTENDEE", "Attendee"},
	{"URL", "Link"},
	{"COMMENT", "Comment"},
	{"DESCRIPTION", "Description"},
}

var entryKinds = map[string]string{"VEVENT": "Event", "VTODO": "Task", "VJOURNAL": "Note"}

// readCalendar writes the entries of an iCalendar file (RFC 5545). It uses only the library's
// line parser, because its tree parser fails on one bad line and recurses without limit.
func readCalendar(ctx context.Context, _ *budget, out *output, content []byte) error {
	text, note := decode(content)
	lines := ics.NewCalendarStream(strings.NewReader(text))
	c := calendar{out: out}
	for more := true; more && !out.full; {
		if err := ctx.Err(); err != nil {
			return err
		}
		line, _, err := lines.ReadLine()
		more = err == nil
		if line == nil || len(*line) == 0 || len(*line) > maxProperty {
			continue
		}
		if p, err := ics.ParseProperty(*line); err != nil || p == nil {
			note = errDamaged
		} else {
			c.add(p)
		}
	}
	if c.entry != nil {
		c.writeEntry()
		note = errDamaged
	}
	return note
}

type calendar struct {
	out       *output
	cancelled bool // the file has METHOD:CANCEL

	kind   string
	entry  map[string][]string // values by property; nil between entries
	nested int                 // components open within the entry, such as alarms
}

func (c *calendar) add(p *ics.BaseProperty) {
	name := strings.ToUpper(p.IANAToken)
	word := strings.ToUpper(strings.TrimSpace(p.Value))
	switch {
	case c.entry == nil && name == "METHOD":
		c.cancelled = word == "CANCEL"
	case c.entry == nil && name == "BEGIN" && entryKinds[word] != "":
		c.kind = entryKinds[word]
		c.entry = map[string][]string{}
	case c.entry == nil:
	case name == "BEGIN":
		c.nested++
	case name == "END" && c.nested > 0:
		c.nested--
	case name == "END":
		c.writeEntry()
	case c.nested == 0 && word != "" && len(c.entry) < maxItems:
		c.entry[name] = append(c.entry[name], readable(name, p))
	}
}

func (c *calendar) writeEntry() {
	if c.cancelled {
		c.entry["STATUS"] = []string{"cancelled"}
	}
	c.out.separate("\n\n")
	c.out.write(strings.TrimSpace(c.kind + ": " + strings.Join(c.entry["SUMMARY"], " ")))
	for _, f := range entryFields {
		for _, value := range c.entry[f.property] {
			c.out.write("\n" + f.label + ": " + value)
		}
	}
	c.entry = nil
}

func readable(name string, p *ics.BaseProperty) string {
	value := strings.TrimSpace(p.Value)
	parameter := func(key string) string { return strings.Join(p.ICalParameters[key], ",") }
	switch name {
	case "DTSTART", "DTEND", "DUE":
		return readableTime(value, parameter("TZID"), name == "DTEND")
	case "ORGANIZER", "ATTENDEE":
		return readablePerson(value, parameter("CN"), parameter("PARTSTAT"))
	case "STATUS":
		return strings.ToLower(value)
	}
	return value
}

// readableTime keeps a time in the zone that it was written in.
func readableTime(value, zone string, isEnd bool) string {
	const day = "Monday 2 January 2006"
	if t, err := time.Parse("20060102", value); err == nil {
		if isEnd { // DTEND is exclusive.
			t = t.AddDate(0, 0, -1)
		}
		return t.Format(day)
	}
	local, isUTC := strings.CutSuffix(value, "Z")
	t, err := time.Parse("20060102T150405", local)
	if err != nil {
		return value
	}
	if isUTC {
		zone = "UTC"
	}
	return strings.TrimSpace(t.Format(day+", 15:04 ") + zone)
}

func readablePerson(uri, name, answer string) string {
	person := uri
	if scheme, address, _ := strings.Cut(uri, ":"); strings.EqualFold(scheme, "mailto") {
		person = address
	}
	if name != "" && name != person {
		person = name + " <" + person + ">"
	}
	if answer != "" && answer != "NEEDS-ACTION" {
		person += " (" + strings.ToLower(answer) + ")"
	}
	return person
}
