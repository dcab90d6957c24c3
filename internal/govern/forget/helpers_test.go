package forget_test

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/export"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/govern/review"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/sink"
)

var admin = memory.Agent{Name: "ops", Writer: "ops/1", Trust: model.Approved, Admin: true}

// letter returns a mail of a day in January, which quotes those that it answers.
func letter(id string, day int, from, text string, answers ...connectors.Message) connectors.Message {
	m := graphtest.Mail(id, text)
	m.Subject = "About " + id
	m.Date = time.Date(2026, 1, day, 0, 0, 0, 0, time.UTC)
	m.From = connectors.Address{Address: from + "@example.com", Name: from + " Tester"}
	for _, parent := range answers {
		m.InReplyTo = parent.ID
		m.Subject = "Re: " + parent.Subject
		m.To = []connectors.Address{parent.From}
		m.Text += "\n\n" + parent.From.Name + " <" + parent.From.Address + "> wrote:\n> " + strings.ReplaceAll(parent.Text, "\n", "\n> ")
	}
	return m
}

// forwarded returns a mail that passes another on, and has no header that names it.
func forwarded(id string, day int, from string, original connectors.Message) connectors.Message {
	text := "See below.\n\n---------- Forwarded message ----------\nFrom: " + original.From.Name + " <" + original.From.Address + ">\n" +
		"Date: Mon, 5 Jan 2026\nSubject: " + original.Subject + "\n\n" + original.OwnText
	m := letter(id, day, from, text)
	m.Subject = "Fwd: " + original.Subject
	m.Attachments = original.Attachments
	return m
}

func attachment(name, text string) []connectors.Attachment {
	return []connectors.Attachment{{Name: name, Type: "text/plain", Size: int64(len(text)), Content: []byte(text)}}
}

// A tester is a test, or one run of a property.
type tester interface {
	graphtest.T
	Errorf(format string, args ...any)
}

type site struct {
	graphtest.Collection
	t        tester
	handle   *store.Handle
	queue    review.Queue
	location string
}

func newSite(t tester, s graphtest.Store) site {
	c := s.NewCollection(t)
	h := (*store.Handle)(s.Store)
	memories := memory.NewStore(c, func(context.Context) (embedder.Embedder, error) { return nil, errors.New("no model") })
	return site{c, t, h, review.Queue{Collection: c, Memories: memories, Agent: admin}, s.Location}
}

func (s site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("%v", err)
	}
}

func (s site) sync(source, run string, messages ...connectors.Message) sink.Summary {
	s.t.Helper()
	summary, err := sink.Sync(s.t.Context(), s.Store, sink.Source{Name: source, Run: run, Collection: s.Name(), Connector: connectors.Only(connectors.Batch{Messages: messages})})
	s.must(err)
	return summary
}

func (s site) remember(agent string, d memory.Input) string {
	s.t.Helper()
	r, err := s.queue.Memories.Remember(s.t.Context(), memory.Agent{Name: agent, Writer: agent + "/1", Trust: model.Normal}, d, lookup.Stored)
	s.must(err)
	return r.ID.String()
}

func (s site) memories() (texts []string) {
	s.t.Helper()
	found, err := s.queue.Memories.Recall(s.t.Context(), admin, memory.Query{})
	s.must(err)
	for _, m := range found.Memories {
		texts = append(texts, m.Text)
	}
	return texts
}

// run checks that a plan does what it predicts, and that the audit log is whole.
func (s site) run(plan *forget.Plan, err error) forget.Effect {
	s.t.Helper()
	s.must(err)
	report, err := plan.Run(s.t.Context())
	s.must(err)
	if *report.Observed != report.Predicted {
		s.t.Errorf("predicted %+v, observed %+v", report.Predicted, *report.Observed)
	}
	_, err = audit.Verify(s.t.Context(), s, "")
	s.must(err)
	entries, err := audit.Find(s.t.Context(), s, nil, audit.Filter{NoReads: true, Run: report.ID})
	s.must(err)
	if len(entries) < 2 {
		s.t.Errorf("the audit log has %+v, want a beginning and an end", entries)
	}
	return report.Predicted
}

func (s site) forget(what, id string) forget.Effect {
	s.t.Helper()
	return s.run(forget.Prepare(s.t.Context(), s.handle, s, admin, forget.Target{Type: what, ID: id}))
}

func (s site) prepare(target forget.Target) *forget.Plan {
	s.t.Helper()
	plan, err := forget.Prepare(s.t.Context(), s.handle, s, admin, target)
	s.must(err)
	return plan
}

func (s site) setRetention(days int) {
	s.t.Helper()
	_, err := gate.Change(s.t.Context(), s, audit.Actor{}, func(p *gate.Policy) error {
		p.RetentionDays = days
		return nil
	})
	s.must(err)
}

// stored returns the only message with a Message-ID.
func (s site) stored(messageID string) *model.Message {
	s.t.Helper()
	found, err := review.Named(s.t.Context(), s, messageID)
	s.must(err)
	if len(found) != 1 {
		s.t.Fatalf("%d messages have the id %s", len(found), messageID)
	}
	return found[0]
}

// isWhole checks that some mails are stored, visible and as they were sent.
func (s site) isWhole(mails ...connectors.Message) {
	s.t.Helper()
	for _, sent := range mails {
		m := s.stored(sent.ID)
		equal(s.t, sent.ID, m.Subject+"\n"+m.Text+"\n"+m.OwnText, sent.Subject+"\n"+sent.Text+"\n"+sent.OwnText)
		equal(s.t, sent.ID+" is held", m.Hold != nil, false)
		equal(s.t, "recipients of "+sent.ID, len(m.To)+len(m.Cc), len(sent.To)+len(sent.Cc))
		for i, a := range sent.Attachments {
			equal(s.t, "attachment of "+sent.ID, m.Attached[m.Attachments[i].Digest], string(a.Content))
		}
	}
}

// lacks checks that some words are in no export, no memory and no byte of a SQLite file.
func (s site) lacks(words ...string) {
	s.t.Helper()
	all := s.export() + strings.Join(s.memories(), "\n")
	for _, suffix := range []string{"", "-wal"} {
		file, _ := os.ReadFile(s.location + suffix) // Neo4j has none.
		all += string(file)
	}
	all = strings.ToLower(all)
	for _, w := range words {
		if i := strings.Index(all, w); i >= 0 {
			s.t.Errorf("%q is still there: %q", w, all[max(0, i-200):min(len(all), i+50)])
		}
	}
}

// listed describes the items of a report, in sorted order.
func listed(items []forget.Item) string {
	var lines []string
	for _, item := range items {
		line := strings.TrimSpace(item.Change + " " + cmp.Or(item.MessageID, item.Opening))
		for _, words := range item.Words {
			line += " [" + words.In + ": " + words.Text + "]"
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func (s site) export() string {
	var all strings.Builder
	s.must(export.Write(s.t.Context(), s, &all, func(int) {}))
	return all.String()
}

func (s site) shape() string { return strings.Join(s.Shape(), ", ") }

func equal[T comparable](t tester, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}
