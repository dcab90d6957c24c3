package sink_test

import (
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/inbox"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/sink"
)

// copyWith returns the copy of the invoice that has a provider's id, and a Reply-To unless that is "".
func copyWith(item, replyTo string, changes ...func(*connectors.Message)) connectors.Message {
	m := mail("a", invoice)
	m.Reader = 3
	m.Digest = "bytes of " + item
	m.Sighting = connectors.Sighting{Place: "INBOX", ProviderID: item}
	if replyTo != "" {
		m.ReplyTo = []connectors.Address{{Address: replyTo}}
	}
	for _, change := range changes {
		change(&m)
	}
	return m
}

func TestOnlyItsOwnItemChangesAReplyTo(t *testing.T) {
	const (
		desk  = "desk@example.com"
		thief = "thief@evil.example"
	)
	reader := func(version int) func(*connectors.Message) { return func(m *connectors.Message) { m.Reader = version } }
	partial := func(m *connectors.Message) { m.Partial = true }
	spam := func(m *connectors.Message) { m.Verdict = "spam" }
	record := func(m *connectors.Message) { m.Editable = true }
	type copies = []connectors.Message
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		for name, tc := range map[string]struct {
			copies copies
			want   string
		}{
			"a later copy":               {copies{copyWith("1", desk), copyWith("2", thief)}, desk},
			"a later copy that adds one": {copies{copyWith("1", ""), copyWith("2", thief)}, ""},
			"a later copy without one":   {copies{copyWith("1", desk), copyWith("2", "")}, desk},
			"a fuller copy":              {copies{copyWith("1", desk, partial), copyWith("2", thief)}, desk},
			"a fuller copy, read again":  {copies{copyWith("1", "", partial), copyWith("2", thief), copyWith("2", thief, reader(4))}, ""},
			"a copy of held mail":        {copies{copyWith("1", desk, spam), copyWith("2", thief)}, ""},
			"an equal copy of held mail": {copies{copyWith("1", desk, spam), copyWith("2", desk)}, desk},
			"a mail after a record":      {copies{copyWith("1", desk, record), copyWith("2", thief)}, desk},
			"an edit of a record":        {copies{copyWith("1", "", record), copyWith("1", desk, record)}, desk},
			"a newer reader": {
				copies{copyWith("1", "", reader(2)), copyWith("2", "", reader(2)), copyWith("2", thief), copyWith("1", desk)}, desk,
			},
		} {
			c := s.NewCollection(t)
			for _, m := range tc.copies {
				c.Add(m)
			}
			all := c.All()
			if len(all) != 1 {
				t.Fatalf("%s: %d messages", name, len(all))
			}
			var want []model.Address
			if tc.want != "" {
				want = []model.Address{{Address: tc.want}}
			}
			equal(t, name, all[0].ReplyTo, want)
		}
	})
}

func TestAnAccountIsAnOwnAddress(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		commit := func(account string, messages ...connectors.Message) {
			batch := connectors.Batch{Account: account, Messages: messages}
			_, err := sink.Sync(t.Context(), s.Store, sink.Source{Name: "work", Collection: c.Name(), Connector: connectors.Only(batch)})
			if err != nil {
				t.Fatal(err)
			}
		}
		line := connectors.Message{Kind: connectors.Chat, ID: "1", Text: "Hello."}
		line.From = connectors.Address{Address: "slack:UADA", Email: "ada@example.com"}
		lookalike := mail("m", "Hello.")
		lookalike.From = connectors.Address{Address: "eve@evil.example", Name: "ada@example.com"}
		lookalike.ReplyTo = []connectors.Address{{Address: "ada@example.com"}}
		commit("Ada@Example.com", line, lookalike)

		revision := c.Now().Revision
		for _, account := range []string{"ada@example.com", "", "ada", "ada.park", "@example.com", `CORP\ada`} {
			commit(account)
		}
		equal(t, "revision", c.Now().Revision, revision)
		owner, err := inbox.LoadOwner(t.Context(), c)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "own addresses", owner.Addresses, []string{"ada@example.com", "slack:UADA"})
	})
}

func TestOnlyADirectMessageThatAnOwnTokenReadIsUnanswered(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		stateAfter := func(source, account string) inbox.State {
			line := connectors.Message{Kind: connectors.Chat, ID: "1", Text: "Lunch?", ConversationID: "slack:D1"}
			line.From = connectors.Address{Address: "slack:UBEN"}
			batch := connectors.Batch{Account: account, Messages: []connectors.Message{line}}
			from := sink.Source{Name: source, Collection: c.Name(), Connector: connectors.Only(batch)}
			_, err := sink.Sync(t.Context(), s.Store, from)
			if err != nil {
				t.Fatal(err)
			}
			owner, err := inbox.LoadOwner(t.Context(), c)
			if err != nil {
				t.Fatal(err)
			}
			_, state := owner.StateOf(c.All())
			return state
		}
		equal(t, "from an export", stateAfter("import", ""), "")
		equal(t, "from the token", stateAfter("slack", "slack:UADA"), inbox.Unanswered)
	})
}
