package slack

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/testkit/slacktest"
)

type post = slacktest.Message

// A fixture is a workspace, a connector to it, and what that has committed.
type fixture struct {
	*testing.T
	*Connector
	workspace *slacktest.Server
	cursors   map[connectors.Stream]string
	messages  map[string]connectors.Message
	homes     map[string]string // collections, by text
	rejects   []connectors.Reject
	emitted   int
}

func newFixture(t *testing.T, o Options) *fixture {
	f := &fixture{
		T: t, workspace: slacktest.New(t),
		cursors: map[connectors.Stream]string{}, messages: map[string]connectors.Message{}, homes: map[string]string{},
	}
	o.Token = cmp.Or(o.Token, slacktest.BotToken)
	f.restart(o)
	return f
}

func (f *fixture) restart(o Options) {
	f.Helper()
	var err error
	o.BaseURL = f.workspace.URL
	if f.Connector, err = New(o); err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) say(text string) post { return f.workspace.Post(post{Text: text}) }

func (f *fixture) reply(root post, text string) post {
	return f.workspace.Post(post{Channel: root.Channel, Thread: root.TS, User: slacktest.Ben.ID, Text: text})
}

func (f *fixture) cursor(_ context.Context, s connectors.Stream) (string, error) {
	return f.cursors[s], nil
}

func (f *fixture) emit(_ context.Context, b connectors.Batch) error {
	if b.Stream.Name != "" {
		f.cursors[b.Stream] = b.Cursor
	}
	for _, m := range b.Messages {
		f.messages[m.ID], f.homes[m.Text] = m, b.Stream.Collection
	}
	for _, d := range b.Deleted {
		delete(f.messages, d.ID)
	}
	f.emitted += len(b.Messages)
	f.rejects = append(f.rejects, b.Rejects...)
	return nil
}

func (f *fixture) try() error { return f.Sync(f.Context(), f.cursor, f.emit) }

func (f *fixture) sync() {
	f.Helper()
	if err := f.try(); err != nil {
		f.Fatal(err)
	}
}

// receive commits an event, without what it leaves to be fetched.
func (f *fixture) receive(body []byte) connectors.Event {
	f.Helper()
	e, err := f.Receive("application/json", body)
	if err = cmp.Or(err, f.emit(f.Context(), e.Batch)); err != nil {
		f.Fatal(err)
	}
	return e
}

func (f *fixture) complete(e connectors.Event) {
	f.Helper()
	for _, item := range e.Fetch {
		b, err := f.Fetch(f.Context(), item)
		if err = cmp.Or(err, f.emit(f.Context(), b)); err != nil {
			f.Fatal(err)
		}
	}
}

// holds checks the messages' texts, in the order of their ids.
func (f *fixture) holds(want ...string) {
	f.Helper()
	var got []string
	for _, id := range slices.Sorted(maps.Keys(f.messages)) {
		got = append(got, f.messages[id].Text)
	}
	f.equal(got, want)
}

func (f *fixture) equal(got, want any) {
	f.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		f.Errorf("-want +got:\n%s", diff)
	}
}
