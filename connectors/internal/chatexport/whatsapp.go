package chatexport

import (
	"cmp"
	"hash/maphash"
	"iter"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/skein/skein/connectors"
)

func readWhatsApp(e Export) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		c, dates := surveyWhatsApp(e)
		order, guess := dates.order(e.Order)
		if guess != nil && !yield(Entry{Err: *guess}) {
			return
		}
		withAliases(whatsAppEntries(e, c, order))(yield)
	}
}

func whatsAppEntries(e Export, c chat, order Order) iter.Seq[anonymous] {
	return func(yield func(anonymous) bool) {
		ids := newNamer()
		times := sequence{}
		for p := range posts(e.Open()) {
			entry := anonymous{Entry: Entry{Line: p.line, Err: p.err, Growing: p.err == nil}}
			if p.err == nil {
				id := ids.next(p)
				if p.author == "" {
					continue
				}
				sent := times.next(p.stamp.time(order, e.zone()))
				entry.Message = c.message("whatsapp:"+id, sent, connectors.Address{Name: p.author}, p.text)
				entry.Message.IDMayDiffer = true
				entry.hash = ids.anonymous
				for _, name := range p.files {
					entry.Message.Attachments = append(entry.Message.Attachments, attachment(name, "", 0))
				}
			}
			if !yield(entry) {
				return
			}
		}
	}
}

// time falls back on the only order in which the stamp is a date.
func (s stamp) time(order Order, zone *time.Location) time.Time {
	for _, order := range []Order{order, DayFirst, MonthFirst} {
		if t, ok := s.in(order, zone); ok {
			return t
		}
	}
	return time.Time{}
}

var (
	// exportName finds the chat's name in that of the file or zip, less a copy's number.
	exportName = regexp.MustCompile(`^(?:WhatsApp[ -]?\pL+|\pL+ (?:d[eo] )?WhatsApp) (?:-|with|mit|met|med|con|com|avec|с) (.+?)(?: ?\(\d+\))?(?:\.txt|\.zip)?$`)
	quotedName = regexp.MustCompile(`["“„«](.+)["“”»]$`)
)

// surveyWhatsApp learns what only the whole file tells. The chat's id is that of its
// first answer, as one message may open many chats.
func surveyWhatsApp(e Export) (c chat, dates calendar) {
	var authors []string
	var group string
	ids := newNamer()
	for p := range posts(e.Open()) {
		if p.err != nil {
			continue
		}
		dates.add(p.stamp)
		if len(authors) == 2 {
			continue
		}
		switch id := ids.next(p); {
		case p.author != "" && !slices.Contains(authors, p.author):
			c.id = "whatsapp:" + id
			authors = append(authors, p.author)
		case p.author == "" && len(authors) == 0:
			group = cmp.Or(group, submatch(quotedName, p.text))
		}
	}
	file := submatch(exportName, path.Base(e.Path))
	folder := submatch(exportName, path.Base(path.Dir(e.Path)))
	c.name = cmp.Or(file, folder, group, strings.Join(authors, ", "))
	return c, dates
}

func submatch(pattern *regexp.Regexp, text string) string {
	if m := pattern.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}

// A namer gives posts the ids that WhatsApp leaves out. An id is made of the post and
// of the last one by somebody else. That tells apart the same words sent to two chats,
// and yet lets an export begin later, or lack a line, with all other ids unchanged.
type namer struct {
	author        string
	last, context string
	anonymous     string // a hash of the last post that leaves out its author
	begun         bool   // there has been a message
	repeats       map[uint64]int
	seed          maphash.Seed
	year          int
	minute        string
}

func newNamer() *namer { return &namer{repeats: map[uint64]int{}, seed: maphash.MakeSeed()} }

// next ignores notices, except for those that open the chat.
func (n *namer) next(p post) string {
	if p.author == "" && n.begun {
		return ""
	}
	if p.author != n.author {
		n.context = n.last
	}
	text := normal(p.text)
	content := digest(p.stamp.key(), normal(p.author), text)
	n.author, n.begun = p.author, p.author != ""
	repeat := strconv.Itoa(n.repeat(p.stamp, content))
	n.last = content + repeat
	n.anonymous = digest(p.stamp.key(), text, repeat)
	return digest(n.context, n.last)
}

// normal undoes what an editor may do to spaces and accents.
func normal(text string) string { return norm.NFC.String(strings.Join(strings.Fields(text), " ")) }

// repeat counts the earlier posts with the same content. They are remembered for the
// year, since the key of 1 February is that of 2 January.
func (n *namer) repeat(s stamp, content string) int {
	const remembered = 1 << 20
	if s.year > n.year || len(n.repeats) >= remembered && s.key() != n.minute {
		clear(n.repeats)
	}
	n.year = max(n.year, s.year)
	n.minute = s.key()
	key := maphash.String(n.seed, content)
	n.repeats[key]++
	return n.repeats[key]
}
