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

// A trace collects the keys by which one message points at forgotten mail.
type trace struct {
	// claimed are the keys from its reply headers. They always count.
	claimed []string
	// guessed are the keys from the authors that it quotes, from a parent that was never stored,
	// and from its subject if it has no reply headers. They could refer to other mail, so they
	// count only if the message really quotes the forgotten words.
	guessed []string
	// found is the result: the keys of the tombstones that the message does point at.
	found []string
	// direct is true if it points at one itself, and not only through the mail that it answers.
	direct bool
}

// startTrace returns m's claimed and guessed keys. It reads no tombstone but those of format 1.
func (s *Set) startTrace(m *model.Message) *trace {
	t := &trace{claimed: []string{ownKey(m)}}
	for _, id := range slices.Concat(m.Claims.Parents, m.Claims.Ancestors) {
		t.claimed = append(t.claimed, messageKey(m.Kind, id))
	}
	if len(m.Claims.Parents) > 0 {
		t.guessed = append(t.guessed, unseenKey(m.Claims.Parents[0]))
	}
	authors := quotedAuthors(m)
	for _, address := range authors {
		t.guessed = append(t.guessed, senderKey(address))
	}
	if s.format1.isAnswered(m) {
		t.claimed = append(t.claimed, format1Key)
	} else if s.format1.mayBeQuoted(m, authors) {
		t.guessed = append(t.guessed, format1Key)
	}
	t.guessed = append(t.guessed, guessesByTopic(m)...)
	return t
}

// guessesByTopic returns the keys of the mail that m may answer, if it quotes something and has no parent.
func guessesByTopic(m *model.Message) (keys []string) {
	if len(m.Claims.Parents) > 0 || m.ParentStored || m.Claims.Topic == "" || m.Text == m.OwnText {
		return nil
	}
	for _, a := range m.Everyone() {
		keys = append(keys, topicKey(m.Claims.Topic, a.Address))
	}
	if isPublic(m) {
		keys = append(keys, topicKey(m.Claims.Topic, ""))
	}
	return keys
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

// writtenBy returns the text that is certain to be by m's sender. That is none for a chat
// message or a document, whose own text still has its quotes.
func writtenBy(m *model.Message) string {
	if m.Kind != model.Email {
		return ""
	}
	return quote.WithoutForward(m.OwnText)
}

// trace finds the tombstones that each message points at. A message that points at one gets a
// tombstone of its own that leads there, so that its replies point there too.
func (s *Set) trace(ctx context.Context, messages []*model.Message, parentOf ParentFinder) ([]*trace, error) {
	traces := make([]*trace, len(messages))
	parallel.Each(ctx, len(messages), func(i int) { traces[i] = s.startTrace(messages[i]) })
	var (
		keys  []string
		queue []int
	)
	// A reply may come before the message that connects it to forgotten mail. waiting lists the
	// messages to trace again when a key, or their parent's id, gains a lead.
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
		gained := s.link(m, t.found)
		if gained {
			for _, key := range append(topicKeys(m), messageKey(m.Kind, m.MessageID), m.ID.String()) {
				queue = append(queue, waiting[key]...)
			}
		}
	}
	return traces, nil
}

// resolveClaims adds to t.found the tombstones that m's claims lead to. For a reply in between,
// it adds that reply's leads and not the reply, so that chains stay short in a long thread.
func (s *Set) resolveClaims(m *model.Message, t *trace) {
	// A parent that no header names is lost when it is deleted, so remember it under m's own key.
	if parent := s.keyOf[m.Parent]; m.ParentStored && parent != "" && len(m.Claims.Parents) == 0 {
		s.Add(ownKey(m), &Tombstone{Leads: []string{parent}})
	}
	for _, key := range t.claimed {
		claimed := s.get(key)
		isForgotten := len(claimed.Words) > 0 || key == format1Key
		if isForgotten || key == ownKey(m) && len(claimed.Leads) > 0 {
			t.direct = true
		}
		if s.forgotten[key] != nil && !slices.Contains(t.found, key) {
			s.addFragments(m, key)
		}
		if isForgotten {
			t.found = append(t.found, key)
		}
		t.found = append(t.found, claimed.Leads...)
	}
	t.found = model.Union(t.found, nil)
}

// resolveGuesses adds to t.found the guessed keys that have a tombstone, if m quotes its words.
func (s *Set) resolveGuesses(ctx context.Context, m *model.Message, t *trace, parentOf ParentFinder) error {
	guesses := s.takeGuesses(t)
	if len(guesses) > 0 && len(t.found) == 0 && parentOf != nil {
		parent, err := parentOf(ctx, m)
		if err != nil {
			return err
		}
		if parent != nil { // Where m quotes its parent's sender, it quotes the parent, which is not forgotten.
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
	// Anyone can send mail under a missing parent's id. If that is the only guess, the quote must name the sender.
	f.attributedOnly = len(m.Claims.Parents) > 0 && slices.Equal(guesses, []string{unseenKey(m.Claims.Parents[0])})
	trial := &editor{Message: new(*m)}
	trial.redactQuotes(f)
	if len(trial.lost) > 0 {
		t.found = model.Union(t.found, guesses)
		t.direct = true
	}
	return nil
}

// takeGuesses removes from t.guessed the keys that have a tombstone, and returns them.
// The others stay, since they may get one before the message is traced again.
func (s *Set) takeGuesses(t *trace) (taken []string) {
	var left []string
	for _, key := range t.guessed {
		if guessed := s.get(key); key == format1Key || len(guessed.Leads)+len(guessed.Words) > 0 {
			taken = append(taken, key)
		} else {
			left = append(left, key)
		}
	}
	t.guessed = left
	return taken
}

// link makes m's replies point at the given keys too, and reports whether that is new. It skips
// chat, whose messages do not quote their history, and a twin that receives no replies.
func (s *Set) link(m *model.Message, keys []string) bool {
	if len(keys) == 0 || m.Kind != model.Email || m.TwinOf != model.None && !m.StandsIn {
		return false
	}
	s.keyOf[m.ID] = messageKey(m.Kind, m.MessageID)
	gained := s.Add(messageKey(m.Kind, m.MessageID), &Tombstone{Leads: keys})
	if gained {
		s.indexByTopic(m)
		s.newLinks = append(s.newLinks, m)
	}
	return gained
}

// indexByTopic lets replies without reply headers find m's tombstone, by its subject or by m's id.
func (s *Set) indexByTopic(m *model.Message) {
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

// TakeNewLinks returns the messages that have begun to point at forgotten mail since the last
// call. Their stored replies now point at it too, so the caller must redact those.
func (s *Set) TakeNewLinks() []*model.Message {
	links := s.newLinks
	s.newLinks = nil
	return links
}

// finderFor returns a finder for the words of the tombstones under the keys, and of all that those lead to.
func (s *Set) finderFor(ctx context.Context, keys []string) (*quoteFinder, error) {
	reached, err := s.follow(ctx, keys)
	if err != nil {
		return nil, err
	}
	isReached := func(key string) bool { return reached[key] }
	has := func(h hash) bool {
		return slices.ContainsFunc(s.keysByWord[h.mark()], isReached) || reached[format1Key] && s.format1.hasWords(h)
	}
	return &quoteFinder{has: has, anyAuthor: reached[format1Key] && s.HasFormat1(), struckUnsure: map[string]bool{}}, nil
}
