package tombstone

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/parallel"
	"github.com/skein/skein/internal/text/quote"
)

// maxAuthors bounds the look-ups for the authors that one message quotes.
const maxAuthors = 1000

// A trace holds the keys by which one message may point at forgotten mail.
type trace struct {
	// claimed are from its reply headers, and always count.
	claimed []string
	// guessed are from the authors that it quotes, from a parent that was never stored, and from
	// its subject if it has no reply headers. They may mean other mail, so they count only if it
	// quotes the forgotten words.
	guessed []string
	// found are the keys of the tombstones that it does point at.
	found []string
	// direct says that it does so by itself, and not only through the mail that it answers.
	direct bool
}

func (s *Set) startTrace(m *model.Message) *trace {
	p := &trace{claimed: []string{ownKey(m)}}
	for _, id := range slices.Concat(m.Claims.Parents, m.Claims.Ancestors) {
		p.claimed = append(p.claimed, messageKey(m.Kind, id))
	}
	if len(m.Claims.Parents) > 0 {
		p.guessed = append(p.guessed, unseenKey(m.Claims.Parents[0]))
	}
	authors := quotedAuthors(m)
	for _, address := range authors {
		p.guessed = append(p.guessed, senderKey(address))
	}
	if s.format1.isAnswered(m) {
		p.claimed = append(p.claimed, format1Key)
	} else if s.format1.mayBeQuoted(m, authors) {
		p.guessed = append(p.guessed, format1Key)
	}
	if len(m.Claims.Parents) > 0 || m.ParentStored || m.Claims.Topic == "" || m.Text == m.OwnText {
		return p
	}
	for _, a := range m.Everyone() {
		p.guessed = append(p.guessed, topicKey(m.Claims.Topic, a.Address))
	}
	if isPublic(m) {
		p.guessed = append(p.guessed, topicKey(m.Claims.Topic, ""))
	}
	return p
}

// isPublic reports whether m is from a list, or from an archive that has kept no recipients.
func isPublic(m *model.Message) bool { return m.List != "" || len(m.Everyone()) == 1 }

// Archives write " at " for the @ of an address.
var addressPattern = regexp.MustCompile(`[\pL\pN][\pL\pN._%+'=-]*(?:@| at )[\pL\pN-]+(?:\.[\pL\pN-]+)+`)

func addressesIn(line string) (addresses []string) {
	for _, address := range addressPattern.FindAllString(line, maxAuthors) {
		addresses = append(addresses, strings.ToLower(strings.Replace(address, " at ", "@", 1)))
	}
	return addresses
}

// quotedAuthors returns the addresses that m gives as the authors of mail that it quotes,
// forwards or attaches.
func quotedAuthors(m *model.Message) (addresses []string) {
	collect := func(text string, outline quote.Outline) {
		for i, line := range strings.Split(text, "\n") {
			if outline.Line(i) == quote.Author && len(addresses) < maxAuthors {
				addresses = append(addresses, addressesIn(line)...)
			}
		}
	}
	collect(m.Text, quote.OutlineOf(m.Text, writtenBy(m)))
	for _, file := range m.Attached {
		collect(file, quote.OutlineOf(file, ""))
	}
	return model.Union(addresses, nil)
}

// writtenBy returns the text that is certain to be by m's sender. The own text of other
// kinds than mail has its quotes still in it.
func writtenBy(m *model.Message) string {
	if m.Kind != model.Email {
		return ""
	}
	return quote.WithoutForward(m.OwnText)
}

// trace finds the tombstones that each message points at. A message that points at one gets a
// tombstone of its own that leads there, so that its replies do too.
func (s *Set) trace(ctx context.Context, messages []*model.Message, parentOf ParentFinder) ([]*trace, error) {
	traces := make([]*trace, len(messages))
	parallel.Each(ctx, len(messages), func(i int) { traces[i] = s.startTrace(messages[i]) })
	var (
		keys  []string
		queue []int
	)
	// A reply may come before the message that links it to forgotten mail, and is then traced again.
	waiting := map[string][]int{}
	for i, m := range messages {
		keys = append(keys, messageKey(m.Kind, m.MessageID), mentionKey(m))
		for _, key := range slices.Concat(traces[i].claimed, traces[i].guessed) {
			keys = append(keys, key)
			waiting[key] = append(waiting[key], i)
		}
		waiting[m.Parent.String()] = append(waiting[m.Parent.String()], i)
		queue = append(queue, i)
	}
	if err := s.load(ctx, keys); err != nil {
		return nil, err
	}
	for ; len(queue) > 0; queue = queue[1:] {
		m := messages[queue[0]]
		t := traces[queue[0]]
		s.resolveClaims(m, t)
		if err := s.resolveGuesses(ctx, m, t, parentOf); err != nil {
			return nil, err
		}
		if s.link(m, t.found) {
			for _, key := range append(topicKeys(m), messageKey(m.Kind, m.MessageID), m.ID.String()) {
				queue = append(queue, waiting[key]...)
			}
		}
	}
	return traces, nil
}

// resolveClaims adds the tombstones that m's claims lead to. It skips the links between, so that
// the way stays short in a long thread.
func (s *Set) resolveClaims(m *model.Message, t *trace) {
	if parent := s.keyOf[m.Parent]; m.ParentStored && parent != "" && len(m.Claims.Parents) == 0 {
		s.Add(ownKey(m), &Tombstone{Leads: []string{parent}})
	}
	for _, key := range t.claimed {
		stone := s.get(key)
		isForgotten := len(stone.Words) > 0 || key == format1Key
		if isForgotten || key == ownKey(m) && len(stone.Leads) > 0 {
			t.direct = true
		}
		if s.forgotten[key] != nil && !slices.Contains(t.found, key) {
			s.addFragments(m, key)
		}
		if isForgotten {
			t.found = append(t.found, key)
		}
		t.found = append(t.found, stone.Leads...)
	}
	t.found = model.Union(t.found, nil)
}

// resolveGuesses adds the guesses that have a tombstone, if m quotes its words.
func (s *Set) resolveGuesses(ctx context.Context, m *model.Message, t *trace, parentOf ParentFinder) error {
	var guesses []string
	t.guessed = slices.DeleteFunc(t.guessed, func(key string) bool {
		exists := key == format1Key || len(s.get(key).Leads)+len(s.get(key).Words) > 0
		if exists {
			guesses = append(guesses, key)
		}
		return exists
	})
	if len(guesses) > 0 && len(t.found) == 0 && parentOf != nil {
		parent, err := parentOf(ctx, m)
		if err != nil {
			return err
		}
		if parent != nil { // A quote of its sender is of this mail, which stays.
			guesses = slices.DeleteFunc(guesses, func(key string) bool { return key == senderKey(parent.From.Address) })
		}
	}
	if len(guesses) == 0 {
		return nil
	}
	f, err := s.finderFor(ctx, guesses)
	if err != nil {
		return err
	}
	f.strict = true
	// Anyone can send mail under a missing parent's id, so that alone says nothing of an unnamed quote.
	f.named = len(m.Claims.Parents) > 0 && slices.Equal(guesses, []string{unseenKey(m.Claims.Parents[0])})
	trial := &editor{Message: new(*m)}
	trial.redactQuotes(f)
	if len(trial.lost) > 0 {
		t.found = model.Union(t.found, guesses)
		t.direct = true
	}
	return nil
}

// link makes m's replies point at what m does, and reports whether that is new. A chat's
// lines do not carry their history along, and replies to a reused id go to its first message.
func (s *Set) link(m *model.Message, keys []string) bool {
	if len(keys) == 0 || m.Kind != model.Email || m.TwinOf != model.None && !m.StandsIn {
		return false
	}
	s.keyOf[m.ID] = messageKey(m.Kind, m.MessageID)
	gained := s.Add(messageKey(m.Kind, m.MessageID), &Tombstone{Leads: keys})
	if gained {
		s.publish(m)
		s.newLinks = append(s.newLinks, m)
	}
	return gained
}

// publish lets the replies that have lost their headers find m's tombstone.
func (s *Set) publish(m *model.Message) {
	key := messageKey(m.Kind, m.MessageID)
	s.keyOf[m.ID] = key
	for _, topic := range topicKeys(m) {
		s.Add(topic, &Tombstone{Leads: []string{key}})
	}
}

func topicKeys(m *model.Message) []string {
	switch {
	case m.Claims.Topic == "":
		return nil
	case isPublic(m):
		return []string{topicKey(m.Claims.Topic, m.From.Address), topicKey(m.Claims.Topic, "")}
	}
	return []string{topicKey(m.Claims.Topic, m.From.Address)}
}

// TakeNewLinks returns the messages that have come to lead to forgotten mail since the last
// call. Their stored replies now point at it too, and are to be redacted.
func (s *Set) TakeNewLinks() []*model.Message {
	links := s.newLinks
	s.newLinks = nil
	return links
}

// finderFor returns the finder for the words of the tombstones that some keys lead to.
func (s *Set) finderFor(ctx context.Context, keys []string) (*quoteFinder, error) {
	reached, err := s.follow(ctx, keys)
	if err != nil {
		return nil, err
	}
	isReached := func(key string) bool { return reached[key] }
	has := func(h hash) bool {
		return slices.ContainsFunc(s.owners[h.mark()], isReached) || reached[format1Key] && s.format1.hasWords(h)
	}
	return &quoteFinder{has: has, anyAuthor: reached[format1Key] && s.HasFormat1(), unsure: map[string]bool{}}, nil
}
