package files

import (
	"archive/zip"
	"bytes"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/connectors/mail"
)

func TestNestedArchives(t *testing.T) {
	content := gzipped(t, tree{
		"Takeout/Mail/All.mbox":        mbox("a"),
		"Takeout/archive_browser.html": "<html>",
		"Takeout/old.zip": tree{
			"__MACOSX/._b.eml": "\x00\x05", `folder\b.eml`: eml("b"), "c.gz": gzipped(t, jsonl("c")),
			"empty/": "", "notes.bin": "Buy milk.", "../../d.eml": eml("d"),
		}.zip(t),
	}.tar(t))
	path := writeFile(t, content)
	r := read(t, path)
	equal(t, "ids", r.ids(), []string{"a", "d", "c", "b"})
	equal(t, "place", r.Messages[1].Sighting.Place, filepath.Join(path, "Takeout/old.zip/d.eml"))
	equal(t, "rejects", r.rejects(path), []string{"Takeout/old.zip/notes.bin: unknown format"})

	piped, err := cursors{}.try(t.Context(), &Connector{Paths: []string{"-"}, Stdin: strings.NewReader(content)})
	must(t, err)
	equal(t, "ids from a pipe", piped.ids(), r.ids())
}

func TestATarCutBetweenMembersSaysSo(t *testing.T) {
	whole := tree{"a.eml": eml("a"), "b.eml": eml("b")}.tar(t)
	second := strings.Index(whole, "b.eml")
	for _, cut := range []int{second - 1, second} {
		r := readAll(t, "mail.tar", whole[:cut])
		if !slices.Equal(r.ids(), []string{"a"}) || len(r.Rejects) != 1 || !strings.HasPrefix(r.Rejects[0].Cause, "cut short") {
			t.Errorf("cut at %d: got %q and the rejects %q", cut, r.ids(), r.Rejects)
		}
	}
}

func TestArchiveCutAnywhereKeepsWhatWasRead(t *testing.T) {
	ids := numbered(0, 300)
	members := tree{"a": mbox(ids[:150]...), "b": mbox(ids[150:]...)}
	for name, content := range map[string]string{
		"gzip": gzipped(t, mbox(ids...)), "zip": members.zip(t), "tgz": gzipped(t, members.tar(t)),
	} {
		kept := 0
		for cut := len(content)%37 + 4; cut < len(content); cut += 37 {
			path := writeFile(t, content[:cut])
			r := read(t, path)
			if !slices.ContainsFunc(r.rejects(""), func(line string) bool { return strings.HasSuffix(line, ": cut short") }) {
				t.Fatalf("%s cut at %d: rejects are %q", name, cut, r.Rejects)
			}
			whole := 0
			for _, m := range r.Messages {
				if !m.Partial {
					equal(t, name+": text", strings.TrimSpace(m.Text), "About "+ids[whole]+".")
					whole++
				}
			}
			if whole < kept {
				t.Fatalf("%s cut at %d: %d messages, but %d from less", name, cut, whole, kept)
			}
			kept = whole
		}
		if kept < len(ids)*9/10 {
			t.Errorf("%s: %d messages from all but the last bytes", name, kept)
		}
	}
}

func TestUnreadableZipMembers(t *testing.T) {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, h := range []*zip.FileHeader{{Name: "locked", Flags: zipEncrypted}, {Name: "lzma", Method: 14}, {Name: "rotten", CRC32: 1}} {
		h.CompressedSize64 = uint64(len(eml("a")))
		h.UncompressedSize64 = uint64(len(eml("a")))
		member, err := w.CreateRaw(h)
		must(t, err)
		_, err = io.WriteString(member, eml("a"))
		must(t, err)
	}
	must(t, w.Close())
	path := writeFile(t, b.String())
	equal(t, "rejects", read(t, path).rejects(path), []string{
		"locked: encrypted", "lzma: compressed by a rare method", "rotten: damaged (zip: checksum error)",
	})
}

func TestDepthLimit(t *testing.T) {
	content := eml("a")
	for range maxDepth {
		content = gzipped(t, content)
	}
	equal(t, "at the limit", read(t, writeFile(t, content)).ids(), []string{"a"})
	path := writeFile(t, gzipped(t, content))
	equal(t, "beyond it", read(t, path).rejects(filepath.Dir(path)), []string{"file: archives nested more than 6 deep"})
}

func TestExpansionLimit(t *testing.T) {
	// Joined gzips are one gzip.
	bomb := gzipped(t, mbox("a")+envelope+eml("b")) + strings.Repeat(gzipped(t, strings.Repeat("x", 1<<20)), 2*expansionFloor>>20)
	path := writeFile(t, tree{"1": bomb, "2": bomb}.zip(t))
	r := read(t, path)
	equal(t, "first message", r.ids()[0], "a")
	equal(t, "last reject", r.rejects(path)[len(r.Rejects)-1], "1:14: expands more than 200 times")
}

// filler reads as an endless line.
type filler struct{}

func (filler) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestOversizedMessageIsAReject(t *testing.T) {
	stdin := io.MultiReader(strings.NewReader(mbox("a")+envelope+eml("b")), io.LimitReader(filler{}, mail.MaxSize), strings.NewReader("\n"+mbox("c")))
	r, err := cursors{}.try(t.Context(), &Connector{Paths: []string{"-"}, Stdin: stdin})
	must(t, err)
	equal(t, "ids", r.ids(), []string{"a", "c"})
	equal(t, "rejects", len(r.Rejects), 1)
	equal(t, "reject", r.Rejects[0].Place+": "+r.Rejects[0].Cause, "stdin:8: "+errTooLarge.Error())
}
