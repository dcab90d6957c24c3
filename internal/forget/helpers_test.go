package forget_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/audit"
	"github.com/skein/skein/internal/embedder"
	"github.com/skein/skein/internal/forget"
	"github.com/skein/skein/internal/graphtest"
	"github.com/skein/skein/internal/memory"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/recall"
	"github.com/skein/skein/internal/review"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/view"
	"github.com/skein/skein/sink"
)

var admin = memory.Agent{Name: "ops", Writer: "ops/1", Trust: model.Approved, Admin: true}

// letter returns a mail of a day in January, which quotes those that it answers.
func letter(id string, day int, from, text string, answers ...connectors.Message) connectors.Message {
	m := graphtest.Mail(id, text)
	m.Subject, m.Date, m.From = "About "+id, time.Date(2026, 1, day, 0, 0, 0, 0, time.UTC), connectors.Address{Address: from + "@example.com", Name: from + " Tester"}
	for _, parent := range answers {
		m.InReplyTo, m.Subject, m.To = parent.ID, "Re: "+parent.Subject, []connectors.Address{parent.From}
		m.Text += "\n\n" + parent.From.Name + " <" + parent.From.Address + "> wrote:\n> " + strings.ReplaceAll(parent.Text, "\n", "\n> ")
	}
	return m
}

type site struct {
	graphtest.Collection
	t      *testing.T
	handle *store.Handle
	desk   review.Desk
}

func newSite(t *testing.T, s graphtest.Store) site {
	c, h := s.NewCollection(t), (*store.Handle)(s.Store)
	shelf := memory.NewShelf(h, c, func(context.Context) (embedder.Embedder, error) { return nil, errors.New("no model") })
	return site{c, t, h, review.Desk{Collection: c, Shelf: shelf, Agent: admin}}
}

func (s site) must(err error) {
	if s.t.Helper(); err != nil {
		s.t.Fatal(err)
	}
}

func (s site) sync(source, run string, messages ...connectors.Message) sink.Summary {
	s.t.Helper()
	summary, err := sink.Sync(s.t.Context(), s.Store, sink.Source{Name: source, Run: run, Collection: s.Name(), Connector: connectors.Only(connectors.Batch{Messages: messages})})
	s.must(err)
	return summary
}

func (s site) remember(agent string, d memory.Draft) string {
	s.t.Helper()
	r, err := s.desk.Shelf.Remember(s.t.Context(), memory.Agent{Name: agent, Writer: agent + "/1", Trust: model.Normal}, d, recall.Stored)
	s.must(err)
	return r.ID.String()
}

func (s site) memories() (texts []string) {
	s.t.Helper()
	found, err := s.desk.Shelf.Recall(s.t.Context(), admin, memory.Query{})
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
	if s.must(err); *report.Observed != report.Predicted {
		s.t.Errorf("predicted %+v, observed %+v", report.Predicted, *report.Observed)
	}
	_, err = audit.Verify(s.t.Context(), s, "")
	s.must(err)
	entries, err := audit.Find(s.t.Context(), s, nil, audit.Filter{NoReads: true, Run: report.ID})
	if s.must(err); len(entries) < 2 {
		s.t.Errorf("the audit log has %+v, want a beginning and an end", entries)
	}
	return report.Predicted
}

func (s site) forget(what, id string) forget.Effect {
	s.t.Helper()
	return s.run(forget.Prepare(s.t.Context(), s.handle, s, admin, forget.Target{Type: what, ID: id}))
}

func (s site) export() string {
	var all strings.Builder
	s.must(view.Export(s.t.Context(), s, &all, func(int) {}))
	return all.String()
}

func (s site) shape() string { return strings.Join(s.Shape(), ", ") }

func equal[T comparable](t *testing.T, what string, got, want T) {
	if t.Helper(); got != want {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}
