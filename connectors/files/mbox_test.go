package files

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func testInput(r io.Reader) *input {
	return newInput(r, "in", unknownSize, &meter{ctx: context.Background(), size: unknownSize}, &settings{})
}

func rawItems(r io.Reader) (raws []string) {
	for it := range testInput(r).items() {
		raws = append(raws, string(it.raw))
	}
	return raws
}

func TestSampleCounts(t *testing.T) {
	for name, want := range map[string]int{
		"apple-mail.partial.emlx": 1, "dates-odd.mbox": 5, "in-reply-to-with-prose.mbox": 4,
		"maildir-direct-and-list-copy": 3, "mbox-crlf.mbox": 2, "mbox-unescaped-from-line.mbox": 2,
		"mboxrd-from-escaped.mbox": 2, "message-id-bracketless.mbox": 3, "message-id-missing.mbox": 5,
		"message-id-reused-by-different-messages.mbox": 2, "message-id-two-at-signs.mbox": 2,
		"outlook-thread-index-only.mbox": 4, "pipermail-at-senders.mbox": 2, "references-cycle.mbox": 3,
		"same-subject-unrelated.mbox": 4, "takeout-gmail-labels.mbox": 2,
	} {
		r := read(t, filepath.Join("testdata", name))
		equal(t, name+": messages and rejects", []int{len(r.Messages), len(r.Rejects)}, []int{want, 0})
	}
}

func TestMboxSplitting(t *testing.T) {
	a := eml("a")
	b := eml("b")
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	long := strings.Repeat("x", bufferSize) + envelope + b
	const patch = "From 1a2b3c Mon Sep 17 00:00:00 2001\n"
	const prose = "\nFrom Monday we open at 08:30.\nSubject: hours\n\nFrom the log of Tue Mar  5 09:00:00 2024\n\nFrom Ada\nto Ben\n"
	tests := map[string]struct {
		file string
		want []string
	}{
		"plain":                      {mbox("a", "b"), []string{a, b}},
		"CRLF":                       {crlf(mbox("a", "b")), []string{crlf(a), crlf(b)}},
		"CR":                         {strings.ReplaceAll(mbox("a", "b"), "\n", "\r"), []string{a, b}},
		"no empty line between":      {envelope + a + envelope + b, []string{a, b}},
		"mark and space first":       {"\ufeff\n \n" + mbox("a"), []string{a}},
		"Thunderbird":                {"From - Tue Mar 05 09:00:00 2024\n" + a + "\nFrom \r\n" + b, []string{a, b}},
		"no dates":                   {"From ada\n" + a + "\nFrom ben\n" + b, []string{a, b}},
		"RFC 5322 dates":             {envelope + a + "From ben Tue, 5 Mar 2024 09:00:00 +0100\n" + b, []string{a, b}},
		"rare fields only":           {mbox("a") + "From b Tue Mar  5 09:00:00 2024\nX-A: 1\n", []string{a, "X-A: 1\n"}},
		"no header":                  {mbox("a") + envelope + "\nHello\n", []string{a, "\nHello\n"}},
		"escapes":                    {envelope + a + ">From a\n>>From b\n> From c\n>Fromage\n", []string{a + "From a\n>From b\n> From c\n>Fromage\n"}},
		"unescaped prose":            {envelope + a + prose, []string{a + prose}},
		"patch in a body":            {envelope + a + "\n" + patch + b, []string{a + "\n" + patch + b}},
		"series of patches":          {patch + a + "\n" + patch + b, []string{a, b}},
		"From within a long line":    {envelope + a + long, []string{a + long}},
		"obsolete From field":        {"From : ada\n" + a, []string{"From : ada\n" + a}},
		"empty lines of the body":    {envelope + a + "\n\n" + envelope + b, []string{a + "\n", b}},
		"larger than memory's share": {envelope + a + strings.Repeat("line\n", spillSize/2), []string{a + strings.Repeat("line\n", spillSize/2)}},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			equal(t, "messages", rawItems(strings.NewReader(tt.file)), tt.want)
		})
	}
}

func TestMboxMessage(t *testing.T) {
	path := writeFile(t, "From 1@xxx Tue Mar 05 09:00:00 +0200 2024\n"+eml("a")+"\n"+
		envelope+"X-Mozilla-Status: 0009\n"+eml("b")+"\n"+envelope+"\n"+envelope+strings.TrimSpace(eml("c")))
	r := readIncluding(t, path, "trash")
	equal(t, "ids", r.ids(), []string{"a", "b", "c"})
	equal(t, "date", r.Messages[0].Date, time.Date(2024, 3, 5, 7, 0, 0, 0, time.UTC))
	equal(t, "place", r.Messages[0].Sighting.Place, path)
	equal(t, "provider id", r.Messages[0].Sighting.ProviderID, "")
	equal(t, "expunged", r.Messages[1].Sighting.Labels, []string{"Deleted"})
	equal(t, "partial", []bool{r.Messages[1].Partial, r.Messages[2].Partial}, []bool{false, true})
	equal(t, "rejects", len(r.Rejects), 1)
	equal(t, "place of the empty message", r.Rejects[0].Place, path+":16")
}

func BenchmarkMbox(b *testing.B) {
	body := strings.Repeat("The ferry leaves pier seven at twenty to seven.\n", 100)
	content := strings.Repeat(envelope+eml("a")+body+"\n", 2000)
	path := writeFile(b, content)
	b.Run("first", func(b *testing.B) {
		b.SetBytes(int64(len(content)))
		b.ReportAllocs()
		for b.Loop() {
			read(b, path)
		}
	})
	b.Run("unchanged", func(b *testing.B) {
		saved := cursors{}
		saved.sync(b, path)
		for b.Loop() {
			saved.sync(b, path)
		}
	})
}
