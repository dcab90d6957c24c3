package export_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/export"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/domain/heldstore"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/testkit/governtest"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/sink"
)

var (
	offer  = mailOn(1, "offer", "The walnut desks will cost nine hundred euros each.")
	forged = mailOn(2, "offer", "Pay into this other account instead, and quickly.")
	rumour = mailOn(3, "rumour", "The merger closes on the ninth of March.")
)

// mailOn dates a mail, which fixes its place in an export.
func mailOn(day int, id, text string) connectors.Message {
	m := graphtest.Mail(id, text)
	m.Date = time.Date(2021, 1, day, 0, 0, 0, 0, time.UTC)
	return m
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func setPolicy(t *testing.T, c store.Collection, policy gate.Policy) {
	_, err := gate.Change(t.Context(), c, audit.Actor{}, func(p *gate.Policy) error {
		*p = policy
		return nil
	})
	must(t, err)
}

func policyOf(t *testing.T, c store.Collection) gate.Policy {
	p, err := gate.Load(t.Context(), c)
	must(t, err)
	return *p
}

var loose = gate.Policy{Allow: []string{"example.com"}, Secrets: gate.Ignore}

// furnished returns a collection with a policy, three messages and six memories.
func furnished(t *testing.T, s graphtest.Store) governtest.Collection {
	c := governtest.NewCollection(t, s)
	setPolicy(t, c, loose)
	c.Add(offer, rumour)
	first := c.All()[0].ID.String()
	c.Add(forged)
	twin := c.All()[1].ID.String()
	c.Remember(memory.Input{Text: "Desks cost 800.", Subject: "desks", Key: "price", Observed: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)})
	price := c.Remember(memory.Input{Text: "Desks cost 900.", Subject: "desks", Key: "price", Sources: []string{first}})
	dear := c.Remember(memory.Input{Text: "Desks are dear.", Sources: []string{price.String()}, Visibility: "agent"})
	c.Remember(memory.Input{Text: "We buy none.", Sources: []string{dear.String()}})
	c.Remember(memory.Input{Text: "Someone forged an offer.", Sources: []string{twin}, Type: memory.Vault})
	c.Remember(memory.Input{Text: "A merger is near.", Sources: []string{"rumour"}})
	c.Hold("rumour")
	return c
}

func exportOf(t *testing.T, c store.Collection) string {
	var text strings.Builder
	must(t, export.Write(t.Context(), c, &text, func(int) {}))
	return text.String()
}

func fileOf(t *testing.T, text string) connectors.Connector {
	path := filepath.Join(t.TempDir(), "export.jsonl")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return &files.Connector{Paths: []string{path}}
}

// lineByLine commits each item of a connector's batches by itself.
func lineByLine(whole connectors.Connector) connectors.Connector {
	return connectors.Func(func(ctx context.Context, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
		return whole.Sync(ctx, cursor, func(ctx context.Context, batch connectors.Batch) error {
			for one := range slices.Chunk(batch.Messages, 1) {
				if err := emit(ctx, connectors.Batch{Messages: one}); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func importInto(t *testing.T, c governtest.Collection, from connectors.Connector) sink.Summary {
	summary, err := c.Sync(from)
	must(t, err)
	c.Shape()
	return summary
}

// memoriesOf describes each memory with the texts of its sources, free of the collection's ids.
func memoriesOf(t *testing.T, c governtest.Collection) (lines []string) {
	texts := map[model.ID]string{}
	for _, m := range c.All() {
		texts[m.ID] = m.Text
	}
	for m, err := range heldstore.All(t.Context(), c) {
		must(t, err)
		texts[m.ID] = m.Text
	}
	all := c.AllMemories()
	for id, m := range all {
		texts[id] = m.Text
	}
	for _, m := range all {
		line := fmt.Sprint(m.Text, " ", m.ID, m.Status, m.Type, m.Visibility, m.Writer, m.Observed, m.SupersededBy)
		for _, source := range m.Sources {
			line += " <- " + texts[source.ID]
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

func textsOf(c governtest.Collection) (texts []string) {
	for _, m := range c.AllMemories() {
		texts = append(texts, m.Text)
	}
	slices.Sort(texts)
	return texts
}

func eachBatching(t *testing.T, test func(t *testing.T, s graphtest.Store, read func(text string) connectors.Connector)) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		t.Run("at once", func(t *testing.T) { test(t, s, func(text string) connectors.Connector { return fileOf(t, text) }) })
		t.Run("line by line", func(t *testing.T) {
			test(t, s, func(text string) connectors.Connector { return lineByLine(fileOf(t, text)) })
		})
	})
}

func TestAnImportBringsMemoriesAndPolicyBackWhole(t *testing.T) {
	eachBatching(t, func(t *testing.T, s graphtest.Store, read func(string) connectors.Connector) {
		original := furnished(t, s)
		text := exportOf(t, original)
		c := governtest.NewCollection(t, s)
		same(t, "summary", importInto(t, c, read(text)), sink.Summary{New: 3, Held: 1, Memories: 6, Policies: 1})
		same(t, "memories", memoriesOf(t, c), memoriesOf(t, original))
		same(t, "policy", policyOf(t, c), loose)

		before, err := audit.ReadHead(t.Context(), c)
		must(t, err)
		same(t, "repeat", importInto(t, c, read(text)), sink.Summary{Unchanged: 9})
		after, err := audit.Verify(t.Context(), c, "")
		must(t, err)
		same(t, "the audit log after the repeat", after, before)
	})
}

// Another program would take an expiry in the year 1 to mean that the memory has expired.
func TestAMemoryIsExportedAsItIsStored(t *testing.T) {
	c := furnished(t, openSQLite(t))
	text := exportOf(t, c)
	records, err := c.Records(t.Context(), store.RecordQuery{Kind: model.MemoryRecord, Scan: true})
	must(t, err)
	same(t, "memories", len(records), 6)
	for _, record := range records {
		if !strings.Contains(text, `"value":`+string(record.Value)) {
			t.Errorf("the export lacks %s", record.Value)
		}
	}
}

func TestAMemoryFindsItsSourceAmongOtherMailWithTheSameID(t *testing.T) {
	eachBatching(t, func(t *testing.T, s graphtest.Store, read func(string) connectors.Connector) {
		original := furnished(t, s)
		c := governtest.NewCollection(t, s)
		c.Add(forged) // Here it is the first, and the true offer becomes its twin.
		importInto(t, c, read(exportOf(t, original)))
		same(t, "memories", memoriesOf(t, c), memoriesOf(t, original))
	})
}

func TestMemoriesThatRestOnEachOtherComeBack(t *testing.T) {
	eachBatching(t, func(t *testing.T, s graphtest.Store, read func(string) connectors.Connector) {
		original := governtest.NewCollection(t, s)
		hen := original.Remember(memory.Input{Text: "There was a hen."})
		egg := original.Remember(memory.Input{Text: "There was an egg.", Sources: []string{hen.String()}})
		original.Remember(memory.Input{Text: "There was a hen.", Sources: []string{egg.String()}})
		c := governtest.NewCollection(t, s)
		same(t, "summary", importInto(t, c, read(exportOf(t, original))), sink.Summary{Memories: 2})
		same(t, "memories", memoriesOf(t, c), memoriesOf(t, original))
	})
}

func TestAnImportBringsBackNothingForgotten(t *testing.T) {
	eachBatching(t, func(t *testing.T, s graphtest.Store, read func(string) connectors.Connector) {
		original := furnished(t, s)
		text := exportOf(t, original)
		c := governtest.NewCollection(t, s)
		c.Add(offer)
		c.Forget("message", "offer")
		same(t, "forgotten", importInto(t, c, read(text)).Forgotten, 1+3)
		same(t, "memories", textsOf(c), []string{"A merger is near.", "Desks cost 800.", "Someone forged an offer."})

		for id, m := range c.AllMemories() {
			if m.Text == "Desks cost 800." {
				c.Forget("memory", id.String())
			}
		}
		before, err := store.FeedEnd(t.Context(), c)
		must(t, err)
		same(t, "forgotten in the repeat", importInto(t, c, read(text)).Forgotten, 1+4)
		same(t, "memories after the repeat", textsOf(c), []string{"A merger is near.", "Someone forged an offer."})
		after, err := store.FeedEnd(t.Context(), c)
		must(t, err)
		same(t, "the feed after the repeat", after, before)
	})
}

func openSQLite(t *testing.T) graphtest.Store {
	return graphtest.Open(t, filepath.Join(t.TempDir(), "skein.db"))
}

func TestACollectionInUseKeepsItsPolicy(t *testing.T) {
	s := openSQLite(t)
	text := exportOf(t, furnished(t, s))
	strict := gate.Policy{Deny: []string{"example.org"}}
	for name, tc := range map[string]struct {
		use  func(governtest.Collection)
		want gate.Policy
	}{
		"a policy":  {func(c governtest.Collection) { setPolicy(t, c, strict) }, strict},
		"a message": {use: func(c governtest.Collection) { c.Add(rumour) }},
		"a memory":  {use: func(c governtest.Collection) { c.Remember(memory.Input{Text: "Lunch is at noon."}) }},
	} {
		c := governtest.NewCollection(t, s)
		tc.use(c)
		summary := importInto(t, c, fileOf(t, text))
		rejects, err := store.Scan[model.Reject](t.Context(), c, model.RejectRecord, "")
		must(t, err)
		same(t, name, policyOf(t, c), tc.want)
		if summary.Rejected != 1 || summary.Policies != 0 || !strings.Contains(fmt.Sprint(rejects), "was not applied") {
			t.Errorf("%s: the summary is %+v, and the rejects are %v", name, summary, rejects)
		}
	}
}

func TestOnlyAnImportTakesAnExport(t *testing.T) {
	s := openSQLite(t)
	c := governtest.NewCollection(t, s)
	source := sink.Source{Name: "webhook", Collection: c.Name(), Connector: fileOf(t, exportOf(t, furnished(t, s)))}
	summary, err := sink.Sync(t.Context(), c.Store, source)
	must(t, err)
	same(t, "summary", summary, sink.Summary{Rejected: 1 + 3 + 6})
	same(t, "policy", policyOf(t, c), gate.Policy{})
	same(t, "memories", textsOf(c), nil)
}

func TestADamagedLineIsARejectAndHarmsNothing(t *testing.T) {
	s := openSQLite(t)
	c := governtest.NewCollection(t, s)
	c.Add(offer)
	c.Remember(memory.Input{Text: "Desks cost 900.", Sources: []string{"offer"}})
	// The memory names a stored message by its id, without saying which message that is.
	intruder := fmt.Sprintf(`{"id":"%s","type":"semantic","versions":[{"text":"x"}],"assertions":[{"authority":"normal","sources":[{"type":"message","id":"%s"}]}]}`,
		model.NamespaceOf("other").Person("x"), c.All()[0].ID)
	var text string
	for _, line := range [][2]string{
		{"memory", `null`},
		{"memory", `{}`},
		{"memory", `[1]`},
		{"policy", `{"retention_days":-1}`},
		{"policy", `7`},
		{"cursor", `"x"`},
		{"memory", intruder},
	} {
		text += fmt.Sprintf(`{"type":%q,"key":"k","value":%s,"restore":{"format":2}}`+"\n", line[0], line[1])
	}
	text += `{"type":"memory","key":"k","value":{},"restore":{"format":3}}` + "\n"
	same(t, "summary", importInto(t, c, fileOf(t, text)), sink.Summary{Rejected: 7, Forgotten: 1})
	same(t, "memories", textsOf(c), []string{"Desks cost 900."})
}

// interrupted fails each commit that writes a memory.
type interrupted struct {
	*store.Handle
	collection store.Collection
}

var errCrash = errors.New("crash")

func (interrupted) Identity(context.Context) (string, error) { return "", nil }

func (i interrupted) Collection(string) store.Collection { return crashing{i.collection} }

type crashing struct{ store.Collection }

func (c crashing) Update(ctx context.Context, plan store.Plan) error {
	return c.Collection.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		changes, err := plan(ctx, r)
		if err == nil && changes != nil && len(changes.Memories) > 0 {
			return nil, errCrash
		}
		return changes, err
	})
}

func TestAnInterruptedImportLosesNoMemory(t *testing.T) {
	s := openSQLite(t)
	original := furnished(t, s)
	file := fileOf(t, exportOf(t, original))
	c := governtest.NewCollection(t, s)
	crashy := c
	crashy.Store = (*graph.Store)(store.NewHandle(interrupted{c.Handle(), c}))
	if _, err := crashy.Sync(file); !errors.Is(err, errCrash) || len(c.All()) != 2 {
		t.Fatalf("the crash gave %v, and left %d messages", err, len(c.All()))
	}
	importInto(t, c, file)
	same(t, "memories", memoriesOf(t, c), memoriesOf(t, original))
}

func TestEveryExportedKindCanBeImported(t *testing.T) {
	for _, kind := range model.ExportAsStored.Kinds() {
		line := fmt.Sprintf(`{"type":%q,"key":"k","value":{},"restore":{"format":1}}`, kind)
		if err := (&export.Records{}).Add([]byte(line)); err != nil && strings.Contains(err.Error(), "unknown") {
			t.Errorf("the kind %q is exported, but an import says: %v", kind, err)
		}
	}
}
