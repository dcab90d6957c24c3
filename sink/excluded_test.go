package sink_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/files"
	rfc5322 "github.com/skein/skein/connectors/mail"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/sink"
)

// A folder is a temporary one whose methods fail the test.
type folder struct {
	t    *testing.T
	path string
}

func newFolder(t *testing.T) folder { return folder{t, t.TempDir()} }

func (f folder) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f folder) at(name string) string {
	path := filepath.Join(f.path, name)
	f.must(os.MkdirAll(filepath.Dir(path), 0o700))
	return path
}

func (f folder) write(name, content string) { f.must(os.WriteFile(f.at(name), []byte(content), 0o600)) }
func (f folder) move(from, to string)       { f.must(os.Rename(f.at(from), f.at(to))) }

func (f folder) syncTo(c graphtest.Collection, connector connectors.Connector) sink.Summary {
	f.t.Helper()
	summary, err := c.Sync(connector)
	f.must(err)
	return summary
}

func (f folder) importer() *files.Connector { return &files.Connector{Paths: []string{f.path}} }

// readers returns the two ways to read a folder.
func (f folder) readers() map[string]connectors.Connector {
	return map[string]connectors.Connector{"import": f.importer(), "watch": files.Watch(files.Options{}, f.path)}
}

func mailFile(id string) string {
	return "From: ada@example.com\nMessage-ID: <" + id + ">\n\n" + invoice + "\n"
}

func storedIDs(c graphtest.Collection) (ids []string) {
	for _, m := range c.All() {
		ids = append(ids, m.MessageID)
	}
	slices.Sort(ids)
	return ids
}

func TestMailThatMovesThroughJunk(t *testing.T) {
	const inWork, inJunk = ".Work/cur/1709629200.M1.host:2,S", ".Junk/cur/1709629200.M2.host:2,S"
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		f := newFolder(t)
		f.must(os.Mkdir(f.at(".Work/new"), 0o700))
		for name, reader := range f.readers() {
			c := s.NewCollection(t)
			f.write(inWork, mailFile("a"))
			equal(t, name+": at first", f.syncTo(c, reader), sink.Summary{New: 1})

			f.move(inWork, inJunk)
			equal(t, name+": left out", f.syncTo(c, reader).LeftOut, 1)
			equal(t, name+": in recall while in junk", len(c.Shape()), 0)

			f.move(inJunk, inWork)
			equal(t, name+": out of junk", f.syncTo(c, reader), sink.Summary{Updated: 1})
			equal(t, name+": in recall again", storedIDs(c), []string{"a"})
		}
	})
}

func TestTrashIsADeletion(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		f := newFolder(t)
		f.write("cur/1709629200.M1.host:2,S", mailFile("flagged"))
		f.write("cur/1709629200.M2.host:2,S", mailFile("moved"))
		f.syncTo(c, f.importer())
		f.move("cur/1709629200.M1.host:2,S", "cur/1709629200.M1.host:2,ST")
		f.move("cur/1709629200.M2.host:2,S", ".Trash/cur/1709629200.M2.host:2,S")
		equal(t, "left out", f.syncTo(c, f.importer()).LeftOut, 2)

		// That leaves them to the source's on_delete.
		equal(t, "stored", storedIDs(c), []string{"flagged", "moved"})
		for _, m := range c.All() {
			equal(t, "sightings of "+m.MessageID, len(m.Sightings), 0)
		}
	})
}

func TestJunkUnderAnothersIDRemovesNothing(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		f := newFolder(t)
		f.write("cur/1709629200.M1.host:2,S", mailFile("a"))
		f.syncTo(c, f.importer())
		f.must(os.Remove(f.at("cur/1709629200.M1.host:2,S")))
		f.write(".Junk/cur/1709629200.M2.host:2,S", "X-Spam-Flag: YES\n"+mailFile("a"))
		equal(t, "left out", f.syncTo(c, f.importer()).LeftOut, 1)
		equal(t, "stored", storedIDs(c), []string{"a"})
	})
}

func TestDraftsThatWereAskedForStay(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		f := newFolder(t)
		f.write(".Drafts/cur/1709629200.M1.host:2,DS", mailFile("draft"))
		f.write("cur/1709629200.M2.host:2,ST", mailFile("deleted"))
		f.syncTo(c, &files.Connector{Paths: []string{f.path}, Options: files.Options{Include: []string{"drafts", "trash"}}})
		equal(t, "summary", f.syncTo(c, f.importer()), sink.Summary{LeftOut: 2})
		equal(t, "stored", storedIDs(c), []string{"deleted", "draft"})
	})
}

func TestDraftsThatTheFirstReaderStoredAreHeld(t *testing.T) {
	const envelope = "From ada@example.com Tue Mar  5 09:00:00 2024\n"
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		f := newFolder(t)
		store := func(raw, place, providerID string) {
			m, err := rfc5322.Read([]byte(raw), time.Time{})
			f.must(err)
			m.Reader = 1
			m.Sighting = connectors.Sighting{Place: filepath.Join(f.path, place), ProviderID: providerID}
			c.Add(m)
		}
		draft := mailFile("draft")
		kept := mailFile("kept")
		f.write(".Drafts/cur/1709629200.M1.host:2,S", draft)
		store(draft, ".Drafts", "1709629200.M1.host")

		trash := "X-Gmail-Labels: Trash\n" + mailFile("trash")
		expunged := "X-Mozilla-Status: 0009\n" + kept
		f.write("all.mbox", envelope+trash+"\n"+envelope+expunged+"\n"+envelope+kept+"\n")
		store(trash, "all.mbox", "")
		store(expunged, "all.mbox", "")

		f.write("Junk", envelope+kept+"\n")
		store(kept, "Junk", "")

		summary := f.syncTo(c, f.importer())
		equal(t, "left out", summary.LeftOut, 4)
		equal(t, "held", summary.Held, 2)
		equal(t, "in recall", c.Shape(), []string{"kept in kept"})

		// The user may have imported them on purpose, and gets the very same messages back.
		summary = f.syncTo(c, &files.Connector{Paths: []string{f.path}, Options: files.Options{Include: []string{"drafts", "trash"}}})
		equal(t, "new on request", summary.New, 0)
		equal(t, "in recall on request", storedIDs(c), []string{"draft", "kept", "trash"})
		f.syncTo(c, f.importer())
		equal(t, "in recall afterwards", storedIDs(c), []string{"draft", "kept", "trash"})
	})
}
