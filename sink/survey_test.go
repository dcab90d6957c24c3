package sink_test

import (
	"archive/zip"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/internal/domain/heldstore"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/sink"
)

func sortedTexts(c graphtest.Collection) []string { return slices.Sorted(slices.Values(texts(c))) }

func TestRenamedDocumentIsNoLongerCurrent(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		for _, name := range []string{"import", "watch"} {
			c := s.NewCollection(t)
			f := newFolder(t)
			reader := f.readers()[name]
			f.write("2025/prices.md", "Mugs cost 14.")
			f.write("hours.md", "We open at 9.")
			f.syncTo(c, reader)

			f.move("2025", "2026")
			f.write("2026/prices.md", "Mugs cost 16.")
			equal(t, name+": held", f.syncTo(c, reader).Held, 1)
			equal(t, name+": current", sortedTexts(c), []string{"Mugs cost 16.", "We open at 9."})
			for m, err := range heldstore.All(t.Context(), c) {
				f.must(err)
				equal(t, name+": the old text", m.Text, "Mugs cost 14.")
			}
			revision := c.Now().Revision
			f.syncTo(c, reader)
			equal(t, name+": writes of a repeat", c.Now().Revision-revision, 0)

			f.move("2026", "2025")
			f.syncTo(c, reader)
			equal(t, name+": after moving back", storedIDs(c), []string{f.at("2025/prices.md"), f.at("hours.md")})
			equal(t, name+": text after moving back", sortedTexts(c), []string{"Mugs cost 16.", "We open at 9."})
			c.Shape()
		}
	})
}

func TestDocumentReturnsWithItsUnchangedFolder(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		f := newFolder(t)
		away := newFolder(t)
		f.write("shop/prices.md", "Mugs cost 14.")
		f.syncTo(c, f.importer())
		f.must(os.Rename(f.at("shop"), away.at("shop")))
		equal(t, "while it is away", f.syncTo(c, f.importer()), sink.Summary{Updated: 1, Held: 1})
		f.must(os.Rename(away.at("shop"), f.at("shop")))
		f.syncTo(c, f.importer())
		equal(t, "once it is back", texts(c), []string{"Mugs cost 14."})
	})
}

func (f folder) writeZip(name, member, content string) {
	var b strings.Builder
	archive := zip.NewWriter(&b)
	w, err := archive.Create(member)
	f.must(err)
	_, err = w.Write([]byte(content))
	f.must(err)
	f.must(archive.Close())
	f.write(name, b.String())
}

func TestDocumentsInAnArchive(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		f := newFolder(t)
		f.writeZip("shop.zip", "prices.md", "Mugs cost 14.")
		f.syncTo(c, f.importer())
		f.writeZip("shop.zip", "new prices.md", "Mugs cost 16.")
		f.syncTo(c, f.importer())
		equal(t, "after a renaming", texts(c), []string{"Mugs cost 16."})

		// None of these says that the document is out of date.
		f.write("notes.jsonl", `{"kind":"document","message_id":"`+f.at("absent.md")+`","text":"We open at 9."}`)
		f.syncTo(c, f.importer())
		f.must(os.Truncate(f.at("shop.zip"), 20))
		f.syncTo(c, f.importer())
		f.must(os.Remove(f.at("shop.zip")))
		f.syncTo(c, f.importer())
		equal(t, "at last", sortedTexts(c), []string{"Mugs cost 16.", "We open at 9."})
	})
}
