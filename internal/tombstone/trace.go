package tombstone

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/pace"
	"github.com/skein/skein/internal/quote"
)

// maxAuthors bounds the look-ups for the authors that one message quotes.
const maxAuthors = 1000

// pointers are the keys by which one message may point at forgotten mail.
type pointers struct {
	// claimed are from its reply headers, and always count.
	claimed []string
	// guessed are from the authors that it quotes, and from its subject if it has no reply
	// headers. They may mean other mail, so they count only if it quotes the forgotten words.
	guessed []string
	// found are those of both that have a tombstone and count.
	found []string
}

func (s *Set) pointersOf(m *model.Message) *pointers {
	p := &pointers{claimed: []string{inferredKey(m)}}
	for _, id := range slices.Concat(m.Claims.Parents, m.Claims.Ancestors) {
		p.claimed = append(p.claimed, messageKey(m.Kind, id))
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

// trace returns, for each message, the keys of the tombstones that it points at. A message that
// points at one gets a tombstone of its own that leads there, so that its replies do too.
func (s *Set) trace(ctx context.Context, messages []*model.Message) ([][]string, error) {
	all := make([]*pointers, len(messages))
	pace.Each(ctx, len(messages), func(i int) { all[i] = s.pointersOf(messages[i]) })
	var keys []string
	for i, m := range messages {
		keys = append(keys, messageKey(m.Kind, m.MessageID), mentionKey(m))
		keys = append(keys, all[i].claimed...)
		keys = append(keys, all[i].guessed...)
	}
	if err := s.load(ctx, keys); err != nil {
		return nil, err
	}

	// A reply may come before the message that links it to forgotten mail.
	for linked := true; linked; {
		linked = false
		for i, m := range messages {
			if err := s.resolve(ctx, m, all[i]); err != nil {
				return nil, err
			}
			linked = s.link(m, all[i].found) || linked
		}
	}
	found := make([][]string, len(messages))
	for i, p := range all {
		found[i] = p.found
	}
	return found, nil
}

// resolve moves those of m's pointers that count to p.found.
func (s *Set) resolve(ctx context.Context, m *model.Message, p *pointers) error {
	if parent := s.keyOf[m.Parent]; m.ParentStored && parent != "" && len(m.Claims.Parents) == 0 {
		s.Add(inferredKey(m), &Tombstone{Leads: []string{parent}})
	}
	p.found = append(p.found, s.takeExisting(&p.claimed)...)
	guessed := s.takeExisting(&p.guessed)
	if len(guessed) == 0 {
		return nil
	}
	has, err := s.wordsOf(ctx, guessed)
	if err == nil && quotesAny(m, has) {
		p.found = append(p.found, guessed...)
	}
	return err
}

// takeExisting removes from keys those that lead to forgotten words, and returns them.
func (s *Set) takeExisting(keys *[]string) (existing []string) {
	*keys = slices.DeleteFunc(*keys, func(key string) bool {
		t := s.byKey[key]
		exists := key == format1Key || t != nil && len(t.Words)+len(t.Leads) > 0
		if exists {
			existing = append(existing, key)
		}
		return exists
	})
	return existing
}

// link makes m's replies point at what m does, and reports whether that is new. A chat's
// lines do not carry their history along, and replies to a reused id go to its first message.
func (s *Set) link(m *model.Message, keys []string) bool {
	if len(keys) == 0 || m.Kind != model.Email || m.TwinOf != model.None && !m.StandsIn {
		return false
	}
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
	if m.Claims.Topic == "" {
		return
	}
	s.Add(topicKey(m.Claims.Topic, m.From.Address), &Tombstone{Leads: []string{key}})
	if isPublic(m) {
		s.Add(topicKey(m.Claims.Topic, ""), &Tombstone{Leads: []string{key}})
	}
}

// TakeNewLinks returns the messages that have come to lead to forgotten mail since the last
// call. Their stored replies now point at it too, and are to be redacted.
func (s *Set) TakeNewLinks() []*model.Message {
	links := s.newLinks
	s.newLinks = nil
	return links
}

// wordsOf returns the test for the words of the tombstones that some keys lead to.
func (s *Set) wordsOf(ctx context.Context, keys []string) (func(hash) bool, error) {
	reached, err := s.follow(ctx, keys)
	return func(h hash) bool {
		isReached := func(key string) bool { return reached[key] }
		return slices.ContainsFunc(s.owners[h.mark()], isReached) || reached[format1Key] && s.format1.hasWords(h)
	}, err
}
