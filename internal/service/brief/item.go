package brief

import (
	"path/filepath"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/messagejson"
)

// Stored text stands between these delimiters. [sanitize] removes them from the text, so that
// it cannot end the quotation early.
const (
	opening = "«untrusted: "
	closing = "»"
	// A pinned rule is the only stored text that an admin has vouched for.
	ruleOpening = "«rule: "
)

const (
	maxHeadingBytes = 160
	maxNoteBytes    = 300
	maxIDBytes      = 200
	// ruleBytes is how much of a rule is shown even where other items get less.
	ruleBytes = 2000
	// floorBytes is how much of the first item's body is shown even if that breaks the budget.
	floorBytes = 16
)

// A fullItem is an item whose text is not yet cut to size.
type fullItem struct {
	Item
	id         model.ID
	collection string
	// heading is whatever goes before the body, such as sender and subject.
	heading []string
	body    string
	// alsoShows are the other messages of which the item shows some words.
	alsoShows []model.ID
	// sources are those of a memory.
	sources []model.ID
	isRule  bool
}

// restsOn returns the ids of all that the item reveals something of. It is never empty.
func (f fullItem) restsOn() []model.ID {
	if len(f.sources) > 0 {
		return f.sources
	}
	return append([]model.ID{f.id}, f.alsoShows...)
}

func newItem(collection string, id model.ID, date time.Time) fullItem {
	item := fullItem{Item: Item{ID: id.String()}, id: id, collection: collection}
	if !date.IsZero() {
		item.Date = date.Format(time.RFC3339)
	}
	return item
}

// setReplyIDs gives a message's item the ids with which an agent can reply to it.
func (f *fullItem) setReplyIDs(messageID string, providers []messagejson.ProviderID) {
	if isPlainID(messageID) {
		f.MessageID = messageID
	}
	for _, p := range providers {
		// A folder on disk takes no replies.
		if !isPlainID(p.ID) || filepath.IsAbs(p.Place) {
			continue
		}
		// A hosted inbox, whose own id is the Message-ID, is the best place to reply from.
		hosted := strings.Trim(p.ID, "<>") == messageID
		if hosted {
			f.MessageID = ""
		}
		if hosted || f.Provider == nil {
			p.Place = sanitize(shorten(p.Place, maxHeadingBytes))
			f.Provider = &p
		}
	}
}

// isPlainID keeps out an id that a sender has filled with prose.
func isPlainID(id string) bool {
	return len(id) <= maxIDBytes && !strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' })
}

// plainAddress matches a mail address in any script, without the quoted forms that can hold prose.
var plainAddress = regexp.MustCompile(`^[\pL\pM\pN.!#$%&'*+/=?^_{|}~-]+@[\pL\pM\pN._-]+$`)

func isPlainAddress(address string) bool {
	const maxBytes = 320 // A count in the pattern would take 12 ms to compile, at each start.
	return len(address) <= maxBytes && plainAddress.MatchString(address) && sanitize(address) == address
}

// addWarnings adds the flags and the notes of a message of which the item shows something.
func (f *fullItem) addWarnings(flags, notes []string) {
	f.Flags = model.Union(f.Flags, flags)
	for _, note := range notes {
		// A note stands outside the delimiters, and an imported one can say anything.
		f.Notes = model.Union(f.Notes, []string{sanitize(shorten(note, maxNoteBytes))})
	}
}

// nameOf names a sender or a recipient.
func nameOf(a model.Address) string {
	if a.Name != "" && a.Address != "" {
		return a.Name + " (" + a.Address + ")"
	}
	return a.Name + a.Address
}

// render returns the item with at most so many bytes of its body.
func (f fullItem) render(bytes int) Item {
	item := f.Item
	if bytes == floorBytes { // Absurdly long ids have taken the whole budget.
		item.MessageID = ""
		item.Provider = nil
		item.To = nil
	}
	var fields []string
	for _, field := range f.heading {
		if field == "" {
			continue
		}
		field = strings.Join(strings.Fields(field), " ")
		field = shorten(field, min(maxHeadingBytes, 2*bytes))
		fields = append(fields, strings.ReplaceAll(field, "|", "¦"))
	}
	fields = append(fields, shorten(f.body, f.bodyLimit(bytes)))
	start := opening
	if f.isRule {
		start = ruleOpening
	}
	item.Text = start + sanitize(strings.Join(fields, " | ")) + closing
	return item
}

// bodyLimit returns how much of the body is shown where other items show so many bytes.
func (f fullItem) bodyLimit(bytes int) int {
	if f.isRule && bytes > floorBytes {
		return max(bytes, ruleBytes)
	}
	return bytes
}

// sanitize replaces the delimiters, and drops the characters that a person cannot see.
func sanitize(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '«', r == '»':
			return '"'
		case r == '\n', r == '\t', r == '\u200c', r == '\u200d': // Persian and emoji are spelled with joiners.
			return r
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
			return -1
		}
		return r
	}, text)
}

func shorten(s string, limit int) string {
	if n := cutAt(s, limit); n < len(s) {
		return s[:n] + "…"
	}
	return s
}

// cutAt returns where to cut s so that it has at most limit bytes: between words if that
// loses little, and always between characters.
func cutAt(s string, limit int) int {
	const maxLoss = 24
	if len(s) <= limit {
		return len(s)
	}
	if i := strings.LastIndexAny(s[:limit], " \n"); i > limit-maxLoss && i > 0 {
		return i
	}
	return len(strings.ToValidUTF8(s[:limit], ""))
}
