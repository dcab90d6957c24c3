package files

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/valid"
)

func FuzzMbox(f *testing.F) {
	samples, err := filepath.Glob("testdata/*.mbox")
	must(f, err)
	for _, sample := range samples {
		content, err := os.ReadFile(sample)
		must(f, err)
		f.Add(content)
	}
	needsEscape := regexp.MustCompile(`(?m)^(>*From )`)
	f.Fuzz(func(t *testing.T, data []byte) {
		// However the bytes arrive, they are split alike.
		file := append([]byte(envelope), data...)
		equal(t, "byte by byte", rawItems(iotest.OneByteReader(bytes.NewReader(file))), rawItems(bytes.NewReader(file)))

		// Any body that is written as mboxrd comes back as it was.
		message := eml("a") + string(data) + "\n"
		written := envelope + needsEscape.ReplaceAllString(message, ">$1") + "\n"
		equal(t, "round trip", rawItems(strings.NewReader(written+written)), []string{message, message})
	})
}

func FuzzJSONLines(f *testing.F) {
	f.Add(jsonl("a", "b"))
	f.Add(`{"message_id":1,"text":"","date":"5 Mar 2024 9:00 pm EST","from":{"name":"a"},"to":["b@c"],"references":"<a><b>"}`)
	f.Add("{\"restore\":1,\"message_id\":\"a\",\"attachments\":\"x\"}\r\n[\n\n")
	f.Fuzz(func(t *testing.T, data string) {
		lines := strings.Split(jsonl("first")+data, "\n")
		for it := range testInput(strings.NewReader(strings.Join(lines, "\n"))).items() {
			if !strings.Contains(lines[it.line-1], string(it.raw)) {
				t.Fatalf("item %q is not line %d", it.raw, it.line)
			}
			lines[it.line-1] = ""
			m, err := it.parse(it.raw)
			if err == nil && (m.ID == "" || !json.Valid(it.raw) || !utf8.ValidString(m.ID+m.Text+m.OwnText)) {
				t.Fatalf("line %q became %+v", it.raw, m)
			}
		}
		equal(t, "lines that vanished", strings.Trim(strings.Join(lines, ""), whitespace+"\ufeff"), "")
	})
}

// readAll splits and parses a file as a sync does, but lets a panic show.
func readAll(t *testing.T, name, content string) (r result) {
	t.Helper()
	in := testInput(strings.NewReader(content))
	in.place = filepath.Join("/in", filepath.Join("/", name))
	for it := range in.items() {
		if !strings.HasPrefix(it.place, in.place) {
			t.Errorf("%q lies outside %q", it.place, in.place)
		}
		switch m, err := it.message(); {
		case err != nil && strings.HasPrefix(err.Error(), "bug in Skein"):
			t.Error(err)
		case err != nil:
			r.Rejects = append(r.Rejects, connectors.Reject{Place: it.where(), Cause: cause(err)})
		case m.Export == nil:
			r.Messages = append(r.Messages, m)
		}
	}
	return r
}

func FuzzFormats(f *testing.F) {
	archived := tree{"../a.eml": eml("a"), "cur/1700000000.M1.host:2,S": eml("b"), "channels.json": `[{"id":"C1","name":"c"}]`, "c/2026-01-05.json": `[{"ts":"1.0"}]`}
	for _, content := range []string{
		mbox("a", "b"), emlx("a"), jsonl("a"), strings.ReplaceAll(eml("a"), "\n", "\r"), "25/03/2024, 09:00 - Ada: hi", "<html>a", "!BDN",
		archived.zip(f), archived.tar(f), gzipped(f, mbox("a")), archived.zip(f)[:200],
	} {
		f.Add("a.txt", content)
	}
	f.Add("new/1700000000.M1.host", envelope+eml("a"))
	f.Fuzz(func(t *testing.T, name, content string) {
		if strings.Contains(content, "%PDF-") { // PDFium is not ours, and takes seconds to start.
			return
		}
		r := readAll(t, name, content)
		must(t, valid.Batch(r.Batch))
		// Cursors count items, so a file must always give the same ones.
		equal(t, "a second reading", readAll(t, name, content).Batch, r.Batch)
	})
}

func FuzzCutArchives(f *testing.F) {
	f.Add("About a.", uint16(90))
	f.Add(strings.Repeat("PK\x03\x04", 200), uint16(1600))
	f.Fuzz(func(t *testing.T, text string, cut uint16) {
		mails := tree{"a.eml": eml("a") + text, "b.eml": eml("b")}
		if isTar([]byte(mails["a.eml"])) {
			return
		}
		for _, archive := range []string{mails.zip(t), gzipped(t, mails.tar(t)), mails.tar(t)} {
			equal(t, "whole", readAll(t, "a", archive).ids(), []string{"a", "b"})
			// Nothing vanishes without a word.
			at := 1 + int(cut)%(len(archive)-1)
			if r := readAll(t, "a", archive[:at]); len(r.Rejects) == 0 && !slices.Equal(r.ids(), []string{"a", "b"}) {
				t.Errorf("%.4q cut at %d gives %q and no reject", archive, at, r.ids())
			}
		}
	})
}

func FuzzEmlx(f *testing.F) {
	f.Add(emlx("a"))
	f.Add("9\nTo: a@x\n\n<?xml?><plist>")
	f.Fuzz(func(t *testing.T, data string) {
		if content, plist, _ := cutEmlx([]byte(data)); !strings.HasSuffix(data, string(content)+string(plist)) {
			t.Errorf("cut into %q and %q", content, plist)
		}
		for _, plist := range []string{"", "<?xml version=\"1.0\"?>\n<plist></plist>\n"} {
			content, rest, complete := cutEmlx(fmt.Appendf(nil, "%d\n%s%s", len(data), data, plist))
			equal(t, "round trip", []any{string(content), string(rest), complete}, []any{data, plist, true})
		}
	})
}

func FuzzMaildirNames(f *testing.F) {
	f.Add("1700000000.M1P2.host,S=812")
	f.Add(".INBOX.Entw&APw-rfe.&-.&2D0-")
	f.Fuzz(func(t *testing.T, name string) {
		// A file keeps its name whatever flags it gets.
		unique, flags := cutFlags(name + ":2,FS")
		equal(t, "name and flags", []string{unique, flags}, []string{printable(name), "FS"})
		if label := folderLabel(name); !utf8.ValidString(label) {
			t.Errorf("the label is %q", label)
		}
		if units, err := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(name); err == nil && name != "" && utf8.ValidString(name) {
			encoded := "&" + strings.ReplaceAll(base64.RawStdEncoding.EncodeToString([]byte(units)), "/", ",") + "-"
			equal(t, "in modified UTF-7", folderLabel(encoded), name)
		}
	})
}

func FuzzCursors(f *testing.F) {
	f.Add(folderCursor{{key: fileKey{1}, tally: tally{messages: 300, rejected: true}}}.String())
	f.Add(openEnds{7: {Size: 812, Mark: 1, Line: 3, Sum: 2}}.String()[len(endsMark):])
	f.Add(fileCursor{Reader: readerVersion, Items: 2, Digest: "ab", End: openEnd{Size: 1}}.String())
	f.Fuzz(func(t *testing.T, saved string) {
		// Whatever a cursor is read as outlasts being saved again.
		folder, _ := parseFolderCursor(saved)
		again, ok := parseFolderCursor(folder.String())
		equal(t, "of a folder", []any{again.String(), ok}, []any{folder.String(), true})
		ends := parseOpenEnds(saved)
		equal(t, "open ends", parseOpenEnds(strings.TrimPrefix(ends.String(), endsMark)), ends)
		file := parseFileCursor(saved, "")
		equal(t, "of a file", parseFileCursor(file.String(), ""), file)
	})
}
