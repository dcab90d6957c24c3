package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/internal/text/filetext/filetexttest"
)

func TestCostlyMailIsStoredWithANote(t *testing.T) {
	docx := slices.Repeat([][]byte{filetexttest.LongDOCX("the warehouse")}, 400)
	pdf := slices.Repeat([][]byte{filetexttest.PDF("Lease", 600)}, 4)
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := newSite(t, store, hookSource)
		p := s.serve("--no-embed")
		for _, c := range []struct {
			extension string
			files     [][]byte
			want      string
		}{
			{".docx", docx, "text is missing from 397 of the attachments: the message is over the limit of 16 MiB of text"},
			{".pdf", pdf, "text is missing from 3 of the attachments: the message is over the limit of 256 MiB of unpacked data"},
		} {
			path := filepath.Join(t.TempDir(), "costly.eml")
			if err := os.WriteFile(path, filetexttest.Mail("imported"+c.extension, c.extension, c.files...), 0o600); err != nil {
				t.Fatal(err)
			}
			s.run(0, "import", path, "--no-embed")
			posted := filetexttest.Mail("posted"+c.extension, c.extension, c.files...)
			s.eventually("the webhook's success", func() bool { return p.post("hook", posted) == http.StatusNoContent })

			for _, way := range []string{"imported", "posted"} {
				head, _, _ := strings.Cut(s.run(0, "show", fmt.Sprint(way, c.extension, "@example.com")), "The files are attached.")
				if !strings.Contains(head, c.want) {
					t.Errorf("the %s mail with %s files has no note:\n%s", way, c.extension, head[max(0, len(head)-500):])
				}
			}
		}
		p.stop()
	})
}
