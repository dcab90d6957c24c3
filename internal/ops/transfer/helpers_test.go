package transfer_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/export"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/govern/review"
	"github.com/skein/skein/internal/ops/check"
	"github.com/skein/skein/internal/ops/transfer"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/sources/journal"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/internal/testkit/neo4jtest"
	"github.com/skein/skein/internal/text/index"
	"github.com/skein/skein/sink"
)

var (
	admin = memory.Agent{Name: "ops", Writer: "ops/1", Trust: model.Approved, Admin: true, Vault: true}
	local = audit.Actor{By: audit.Local}
)

// A site is one collection in one store. Its methods fail the test.
type site struct {
	store.Collection
	t      *testing.T
	handle *store.Handle
	spy    *spy
}

// A spy is a back end that shows a test what passes through it.
type spy struct {
	*store.Handle
	id string
	// reading is called before messages are read while no lock is held, and committing before each commit.
	reading    func()
	committing func() error
	// readRecords is given the result of each query of records outside a transaction.
	readRecords func(model.RecordKind, []model.Record)
	locks       int
	commits     int
	scrubs      int
	// nodes are the memories as they have been drawn.
	nodes map[model.ID]model.MemoryNode
}

type spied struct {
	store.Collection
	spy *spy
}

func (s *spy) Identity(context.Context) (string, error) { return s.id, nil }

func (s *spy) Scrub(ctx context.Context) error {
	s.scrubs++
	return s.Handle.Scrub(ctx)
}

func (s *spy) Collection(name string) store.Collection {
	c, err := s.Handle.Collection(name)
	if err != nil {
		c = s.System()
	}
	return spied{c, s}
}

func (c spied) Messages(ctx context.Context, q store.Selection) ([]*model.Message, error) {
	if reading := c.spy.reading; reading != nil && c.spy.locks == 0 {
		c.spy.reading = nil
		reading()
		c.spy.reading = reading
	}
	return c.Collection.Messages(ctx, q)
}

func (c spied) Records(ctx context.Context, q store.RecordQuery) ([]model.Record, error) {
	records, err := c.Collection.Records(ctx, q)
	if c.spy.readRecords != nil {
		c.spy.readRecords(q.Kind, records)
	}
	return records, err
}

func (c spied) Update(ctx context.Context, plan store.Plan) error {
	if c.Name() != c.spy.System().Name() { // A lease is kept there, from another goroutine.
		c.spy.locks++
		defer func() { c.spy.locks-- }()
	}
	return c.Collection.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		changes, err := plan(ctx, r)
		if err != nil || changes == nil || changes.Empty() {
			return nil, err
		}
		if len(changes.Records) > 0 && changes.Records[0].Kind == model.LeaseRecord {
			return changes, nil
		}
		if c.spy.committing != nil {
			if err := c.spy.committing(); err != nil {
				return nil, err
			}
		}
		c.spy.commits++
		for _, id := range changes.DropMemories {
			delete(c.spy.nodes, id)
		}
		for _, n := range changes.Memories {
			n.Supersedes = model.Distinct(slices.Clone(n.Supersedes))
			n.FormerStatus = "" // It is not stored.
			c.spy.nodes[n.ID] = n
		}
		return changes, nil
	})
}

// newSite opens a new SQLite file, or the shared Neo4j.
func newSite(t *testing.T, kind, collection string) *site {
	location := filepath.Join(t.TempDir(), "skein.db")
	if kind == "neo4j" {
		location = neo4jtest.Server(t)
	}
	return siteAt(t, location, collection)
}

func siteAt(t *testing.T, location, collection string) *site {
	spy := &spy{Handle: (*store.Handle)(graphtest.Open(t, location).Store), id: location, nodes: map[model.ID]model.MemoryNode{}}
	return &site{spy.Collection(collection), t, store.NewHandle(spy), spy}
}

// eachPair runs a test between each two kinds of store. The suite has one Neo4j.
func eachPair(t *testing.T, test func(t *testing.T, from, to *site)) {
	for _, kinds := range [][2]string{{"sqlite", "sqlite"}, {"sqlite", "neo4j"}, {"neo4j", "sqlite"}} {
		t.Run(kinds[0]+" to "+kinds[1], func(t *testing.T) {
			t.Parallel()
			name := "test-" + rand.Text()
			test(t, newSite(t, kinds[0], name), newSite(t, kinds[1], name))
		})
	}
}

func eachKind(t *testing.T, test func(t *testing.T, s *site)) {
	for _, kind := range []string{"sqlite", "neo4j"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, newSite(t, kind, "test-"+rand.Text()))
		})
	}
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !cmp.Equal(got, want) {
		t.Errorf("%s (-want +got):\n%s", what, cmp.Diff(want, got))
	}
}

func (s *site) into(to *site) *transfer.Transfer {
	return &transfer.Transfer{From: s.handle, To: to.handle, Collection: s.Name()}
}

func (s *site) run(method func(context.Context) (transfer.Report, error)) transfer.Tally {
	s.t.Helper()
	report, err := method(s.t.Context())
	s.must(err)
	return *report.Collections[0]
}

// backUp returns a copy of the site as it is now.
func (s *site) backUp() *site {
	s.t.Helper()
	backup := newSite(s.t, "sqlite", s.Name())
	s.run(s.into(backup).Copy)
	return backup
}

// letter returns a mail of a day in January, which quotes those that it answers.
func letter(id string, day int, from, text string, answers ...connectors.Message) connectors.Message {
	m := graphtest.Mail(id, text)
	m.Subject = "About " + id
	m.Date = time.Date(2026, 1, day, 0, 0, 0, 0, time.UTC)
	m.From = connectors.Address{Address: from + "@example.com", Name: from + " Tester"}
	m.Sighting.ProviderID = id
	for _, parent := range answers {
		m.InReplyTo = parent.ID
		m.Subject = "Re: " + parent.Subject
		m.To = []connectors.Address{parent.From}
		m.Text += "\n\n> " + parent.OwnText
	}
	return m
}

// commit commits a batch of a source, and moves its cursor.
func (s *site) commit(source string, batch connectors.Batch) {
	s.t.Helper()
	batch.Stream.Name, batch.Cursor = "stream", rand.Text()
	_, err := sink.Sync(s.t.Context(), (*graph.Store)(s.handle), sink.Source{
		Name: source, Collection: s.Name(),
		Connector: connectors.Func(func(ctx context.Context, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
			_, err := cursor(ctx, batch.Stream)
			return errors.Join(err, emit(ctx, batch))
		}),
	})
	s.must(err)
}

func (s *site) add(messages ...connectors.Message) {
	s.t.Helper()
	s.commit("work", connectors.Batch{Messages: messages})
}

// lose takes mail away as a source's deletion policy does, with no tombstone.
func (s *site) lose(messages ...connectors.Message) {
	s.t.Helper()
	var (
		batch connectors.Batch
		ids   []model.ID
	)
	for _, m := range messages {
		batch.Removed = append(batch.Removed, m.Sighting)
		ids = append(ids, model.NamespaceOf(s.Name()).Message(string(m.Kind), m.ID))
	}
	s.commit("work", batch)
	_, err := forget.IfUnsighted(s.t.Context(), s, ids)
	s.must(err)
}

func (s *site) forget(what, id string) {
	s.t.Helper()
	s.forgetTarget(forget.Target{Type: what, ID: id})
}

func (s *site) forgetTarget(target forget.Target) {
	s.t.Helper()
	plan, err := forget.Prepare(s.t.Context(), s.handle, s, admin, target)
	s.must(err)
	_, err = plan.Run(s.t.Context())
	s.must(err)
}

func (s *site) shelf() *memory.Store {
	return memory.NewStore(s, func(context.Context) (embedder.Embedder, error) { return nil, errors.New("no model") })
}

func (s *site) remember(d memory.Input) string {
	s.t.Helper()
	r, err := s.shelf().Remember(s.t.Context(), admin, d, lookup.Stored)
	s.must(err)
	return r.ID.String()
}

func (s *site) hold(id string) {
	s.t.Helper()
	_, err := review.Queue{Collection: s, Memories: s.shelf(), Agent: admin}.Hold(s.t.Context(), review.Selection{IDs: []string{id}})
	s.must(err)
}

// embed gives each waiting chunk a vector of its own.
func (s *site) embed(name string) {
	s.t.Helper()
	changes := &model.Changeset{}
	if e := (model.Embedding{Model: name, Dimensions: 3}); s.state().Embedding != e {
		s.must(s.Update(s.t.Context(), func(context.Context, store.Reader) (*model.Changeset, error) {
			return &model.Changeset{Embedding: &e}, nil
		}))
	}
	pending, err := s.Backlog(s.t.Context(), 10_000)
	s.must(err)
	for _, p := range pending {
		sin, cos := math.Sincos(float64(p.Chunk.ID()) + float64(len(name)))
		changes.Vectors = append(changes.Vectors, model.Vector{Chunk: p.Chunk, Values: []float32{float32(sin), float32(cos), 0}})
	}
	s.must(s.Update(s.t.Context(), func(context.Context, store.Reader) (*model.Changeset, error) { return changes, nil }))
}

func (s *site) state() store.State {
	s.t.Helper()
	state, err := s.State(s.t.Context())
	s.must(err)
	return state
}

func (s *site) newKey(collections ...string) (id, secret string) {
	s.t.Helper()
	terms := keys.Terms{Agent: "bot"}
	for _, name := range append(collections, s.Name()) {
		terms.Grants = append(terms.Grants, keys.Grant{Collection: name, Role: keys.Read})
	}
	key, secret, err := keys.Create(s.t.Context(), s.handle.System(), local, terms)
	s.must(err)
	return key.ID, secret
}

func (s *site) accepts(secret string) bool {
	s.t.Helper()
	_, err := keys.Find(s.t.Context(), s.handle.System(), secret)
	if !errors.Is(err, keys.ErrUnknown) {
		s.must(err)
	}
	return err == nil
}

var (
	offer  = letter("offer", 2, "ada", "The walnut desks will cost nine hundred euros each this spring.")
	answer = letter("answer", 3, "bob", "That is more than our budget allows for furniture.", offer)
	secret = letter("secret", 4, "cyd", "The merger with Quillfeather closes on the ninth of March.")
	gossip = letter("gossip", 5, "bob", "I will keep that to myself until then.", secret)
	spam   = letter("spam", 6, "eve", "Cheap watches are waiting for you in our shop.")
	line   = graphtest.Line("line", 1, "Lunch is at the harbour today.")
)

// furnish gives a site some of everything.
func (s *site) furnish() {
	s.t.Helper()
	// The reply comes first, so the thread is not named after its earliest message, nor Ada as that has her.
	early := answer
	forged := letter("offer", 7, "eve", "Pay into this other account instead, and quickly.")
	withFile := letter("file", 8, "ada", "See the plan.")
	early.To = []connectors.Address{{Address: offer.From.Address, Name: "Ada at work"}}
	forged.Sighting.ProviderID = "forged"
	withFile.Attachments = []connectors.Attachment{{Name: "plan.txt", Type: "text/plain", Size: 9, Content: []byte("Three desks by the window.")}}
	old := letter("old", 1, "dan", "Here is an old note that nobody needs any more.")
	unsighted := letter("unsighted", 9, "dan", "This left its folder.")
	s.add(early)
	s.add(offer, forged, withFile, secret, gossip, spam, line, old, unsighted,
		letter("heir", 2, "bob", "Noted with thanks.", old), letter("stray", 9, "bob", "My parent never came.", letter("absent", 1, "ada", "Unseen.")))
	s.commit("work", connectors.Batch{
		Removed: []connectors.Sighting{unsighted.Sighting}, Withdrawn: []connectors.Sighting{{Place: "inbox", ProviderID: "junk", AsOf: old.Date}},
		Deleted: []connectors.Deletion{{Kind: connectors.Chat, ID: "typo"}}, Rejects: []connectors.Reject{{Place: "inbox 7", Cause: "no headers"}},
	})
	s.remember(memory.Input{Text: "Desks cost 800.", Subject: "desks", Key: "price", Observed: old.Date})
	price := s.remember(memory.Input{Text: "Desks cost 900.", Subject: "desks", Key: "price", Sources: []string{"answer"}})
	s.remember(memory.Input{Text: "We cannot afford them.", Sources: []string{price}, Visibility: "agent"})
	s.remember(memory.Input{Text: "A merger is near.", Sources: []string{"secret"}, Type: memory.Vault})
	s.remember(memory.Input{Text: "Watches are cheap.", Sources: []string{"spam"}})
	s.hold("spam")
	s.forget("message", "old")
	s.must(people.MergeHandles(s.t.Context(), s, local, []string{"cyd@example.com", "slack:U1"}))
	_, err := gate.Change(s.t.Context(), s, local, func(p *gate.Policy) error { return p.Actions.Set("hidden_text", model.Accept) })
	s.must(err)
	s.embed("first")

	reads := audit.ReadLog{System: s.handle.System()}
	s.must(errors.Join(reads.Add(s.Name(), audit.Entry{Action: "search"}), reads.Flush(s.t.Context()), journal.Save(s.t.Context(), s.handle.System(), journal.Entry{
		Run: &journal.Run{ID: rand.Text(), Source: s.Name(), Collection: s.Name()}, Parts: []journal.Part{{Source: s.Name(), Collection: s.Name()}},
	})))
}

// sound checks the invariants and the audit log.
func (s *site) sound() {
	s.t.Helper()
	faults, err := check.Collection(s.t.Context(), s, func(int) {})
	s.must(err)
	if len(faults) > 0 {
		s.t.Fatalf("broken invariants: %q", faults)
	}
	_, err = audit.Verify(s.t.Context(), s, "")
	s.must(err)
}

func (s *site) export() string {
	s.t.Helper()
	var all strings.Builder
	s.must(export.Write(s.t.Context(), s, &all, func(int) {}))
	return all.String()
}

// words returns all that a site holds of its messages and memories.
func (s *site) words() string {
	s.t.Helper()
	return s.export() + strings.Join(s.records(model.MemoryRecord, model.RejectRecord), "\n")
}

func (s *site) records(kinds ...model.RecordKind) (lines []string) {
	s.t.Helper()
	for _, kind := range kinds {
		records, err := s.Records(s.t.Context(), store.RecordQuery{Kind: kind, Scan: true})
		s.must(err)
		for _, r := range records {
			lines = append(lines, fmt.Sprintf("%s %s %s", kind, r.Key, r.Value))
		}
	}
	return lines
}

func (s *site) vectors() map[model.ID][]float32 {
	s.t.Helper()
	messages, err := s.List(s.t.Context(), store.Page{Limit: 10_000, Bodies: true, Attached: true})
	s.must(err)
	var ids []model.ID
	for _, m := range messages {
		chunks := index.Chunks(m, false, false)
		for _, f := range index.Files(model.NamespaceOf(s.Name()), m, false) {
			chunks = append(chunks, f.Chunks...)
		}
		for _, c := range chunks {
			ids = append(ids, c.ID)
		}
	}
	found, err := s.Vectors(s.t.Context(), ids)
	s.must(err)
	vectors := map[model.ID][]float32{}
	for _, v := range found {
		vectors[v.Chunk] = v.Values
	}
	return vectors
}

// equals checks that two sites hold the same, but for the records of some kinds.
func (s *site) equals(original *site, except ...model.RecordKind) {
	s.t.Helper()
	s.sound()
	except = append(except, model.CacheLogRecord, model.FeedRecord, model.AuditIndexRecord) // Each store writes its own.
	kinds := slices.DeleteFunc(model.RecordKinds(), func(kind model.RecordKind) bool { return slices.Contains(except, kind) })
	same(s.t, "export", s.export(), original.export())
	same(s.t, "records", s.records(kinds...), original.records(kinds...))
	same(s.t, "memories' nodes", s.spy.nodes, original.spy.nodes)
	same(s.t, "model", s.state().Embedding, original.state().Embedding)
	near := cmp.Comparer(func(x, y float32) bool { return max(x-y, y-x) < 0.005 })
	if diff := cmp.Diff(original.vectors(), s.vectors(), near); diff != "" {
		s.t.Errorf("vectors (-want +got):\n%s", diff)
	}
	summary := func(s *site) []any {
		stats, statsErr := s.Stats(s.t.Context())
		people, peopleErr := s.People(s.t.Context(), store.PeopleQuery{})
		reads, readsErr := audit.Find(s.t.Context(), s, s.handle.System(), audit.Filter{NoWrites: true})
		runs, runsErr := journal.Runs(s.t.Context(), s.handle.System(), s.Name())
		parts, err := journal.Parts(s.t.Context(), s.handle.System(), s.Name())
		s.must(errors.Join(statsErr, peopleErr, readsErr, runsErr, err))
		return []any{stats, people, reads, runs, parts}
	}
	same(s.t, "stats, people, reads, runs and parts", summary(s), summary(original))
}

func (s *site) lacks(words ...string) {
	s.t.Helper()
	all := s.words()
	for _, w := range words {
		if strings.Contains(all, w) {
			s.t.Errorf("the store holds %q", w)
		}
	}
}

func (s *site) has(words ...string) {
	s.t.Helper()
	all := s.words()
	for _, w := range words {
		if !strings.Contains(all, w) {
			s.t.Errorf("the store lacks %q", w)
		}
	}
}

var errCrash = errors.New("crash")

// crashAfter lets so many more commits pass.
func (s *spy) crashAfter(commits int) {
	last := s.commits + commits
	s.committing = func() error {
		if s.commits >= last {
			return errCrash
		}
		return nil
	}
}

// limp runs a transfer that crashes after each commit, until it has finished. It calls between after each crash.
func (s *site) limp(method func(context.Context) (transfer.Report, error), between func()) {
	s.t.Helper()
	defer func() { s.spy.committing = nil }()
	for allowed, crashes := 1, 0; ; crashes++ {
		s.spy.crashAfter(allowed)
		_, err := method(s.t.Context())
		if !errors.Is(err, errCrash) {
			s.must(err)
			if crashes < 3 {
				s.t.Errorf("only %d crashes were tried", crashes)
			}
			return
		}
		s.sound()
		between()
		allowed += crashes / 25 // The last commits of a restore are made by every run.
	}
}
