package console

import (
	"cmp"
	"html/template"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
)

// hues is how many colours the style sheet has for people and sources.
const hues = 8

func functions() template.FuncMap {
	return template.FuncMap{
		"addressOf": addressOf, "count": count, "number": number, "cut": cut, "sentence": sentence,
		"name": nameOf, "initials": initials, "hue": hueOf, "hitLink": hitLink, "agent": agentOf, "ago": ago,
		"join":           strings.Join,
		"size":           func(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) },
		"subject":        func(subject string) string { return cmp.Or(strings.TrimSpace(subject), "(no subject)") },
		"address":        func(name, address string) model.Address { return model.Address{Name: name, Address: address} },
		"list":           func(items ...string) []string { return items },
		"isSet":          func(id model.ID) bool { return id != model.None },
		"suggestedZones": func() []string { return suggestedZones },
		"rfc3339":        func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	}
}

// dateFunctions are the functions of a template that depend on the viewer's zone.
func dateFunctions(zone *time.Location) template.FuncMap {
	return template.FuncMap{
		"zone":     zone.String,
		"day":      func(t time.Time) string { return t.In(zone).Format("2 Jan 2006") },
		"shortDay": func(t time.Time) string { return t.In(zone).Format("2 Jan") },
		"minute":   func(t time.Time) string { return minute(t.In(zone)) },
	}
}

// minute gives the zone as an offset, since abbreviations such as CST and IST stand for several zones.
func minute(t time.Time) string {
	if _, offset := t.Zone(); offset == 0 {
		return t.Format("2 Jan 2006, 15:04 UTC")
	}
	return t.Format("2 Jan 2006, 15:04 -07:00")
}

func number(n int) string { return humanize.Comma(int64(n)) }

func count(n int, noun string) string { return number(n) + " " + english.PluralWord(n, noun, "") }

// ago says how far a time is from now, either way.
func ago(t time.Time) string {
	if ahead, future := strings.CutSuffix(humanize.Time(t), " from now"); future {
		return "in " + ahead
	}
	return humanize.Time(t)
}

// agentOf returns a writer without its key's id.
func agentOf(writer string) string {
	agent, _, _ := strings.Cut(writer, "/")
	return agent
}

func nameOf(a model.Address) string {
	return cmp.Or(strings.TrimSpace(a.Name), a.Address, "Unknown sender")
}

func initials(a model.Address) string {
	name, _, _ := strings.Cut(cmp.Or(a.Name, a.Address), "@")
	var letters []rune
	for _, word := range strings.FieldsFunc(name, isSeparator) {
		letters = append(letters, unicode.ToUpper([]rune(word)[0]))
	}
	return cmp.Or(string(letters[:min(len(letters), 2)]), "?")
}

// hueOf depends on the address, so that a sender who uses another's name does not get their colour.
func hueOf(a model.Address) int { return int(analysis.Checksum(cmp.Or(a.Address, a.Name)) % hues) }
