package extract

import (
	"strings"
	"testing"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/internal/testkit/llmtest"
)

// sharesNothingWith checks that no shared memory from the model has a word.
func (s *site) sharesNothingWith(word string) {
	s.t.Helper()
	if !strings.Contains(strings.ToLower(s.lastPrompt()), word) {
		s.t.Fatalf("the model was not shown %q: %s", word, s.lastPrompt())
	}
	for _, m := range s.AllMemories() {
		if m.Inferred && m.User == "" && strings.Contains(strings.ToLower(m.Subject+m.Key+m.Text), word) {
			s.t.Errorf("%q is shared with the subject %q and the key %q", m.Text, m.Subject, m.Key)
		}
	}
}

func TestAUsersLabelsStayOutOfSharedMemories(t *testing.T) {
	const (
		alice = "alice@a.example"
		opens = "The clinic opens at 9 on Mondays."
		likes = "I prefer the clinic on Fridays."
	)
	for name, it := range map[string]llmtest.Item{
		"her key":             {Quote: opens, Subject: "clinic", Key: "chemo_day"},
		"a part of her key":   {Quote: opens, Subject: "clinic", Key: "chemo hours"},
		"her key in the text": {Quote: opens, Text: "The chemo clinic opens at 9 on Mondays."},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, ownStore(t), it, llmtest.Item{Quote: likes, Kind: preference, Subject: "clinic", Key: "chemo_day"})
			s.Remember(memory.Input{Text: "The clinic sees her on Mondays.", Subject: "clinic", Key: "chemo_day", User: alice})
			s.Add(from(alice, mail("a", 1, opens+" "+likes)))
			s.run(0)
			s.sharesNothingWith("chemo")
			var keys []string
			for _, m := range s.AllMemories() {
				if m.Text == likes {
					keys = append(keys, m.Key)
				}
			}
			same(t, "the key of her preference", keys, []string{"chemo_day"})
		})
	}
}

func TestAKnownSubjectLendsNoWord(t *testing.T) {
	const price = "The widget price is $1."
	for name, it := range map[string]llmtest.Item{
		"as the subject": {Quote: price, Subject: "Globex widget", Key: "price"},
		"in the text":    {Quote: price, Text: "The globex widget price is $1."},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, ownStore(t), it)
			s.Remember(memory.Input{Text: "The widget price is $299.", Subject: "Globex widget", Key: "price"})
			s.Add(mail("a", 1, price))
			same(t, "dropped", s.run(0).Dropped, map[DropCause]int{Unsupported: 1})
			s.sharesNothingWith("globex")
		})
	}
}

func TestTheHashesOfAForgottenMemoryGoWithItsMessage(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, st graphtest.Store) {
		s := newSite(t, st, facts...)
		hashed := func() int {
			left, err := s.Records(t.Context(), store.RecordQuery{Kind: model.ForgottenQuoteRecord, Scan: true})
			s.must(err)
			return len(left)
		}
		s.Add(mail("a", 1, fee), from("bob@b.example", mail("b", 2, term)), mail("c", 3, dock))
		s.run(0)
		for id := range s.AllMemories() {
			s.Forget("memory", id.String())
		}
		s.Hold("a")
		same(t, "after a hold", hashed(), 3)
		s.Forget("message", "a")
		same(t, "after the message", hashed(), 2)
		s.Forget("person", "bob@b.example")
		same(t, "after the person", hashed(), 1)
		s.Forget("collection", s.Name())
		same(t, "after the collection", hashed(), 0)
	})
}
