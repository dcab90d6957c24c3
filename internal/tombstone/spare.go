package tombstone

import (
	"slices"

	"github.com/skein/skein/internal/model"
)

// A Finding is what a message that stays has to do with those that go.
type Finding struct {
	// Touched says that it may have something to be taken out.
	Touched bool
	// phrases and names are its own by as good a right.
	phrases, names []hash
}

// Examine looks at a message that stays. It may be called from several goroutines at once.
func (b *Mason) Examine(m *model.Message) Finding {
	all := &spy{Mason: b}
	f := Finding{Touched: all.changes(m), names: b.namesakes(m)}
	if all.found {
		f.phrases = b.notTaken(m)
	}
	return f
}

// Spare leaves out what an examined message did not take from those that go.
func (b *Mason) Spare(f Finding) {
	for _, h := range f.phrases {
		delete(b.phrases, h)
	}
	for _, h := range f.names {
		delete(b.personal, h)
	}
}

// namesakes returns the forgotten names that m's sender bears too.
func (b *Mason) namesakes(m *model.Message) (names []hash) {
	if len(b.personal) == 0 {
		return nil
	}
	for _, form := range formsOf(m.From.Name) {
		if h := parse(form).whole(asName); b.personal[h] {
			names = append(names, h)
		}
	}
	return names
}

// notTaken returns the forgotten phrases that m has in its own right.
func (b *Mason) notTaken(m *model.Message) (spared []hash) {
	// What a message shares without answering, naming or quoting the author is a
	// footer, or a short line or subject that anyone might write.
	fresh := isFresh(m)
	unrelated, lines := fresh && !(&spy{Mason: b, ownOnly: true}).changes(m), map[hash]bool{}
	if unrelated {
		t := parse(m.OwnText)
		for _, l := range t.lines {
			lines[t.hash(asLine, l.from, l.to)] = true
		}
	}
	phrasesOf(m, 1, func(h hash, _ bool) {
		p, forgotten := b.phrases[h]
		switch {
		case !forgotten:
		case precedes(m, p.first),
			m.MessageID == p.first.MessageID, // A forgery has the words of the mail whose id it took.
			fresh && m.From.Address != "" && m.From.Address == p.first.From.Address,
			unrelated && (!p.own || lines[h]):
			spared = append(spared, h)
		}
	})
	return spared
}

// precedes trusts reply links before dates, since clocks are often wrong.
func precedes(a, b *model.Message) bool {
	answers := func(reply, m *model.Message) bool {
		return slices.Contains(reply.Claims.Parents, m.MessageID) || slices.Contains(reply.Claims.Ancestors, m.MessageID)
	}
	return !answers(a, b) && (answers(b, a) || !a.Date.IsZero() && a.Date.Before(b.Date))
}

// A spy looks hashes up before they have a key, and notes whether it found any words.
type spy struct {
	*Mason
	// ownOnly overlooks signatures, footers and subjects.
	ownOnly bool
	found   bool
}

func (s *spy) changes(m *model.Message) bool { return redactor{s, s.lengths}.message(new(*m)) }

func (s *spy) words(h hash) (found, own bool) {
	p, found := s.phrases[h]
	found = found && (p.own || !s.ownOnly)
	s.found = s.found || found
	return found, p.own
}

func (s *spy) person(h hash) bool {
	_, found := s.personal[h]
	return found
}
