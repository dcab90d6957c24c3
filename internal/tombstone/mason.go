package tombstone

import (
	"crypto/aes"
	"encoding/binary"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/skein/skein/internal/fingerprint"
	"github.com/skein/skein/internal/model"
)

// A Mason makes a tombstone. It is shown what goes, and then what stays, since words
// that someone else said first are not the forgotten messages' to take along.
type Mason struct {
	identities []hash
	phrases    map[hash]phrase
	// personal holds whether each is a name, which someone else may bear too.
	personal map[hash]bool
	lengths  []int
}

// A phrase is a line, a run, a subject or a file, with the first message that had it.
type phrase struct {
	first *model.Message
	own   bool
}

// NewMason returns one that has been shown nothing.
func NewMason() *Mason { return &Mason{phrases: map[hash]phrase{}, personal: map[hash]bool{}} }

// Bury keeps copies of m from being stored again.
func (b *Mason) Bury(m *model.Message) {
	b.identities = append(b.identities, identity(m, (*fingerprint.Print).Kept)...)
}

// Unsay adds m's words, so that they are taken from whatever repeats them.
func (b *Mason) Unsay(m *model.Message) { phrasesOf(m, stride, b.adder(m)) }

// Unquote adds only m's own text and subject, and only to be taken from quotes. That is for
// mail that has merely aged: newer mail may well have the same form, signature or file.
func (b *Mason) Unquote(m *model.Message) {
	add, bare := b.adder(m), &model.Message{Subject: m.Subject, Body: model.Body{Text: m.OwnText, OwnText: m.OwnText}}
	phrasesOf(bare, stride, func(h hash, _ bool) { add(h, false) })
}

func (b *Mason) adder(m *model.Message) func(h hash, own bool) {
	from := &model.Message{MessageID: m.MessageID, Date: m.Date}
	from.From, from.Claims = m.From, m.Claims
	return func(h hash, own bool) {
		p := b.phrases[h]
		if p.first == nil || precedes(from, p.first) {
			p.first = from
		}
		b.phrases[h] = phrase{p.first, p.own || own}
	}
}

// introductions are what a client writes above a quote: "On Monday, Ada wrote:", or the quoted
// mail's headers. Every reply to that sender has much the same.
var introductions = regexp.MustCompile(`(?m)^(?:[^>\s].*\d:\d\d.*\n)?[^>\s].*:\s*>|^[ *]*(?:From|Von|De|Van|Da|Fra|Från|发件人|差出人) ?[:：].*(?:\n[ *]*[\pL-]+ ?[:：].*)+`)

func phrasesOf(m *model.Message, step int, visit func(h hash, own bool)) {
	parse(m.OwnText).unquoted(step, func(h hash) { visit(h, true) })
	if m.Text != m.OwnText {
		parse(introductions.ReplaceAllString(m.Text, ">")).unquoted(step, func(h hash) { visit(h, false) })
	}
	if h := topicHash(m.Subject); h != asTopic {
		visit(h, false)
	}
	for _, a := range m.Attachments {
		// A file without text may be a logo in a signature.
		visit(fileHash(a), a.Digest != "")
		parse(m.Attached[a.Digest]).unquoted(step, func(h hash) { visit(h, true) })
	}
}

// Person adds a person: their handles, and their addresses and full names wherever these are written.
func (b *Mason) Person(handles, names []string) {
	for _, handle := range handles {
		if b.personal[handleHash(handle)] = false; strings.Contains(handle, "@") && !model.IsBareName(handle) {
			b.mention(handle, false)
		}
	}
	for _, name := range names {
		b.Name(name)
	}
}

// Name adds a name that a forgotten person has gone by, unless it is one word.
func (b *Mason) Name(name string) {
	for _, form := range formsOf(name) {
		b.mention(form, true)
	}
}

// formsOf returns a name as it is, and as "Park, Ada" for "Ada Park" or the reverse.
func formsOf(name string) []string {
	i := strings.Index(name, ",")
	if i < 0 {
		i = strings.LastIndex(name, " ") + 1
	}
	return []string{name, name[i:] + " " + name[:i]}
}

func (b *Mason) mention(phrase string, isName bool) {
	t := parse(phrase)
	if _, known := b.personal[t.whole(asName)]; known || len(t.words) < 2 {
		return
	}
	if b.personal[t.whole(asName)] = isName; !slices.Contains(b.lengths, len(t.words)) {
		b.lengths = append(b.lengths, len(t.words))
	}
}

// Silent reports whether there are no words or people to look for.
func (b *Mason) Silent() bool { return len(b.phrases)+len(b.personal) == 0 }

// Tombstone returns the work, or nil if there is none. Its marks are sorted, so their
// order tells nothing.
func (b *Mason) Tombstone(key []byte) *Tombstone {
	if len(b.identities) == 0 && b.Silent() {
		return nil
	}
	block, _ := aes.NewCipher(key) // A Set's key has the right length.
	k := marker{cipher: block}
	pack := func(hashes []hash) (packed []byte) {
		marks := make([]mark, len(hashes))
		for i, h := range hashes {
			if marks[i] = k.mark(h); b.phrases[h].own {
				marks[i] |= ownBit
			}
		}
		slices.Sort(marks)
		for _, m := range slices.Compact(marks) {
			packed = binary.BigEndian.AppendUint64(packed, uint64(m))
		}
		return packed
	}
	return &Tombstone{
		Key: key, Marks: pack(slices.AppendSeq(slices.Clone(b.identities), maps.Keys(b.phrases))),
		Personal: pack(slices.Collect(maps.Keys(b.personal))), Lengths: b.lengths, Time: model.Now(),
	}
}
