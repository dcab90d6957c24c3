package tombstone

import (
	"crypto/aes"
	"encoding/binary"
	"maps"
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
	personal   map[hash]bool
	lengths    []int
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

// Unsay adds m's words, so that they are taken from whatever quotes them.
func (b *Mason) Unsay(m *model.Message) {
	from := &model.Message{MessageID: m.MessageID, Date: m.Date, Details: model.Details{Provenance: model.Provenance{Claims: m.Claims}}}
	phrasesOf(m, stride, func(h hash, own bool) {
		p := b.phrases[h]
		if p.first == nil || precedes(from, p.first) {
			p.first = from
		}
		b.phrases[h] = phrase{p.first, p.own || own}
	})
}

func phrasesOf(m *model.Message, step int, visit func(h hash, own bool)) {
	parse(m.OwnText).unquoted(step, func(h hash) { visit(h, true) })
	if m.Text != m.OwnText {
		parse(m.Text).unquoted(step, func(h hash) { visit(h, false) })
	}
	if h := topicHash(m.Subject); h != asTopic {
		visit(h, false)
	}
	for digest, file := range m.Attached {
		visit(hashOf("file", digest), true)
		parse(file).unquoted(step, func(h hash) { visit(h, true) })
	}
}

// precedes trusts reply links before dates, since clocks are often wrong.
func precedes(a, b *model.Message) bool {
	answers := func(reply, m *model.Message) bool {
		return slices.Contains(reply.Claims.Parents, m.MessageID) || slices.Contains(reply.Claims.Ancestors, m.MessageID)
	}
	return !answers(a, b) && (answers(b, a) || !a.Date.IsZero() && a.Date.Before(b.Date))
}

// Person adds a person: their handles, and their addresses and full names wherever these are written.
func (b *Mason) Person(handles, names []string) {
	for _, handle := range handles {
		if b.personal[handleHash(handle)] = true; strings.Contains(handle, "@") && !model.IsBareName(handle) {
			names = append(slices.Clip(names), handle)
		}
	}
	for _, name := range names {
		if t := parse(name); len(t.words) > 1 {
			if b.personal[t.whole(asName)] = true; !slices.Contains(b.lengths, len(t.words)) {
				b.lengths = append(b.lengths, len(t.words))
			}
		}
	}
}

// Silent reports whether there are no words or people to look for.
func (b *Mason) Silent() bool { return len(b.phrases)+len(b.personal) == 0 }

// A Finding is what a message that stays has to do with those that go.
type Finding struct {
	// Touched says that it may have something to be taken out.
	Touched bool
	first   []hash
}

// Examine looks at a message that stays. It may be called from several goroutines at once.
func (b *Mason) Examine(m *model.Message) (f Finding) {
	shared := false
	f.Touched = redactor{spy{b, &shared}, b.lengths}.message(new(*m))
	if shared {
		phrasesOf(m, 1, func(h hash, _ bool) {
			// A forgery has the words of the mail whose id it took.
			if p, ok := b.phrases[h]; ok && (precedes(m, p.first) || m.MessageID == p.first.MessageID) {
				f.first = append(f.first, h)
			}
		})
	}
	return f
}

// Spare leaves out the words that an examined message had first.
func (b *Mason) Spare(f Finding) {
	for _, h := range f.first {
		delete(b.phrases, h)
	}
}

// A spy looks hashes up before they have a key, and notes whether it found any.
type spy struct {
	*Mason
	found *bool
}

func (s spy) words(h hash) (found, own bool) {
	p, found := s.phrases[h]
	*s.found = *s.found || found
	return found, p.own
}

func (s spy) person(h hash) bool { return s.personal[h] }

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
