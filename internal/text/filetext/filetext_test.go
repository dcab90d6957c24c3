package filetext

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skein/skein/internal/text/filetype"
)

func sample(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func check(t *testing.T, name string, content []byte, want string, wantNote error) {
	t.Helper()
	if got, note := Text(t.Context(), name, "", content); got != want || !errors.Is(note, wantNote) {
		t.Errorf("%s:\n got %.400q, %v\nwant %.400q, %v", name, got, note, want, wantNote)
	}
}

func TestSamples(t *testing.T) {
	const (
		pdf      = "The lease of the harbour warehouse runs for five years.\n\nSigned by Zoë for\nAcme Ltd"
		workbook = "Rent\nDue\tPaid\tAmount\tRise\n2026-03-01\t1 Mar 2026 09:30\t€1,234.50\t15%\n\tTRUE\t\t0.3\n\nNotes\ntwo lines"
	)
	for name, c := range map[string]struct {
		want string
		note error
	}{
		"lease.pdf":      {want: pdf},
		"no-copying.pdf": {want: pdf},
		"locked.pdf":     {note: errEncrypted},
		"scan.pdf":       {note: errScan},
		"lease.docx":     {want: "Lease\n\nThe rent is due\tmonthly.\nZoë & Bo agree.\n\nYear\t\tRent\n2026\tfirst half\t900\n\nEnd\n\nDraft"},
		"lease.pptx":     {want: "First\n\nMention the deposit.\n\nSecond"},
		"lease.xlsx":     {want: workbook},
		"mac.xlsx":       {want: workbook},
		"locked.xlsx":    {note: errEncrypted},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			content := sample(t, name)
			for _, calledSo := range []string{name, "", "wrong.txt"} {
				check(t, calledSo, content, c.want, c.note)
			}
			if c.note == nil {
				check(t, name, content[:100], "", errDamaged)
			}
		})
	}
}

func TestText(t *testing.T) {
	for _, c := range []struct {
		name, content, want string
		note                error
	}{
		{"a.csv", "\uFEFFa;b\r\n1;2\r\n\r\n", "a;b\n1;2", nil},
		{"a.TXT", "\xff\xfeZ\x00o\x00\xeb\x00", "Zoë", nil},
		{"a.md", "\n  # One\rtwo\x1b[0m", "  # One\ntwo[0m", nil},
		{"a.txt", "Zo\xeb", "Zo\uFFFD", errCharset},
		{"a.txt", "PNG\x00\x00\x01", "", errBinary},
		{"a.txt", "", "", nil},
		{"a.txt", strings.Repeat("é", maxText/2), strings.Repeat("é", maxText/2), nil},
		{"a.txt", "a" + strings.Repeat("é", maxText/2), "a" + strings.Repeat("é", maxText/2-1), errCut},
		{"a.txt", strings.Repeat("a", filetype.MaxBytes+1), "", errTooLarge},
		{"a.html", "<meta charset=koi8-r><script>x</script><p>\xc4\xc1", "да", nil},
		{"a.html", "<meta charset=koi8-r><p>да", "да", nil},
		{"a.html", "<meta charset=iso-8859-1><p>caf\xe9", "café", nil},
		{"a.html", "<p>caf\xe9", "café", errUndeclared},
		{"a.html", "<meta charset=utf-8><p>caf\xe9", "caf\uFFFD", errCharset},
		{"a.html", "<meta charset=shift_jis><p>a\xff", "a\uFFFD", errMisfit},
		{"a.png", "PNG", "", errUnsupported},
		{"a.docx", "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", "", errOldOffice},
	} {
		check(t, c.name, []byte(c.content), c.want, c.note)
	}
}

func TestCancelledContextIsNoNote(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if text, err := Text(ctx, "a.txt", "", []byte("a")); text != "" || !errors.Is(err, context.Canceled) {
		t.Errorf("got %q, %v", text, err)
	}
}

func BenchmarkText(b *testing.B) {
	for _, name := range []string{"lease.pdf", "lease.docx", "lease.xlsx", "lease.pptx"} {
		b.Run(name, func(b *testing.B) {
			content := sample(b, name)
			_, _ = Text(b.Context(), name, "", content) // starts PDFium
			for b.Loop() {
				if _, err := Text(b.Context(), name, "", content); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
