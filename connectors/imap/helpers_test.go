package imap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/testkit/dovecottest"
)

var _ interface {
	connectors.Divided
	connectors.Waiter
	io.Closer
} = (*Connector)(nil)

// plainServer is Dovecot with as few extensions as Microsoft 365.
const plainServer = "imap_capability = IMAP4rev1 IDLE UIDPLUS MOVE UNSELECT"

func eachKindOfServer(t *testing.T, test func(t *testing.T, settings []string)) {
	t.Run("CONDSTORE", func(t *testing.T) { test(t, nil) })
	t.Run("plain", func(t *testing.T) { test(t, []string{plainServer}) })
}

func letter(name string) string { return letterFrom("bo@example.com", name) }

func letterFrom(sender, name string) string {
	return fmt.Sprintf("From: %s\nMessage-ID: <%s@example.com>\nSubject: %[2]s\n\nThe text of %[2]s.\n", sender, name)
}

// A fixture is Dovecot behind a script, a connector with tiny batches, and a store.
type fixture struct {
	*dovecottest.Server
	*script
	*memory
	t       *testing.T
	options Options
	limits  limits
	clock   time.Time
	current *Connector
}

func setup(t *testing.T, settings ...string) *fixture {
	t.Helper()
	server := dovecottest.Start(t, settings...)
	f := &fixture{Server: server, script: newScript(t, server.Addr()), memory: newMemory(), t: t, limits: defaultLimits}
	f.options = Options{Host: server.Host, Port: f.port, TLS: tlsNone, Username: server.User, Password: server.Password}
	f.limits.batchMessages, f.limits.window = 2, 4
	f.clock = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	t.Cleanup(f.restart)
	return f
}

func (f *fixture) connector() *Connector {
	f.t.Helper()
	if f.current == nil {
		c, err := New(f.options)
		if err != nil {
			f.t.Fatal(err)
		}
		c.limits, c.now = f.limits, func() time.Time { return f.clock }
		f.current = c
	}
	return f.current
}

// restart makes the next sync use a new connector, with the options as they are then.
func (f *fixture) restart() {
	if f.current != nil {
		f.current.Close()
		f.current = nil
	}
}

// fill delivers a mail for each name.
func (f *fixture) fill(folder, names string) {
	for name := range strings.FieldsSeq(names) {
		f.Deliver(folder, letter(name))
	}
}

// trySync syncs, with fresh records of batches and commands.
func (f *fixture) trySync() error {
	f.batches = nil
	f.forget()
	return f.connector().Sync(f.t.Context(), f.cursor, f.emit)
}

func (f *fixture) sync() {
	f.t.Helper()
	if err := f.trySync(); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) turn(folder string) connectors.Turn {
	f.t.Helper()
	f.batches = nil
	turn, err := f.connector().SyncPart(f.t.Context(), connectors.Stream{Name: folder}, f.cursor, f.emit)
	if err != nil {
		f.t.Fatal(err)
	}
	return turn
}

// holds checks the store's sightings, each written as "subject label label".
func (f *fixture) holds(want ...string) {
	f.t.Helper()
	var got []string
	for _, m := range f.sightings {
		got = append(got, m.Subject+" "+strings.Join(m.Sighting.Labels, " "))
	}
	slices.Sort(got)
	equal(f.t, "sightings", got, want)
}

// has checks the subjects of the store's sightings.
func (f *fixture) has(want string) {
	f.t.Helper()
	var got []string
	for _, m := range f.sightings {
		got = append(got, m.Subject)
	}
	slices.Sort(got)
	equal(f.t, "stored mail", got, strings.Fields(want))
}

// emitted checks what the last sync's batches carried.
func (f *fixture) emitted(want ...string) {
	f.t.Helper()
	var got []string
	for _, b := range f.batches {
		var words []string
		if b.Live {
			words = append(words, "live")
		}
		for _, m := range b.Messages {
			words = append(words, m.Subject)
		}
		if len(b.Changed) > 0 {
			words = append(words, fmt.Sprint("changed ", len(b.Changed)))
		}
		for _, l := range b.Listings {
			words = append(words, fmt.Sprint("listed ", len(l.ProviderIDs)))
		}
		if len(words) > 0 {
			got = append(got, strings.Join(words, " "))
		}
	}
	equal(f.t, "batches", got, want)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t *testing.T, err error, permanent bool, words string) {
	t.Helper()
	if err == nil || connectors.IsPermanent(err) != permanent || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v (permanent: %v), want one with %q (permanent: %v)", err, connectors.IsPermanent(err), words, permanent)
	}
}

// A memory commits batches as the sink does.
type memory struct {
	mu             sync.Mutex
	cursors, asked map[string]string
	sightings      map[[2]string]connectors.Message
	rejects        map[string][]connectors.Reject
	batches        []connectors.Batch
}

func newMemory() *memory {
	return &memory{
		cursors: map[string]string{}, asked: map[string]string{},
		sightings: map[[2]string]connectors.Message{}, rejects: map[string][]connectors.Reject{},
	}
}

func (m *memory) cursor(_ context.Context, stream connectors.Stream) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.asked[stream.Name] = m.cursors[stream.Name]
	return m.cursors[stream.Name], nil
}

func (m *memory) emit(_ context.Context, b connectors.Batch) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	name := b.Stream.Name
	if before, ok := m.asked[name]; !ok || before != m.cursors[name] {
		return errors.New("the cursor has moved")
	}
	m.cursors[name], m.asked[name], m.batches = b.Cursor, b.Cursor, append(m.batches, b)
	if b.Restart {
		delete(m.rejects, name)
	}
	m.rejects[name] = append(m.rejects[name], b.Rejects...)
	for _, message := range b.Messages {
		m.sightings[[2]string{message.Sighting.Place, message.Sighting.ProviderID}] = message
	}
	for _, s := range b.Changed {
		key := [2]string{s.Place, s.ProviderID}
		if message, ok := m.sightings[key]; ok {
			message.Sighting = s
			m.sightings[key] = message
		} else if b.OnUnknown != nil {
			b.OnUnknown(s)
		}
	}
	for _, s := range b.Withdrawn {
		delete(m.sightings, [2]string{s.Place, s.ProviderID})
	}
	for _, l := range b.Listings {
		maps.DeleteFunc(m.sightings, func(key [2]string, _ connectors.Message) bool {
			return key[0] == l.Place && !slices.Contains(l.ProviderIDs, key[1])
		})
	}
	return nil
}
