package sink_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/sink"
)

const invoice = "Please pay the invoice for the fence panels into account 1234 by Friday."

func editable(m connectors.Message) connectors.Message {
	m.Editable = true
	return m
}

func texts(c graphtest.Collection) (texts []string) {
	for _, m := range c.All() {
		texts = append(texts, m.Text)
	}
	return texts
}

func TestSecondCopyUnderOneID(t *testing.T) {
	var (
		footed = invoice + "\n\nSent to you by the allotment society."
		forged = strings.Replace(invoice, "1234", "9999", 1)
		cut    = invoice[:24]
	)
	listed := with(mail("a", footed), func(m *connectors.Message) { m.List = "allotment.example.com" })
	partial := with(mail("a", cut), func(m *connectors.Message) { m.Partial = true })
	read := func(text string, reader int, digest string) connectors.Message {
		return with(mail("a", text), func(m *connectors.Message) {
			m.Reader = reader
			m.Digest = digest
		})
	}
	cases := map[string]struct {
		first, second connectors.Message
		summary       sink.Summary
		want          []string
	}{
		"the same mail":                {mail("a", invoice), mail("a", invoice), sink.Summary{Unchanged: 1}, []string{invoice}},
		"with a list's footer":         {mail("a", invoice), listed, sink.Summary{Unchanged: 1}, []string{invoice}},
		"without a list's footer":      {listed, mail("a", invoice), sink.Summary{Unchanged: 1}, []string{footed}},
		"a forgery":                    {mail("a", invoice), mail("a", forged), sink.Summary{New: 1}, []string{invoice, forged}},
		"a fuller copy":                {partial, mail("a", invoice), sink.Summary{Updated: 1}, []string{invoice}},
		"a partial copy":               {mail("a", invoice), partial, sink.Summary{Unchanged: 1}, []string{invoice}},
		"an edit":                      {editable(mail("a", invoice)), editable(mail("a", forged)), sink.Summary{Updated: 1}, []string{forged}},
		"an edit of mail":              {mail("a", invoice), editable(mail("a", forged)), sink.Summary{New: 1}, []string{invoice, forged}},
		"mail after a line":            {editable(mail("a", forged)), mail("a", invoice), sink.Summary{New: 1}, []string{forged, invoice}},
		"a newer reader":               {read("garbled", 1, "x"), read(invoice, 2, "x"), sink.Summary{Updated: 1}, []string{invoice}},
		"an older reader":              {read(invoice, 2, "x"), read("garbled", 1, "x"), sink.Summary{Unchanged: 1}, []string{invoice}},
		"a newer reader's other bytes": {read(invoice, 1, "x"), read(invoice+"!", 2, "y"), sink.Summary{Unchanged: 1}, []string{invoice}},
	}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		for name, tc := range cases {
			t.Run(name, func(t *testing.T) {
				c := s.NewCollection(t)
				c.Add(tc.first)
				equal(t, "summary", c.Add(tc.second), tc.summary)
				equal(t, "texts", texts(c), tc.want)
				equal(t, "messages", len(c.Shape()), len(tc.want))

				revision := c.Now().Revision
				equal(t, "summary of a repeat", c.Add(tc.first, tc.second), sink.Summary{Unchanged: 2})
				equal(t, "revision after a repeat", c.Now().Revision, revision)
			})
		}
	})
}

func TestALineCannotChangeMailInEitherOrder(t *testing.T) {
	line := with(editable(mail("a", invoice, "other")), func(m *connectors.Message) {
		m.From = connectors.Address{}
		m.Sighting.Place = "notes"
	})
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		for _, order := range [][]connectors.Message{{line, mail("a", invoice)}, {mail("a", invoice), line}} {
			c := s.NewCollection(t)
			for _, m := range append(order, mail("other", "Unrelated.")) {
				c.Add(m)
			}
			equal(t, "graph", c.Shape(), []string{"a in a", "other in other"})
			equal(t, "sender", c.All()[0].From.Address, "ada@example.com")
		}
	})
}

func TestRereadingAnOldFileUndoesNoEdit(t *testing.T) {
	in := func(place, text, label string) connectors.Message {
		return with(editable(mail("a", text)), func(m *connectors.Message) { m.Sighting = connectors.Sighting{Place: place, Labels: []string{label}} })
	}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		c.Add(in("monday", "old", "todo"), in("tuesday", "new", "done"))
		c.Add(in("monday", "old", "done"))
		equal(t, "texts", texts(c), []string{"new"})
		equal(t, "labels", c.All()[0].Labels(), []string{"done"})
	})
}

func TestExportKeepsEveryField(t *testing.T) {
	day := func(n int) func(*connectors.Message) {
		return func(m *connectors.Message) { m.Date = time.Date(2026, 1, n, 9, 0, 0, 200_000, time.UTC) }
	}
	full := with(mail("full", "Yes.\n\n> Can we sign?\n", "a"), func(m *connectors.Message) {
		m.OwnText = "Yes."
		m.Subject = "Re: 租约"
		m.Bulk = true
		m.Conversation = "lease"
		m.To = []connectors.Address{{Address: "b@example.com"}}
		m.Cc = []connectors.Address{{Name: "Night Shift"}}
		m.ReplyTo = []connectors.Address{{Address: "desk@example.com", Name: "Desk"}}
		m.Bcc = []connectors.Address{{Address: "U7"}}
		m.Attachments = []connectors.Attachment{{Name: "lease.pdf", Type: "application/pdf", Size: 812}}
		m.Sighting = connectors.Sighting{Place: "INBOX", ProviderID: "7", Labels: []string{"Unread"}}
	})
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		// The twin is the older, so the export has it before the first.
		c.Add(with(mail("a", invoice), day(2)), with(mail("a", "Another matter."), day(1)), with(full, day(3)), mail("empty", ""), editable(mail("line", "Edit me.")))
		other := restored(t, s, c)
		equal(t, "graph", other.Shape(), c.Shape())
		fromExport := cmpopts.IgnoreFields(model.Sighting{}, "FromExport")
		if diff := cmp.Diff(c.All(), other.All(), cmpopts.IgnoreTypes(model.ID{}), fromExport); diff != "" {
			t.Errorf("messages (-exported +imported):\n%s", diff)
		}
		equal(t, "summary of the mail again", other.Add(mail("a", "Another matter."), mail("a", invoice)), sink.Summary{Unchanged: 2})
	})
}

func TestEditKeepsUnchangedChunksAndDropsFormerPeople(t *testing.T) {
	long := strings.Repeat("The roof needs new slates. ", 25) + "\n\n"
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		chunks := func() (ids []model.ID) {
			pending, err := c.Backlog(t.Context(), 10)
			if err != nil {
				t.Fatal(err)
			}
			for _, p := range pending {
				ids = append(ids, p.Chunk)
			}
			return ids
		}
		c.Add(editable(mail("a", long+strings.Repeat("Gutters. ", 40))))
		before := chunks()
		c.Add(with(editable(mail("a", long+strings.Repeat("Chimney. ", 40))), func(m *connectors.Message) { m.From.Address = "ben@example.com" }))
		if after := chunks(); len(before) != 2 || len(after) != 2 || before[0] != after[0] || before[1] == after[1] {
			t.Errorf("chunks went from %v to %v; want the first kept and the second replaced", before, after)
		}
		if stats, err := c.Stats(t.Context()); err != nil || stats.People != 1 {
			t.Errorf("Stats = %+v, %v; want one person", stats, err)
		}
	})
}
