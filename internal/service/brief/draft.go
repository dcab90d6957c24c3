package brief

import (
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/messagejson"
)

// Stored text stands between these. It never holds them itself, so it cannot end
// the quotation early.
const (
	opening = "«untrusted: "
	closing = "»"
	// A pinned rule is the only stored text that an admin has vouched for.
	ruleOpening = "«rule: "
	// ruleBytes is how much of a rule is shown, however little is of the rest.
	ruleBytes = 2000
)

// A FullItem is an item whose text is not yet cut to size.
type FullItem struct {
	Item
	// Heading is whatever goes before the body, such as sender and subject.
	Heading []string
	Body    string
	// Quotes are the other messages of which Body shows something.
	Quotes []model.ID
	Rule   bool
}

// NewFullItem starts an item about a message.
func NewFullItem(id model.ID, messageID string, providers []messagejson.ProviderID, date time.Time, from model.Address) FullItem {
	d := FullItem{Item: Item{ID: id.String()}, Heading: []string{Person(from)}}
	if !date.IsZero() {
		d.Date = date.Format(time.RFC3339)
	}
	if isPlainID(messageID) {
		d.MessageID = messageID
	}
	for _, p := range providers {
		// The hosted inbox, whose id is the Message-ID, is the one that takes replies. A
		// folder on disk takes none.
		if hosted := strings.Trim(p.ID, "<>") == messageID; isPlainID(p.ID) && !filepath.IsAbs(p.Place) && (d.Provider == nil || hosted) {
			d.Provider = &p
			if hosted {
				d.MessageID = ""
			}
			d.Provider.Place = strings.Map(tame, shorten(p.Place, maxHeadingBytes))
		}
	}
	return d
}

// Mark adds the flags and the notes of a message of which the draft shows something.
func (d *FullItem) Mark(flags, notes []string) {
	d.Flags = model.Union(d.Flags, flags)
	for _, note := range notes {
		// A note stands outside the delimiters, and an imported one can say anything.
		d.Notes = model.Union(d.Notes, []string{strings.Map(tame, shorten(note, maxNoteBytes))})
	}
}

// isPlainID keeps out an id that a sender has filled with prose.
func isPlainID(id string) bool {
	return len(id) <= 200 && !strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' })
}

// Person names a sender or recipient.
func Person(a model.Address) string {
	if a.Name != "" && a.Address != "" {
		return a.Name + " (" + a.Address + ")"
	}
	return a.Name + a.Address
}

const (
	maxHeadingBytes = 160
	maxNoteBytes    = 300
	// leastShown is what the first item gets, whatever it costs.
	leastShown = 16
)

// render returns the item with at most so many bytes of its body.
func (d FullItem) render(most int) Item {
	if most == leastShown {
		d.MessageID, d.Provider = "", nil // Absurdly long ids have taken the whole budget.
	}
	var fields []string
	for _, field := range d.Heading {
		if field != "" {
			fields = append(fields, strings.ReplaceAll(shorten(strings.Join(strings.Fields(field), " "), min(maxHeadingBytes, 2*most)), "|", "¦"))
		}
	}
	d.Text = opening
	if d.Rule {
		d.Text = ruleOpening
	}
	d.Text += strings.Map(tame, strings.Join(append(fields, shorten(d.Body, d.room(most))), " | ")) + closing
	return d.Item
}

// room returns how much of the body is shown where others show so many bytes.
func (d FullItem) room(most int) int {
	if d.Rule && most > leastShown {
		return max(most, ruleBytes)
	}
	return most
}

// tame replaces the delimiters, and drops the characters that a person cannot see.
func tame(r rune) rune {
	switch {
	case r == '«', r == '»':
		return '"'
	case r == '\n', r == '\t', r == '\u200c', r == '\u200d': // Persian and emoji are spelled with joiners.
	case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
		return -1
	}
	return r
}

func shorten(s string, most int) string {
	if n := Kept(s, most); n < len(s) {
		return s[:n] + "…"
	}
	return s
}

// Kept returns how much of s is shown where most bytes may be: whole words, if that
// loses little, and always whole characters.
func Kept(s string, most int) int {
	if len(s) <= most {
		return len(s)
	}
	if i := strings.LastIndexAny(s[:most], " \n"); i > most-24 && i > 0 {
		return i
	}
	return len(strings.ToValidUTF8(s[:most], ""))
}
