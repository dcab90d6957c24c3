package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/text/filetype"
)

func TestDocumentIsKnownByItsPath(t *testing.T) {
	dir := tree{"plan.md": "Fire on Friday."}.writeTo(t, t.TempDir())
	saved := cursors{}
	path := filepath.Join(dir, "plan.md")
	modified := time.Date(2024, 3, 25, 9, 0, 0, 0, time.UTC)
	must(t, os.Chtimes(path, modified, modified))
	equal(t, "message", saved.sync(t, dir).Messages, []connectors.Message{{
		Kind: connectors.Document, ID: path, Editable: true, Subject: "plan.md", Date: modified, Text: "Fire on Friday.",
		Digest: connectors.Checksum([]byte("Fire on Friday.")),
		Reader: readerVersion, Sighting: connectors.Sighting{Locator: inFile, Place: path},
	}})
	equal(t, "untouched", saved.sync(t, dir).Messages, nil)

	tree{"plan.md": "Fire on Monday."}.writeTo(t, dir)
	r := saved.sync(t, dir)
	equal(t, "edited", append(r.ids(), r.texts()...), []string{path, "Fire on Monday."})

	archive := writeFile(t, tree{"notes/plan.md": "Fire."}.zip(t))
	equal(t, "in an archive", read(t, archive).ids(), []string{filepath.Join(archive, "notes/plan.md")})
}

func TestEmptiedDocumentLosesItsText(t *testing.T) {
	for _, name := range []string{"plan.md", "plan.pdf", "plan.docx"} {
		for _, blank := range []string{"", "\ufeff\r\n"} {
			path := filepath.Join(tree{name: blank}.writeTo(t, t.TempDir()), name)
			r := read(t, path)
			equal(t, name, append(r.ids(), r.texts()...), []string{path, ""})
		}
	}
}

func TestWhatIsADocument(t *testing.T) {
	docx := tree{
		"_rels/.rels":       `<Relationships><Relationship Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>`,
		"word/document.xml": `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body><w:p><w:r><w:t>Clay</w:t></w:r></w:p></w:body></w:document>`,
	}.zip(t)
	for name, tt := range map[string]struct {
		content string
		want    connectors.Kind
	}{
		"lease":       {docx, connectors.Document},
		"page":        {"<!DOCTYPE html><p>Clay", connectors.Document},
		"old.txt":     {"Buy\rClay\r", connectors.Document},
		"list.csv.gz": {gzipped(t, "Clay,3"), connectors.Document},
		"api.md":      {"Send Clay:\n```\n" + jsonl("a") + "```\n", connectors.Document},
		"mail.txt":    {eml("Clay"), connectors.Email},
		"chat.txt":    {whatsApp("Clay"), connectors.Chat},
	} {
		r := read(t, filepath.Join(tree{name: tt.content}.writeTo(t, t.TempDir()), name))
		if len(r.Messages) != 1 || r.Messages[0].Kind != tt.want || !strings.Contains(r.Messages[0].Text, "Clay") {
			t.Errorf("%s gives %+v and %v, want one %s", name, r.Messages, r.Rejects, tt.want)
		}
	}
}

func TestUnreadableDocumentIsARejectUntilMended(t *testing.T) {
	dir := tree{"a.pdf": "%PDF-1.7\rbroken", "large.txt": "Clay"}.writeTo(t, t.TempDir())
	saved := cursors{}
	must(t, os.Truncate(filepath.Join(dir, "large.txt"), filetype.MaxBytes+1))
	path := filepath.Join(dir, "a.pdf")
	r := saved.sync(t, path, filepath.Join(dir, "large.txt"))
	equal(t, "rejects", r.rejects(dir), []string{"a.pdf: damaged", "large.txt: document is larger than 32 MiB"})

	tree{"a.pdf": "<html>Clay"}.writeTo(t, dir)
	equal(t, "the reject is taken back", saved.sync(t, path).Restart, true)
}

func TestPipedDocumentsAreNoEditsOfEachOther(t *testing.T) {
	piped := func(text string) string {
		r, err := cursors{}.try(t.Context(), &Connector{Paths: []string{"-"}, Stdin: strings.NewReader("<html>" + text)})
		must(t, err)
		return r.Messages[0].ID
	}
	first := piped("a")
	equal(t, "same, and other", []bool{first == piped("a"), first == piped("b")}, []bool{true, false})
}

func TestWatchedDocumentIsInItsFoldersListing(t *testing.T) {
	dir := tree{"plan.md": "Fire on Friday."}.writeTo(t, t.TempDir())
	r := cursors{}.watch(t, dir)
	equal(t, "sighting", r.Messages[0].Sighting, connectors.Sighting{Place: dir, ProviderID: "plan.md", Locator: inFile})
	equal(t, "listings", r.Listings, []connectors.Listing{{Place: dir, ProviderIDs: []string{"plan.md"}}})
}
