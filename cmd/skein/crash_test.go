package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skein/skein/internal/graphtest"
	"github.com/skein/skein/sink"
)

// tangledMailbox writes n mails whose parents come now before and now after them.
func tangledMailbox(t *testing.T, n int) string {
	var mbox strings.Builder
	for i := range n {
		fmt.Fprintf(&mbox, "From ada@example.com Mon Jan  5 09:00:00 2026\nFrom: p%d@example.com\nSubject: Matter %d\nMessage-ID: <%[2]d@example.com>\n", i%50, i)
		if i%3 > 0 {
			fmt.Fprintf(&mbox, "In-Reply-To: <%d@example.com>\n", i*7919%(n+100))
		}
		fmt.Fprintf(&mbox, "\nThe words of mail %d.\n\n", i)
	}
	path := filepath.Join(t.TempDir(), "tangled.mbox")
	if err := os.WriteFile(path, []byte(mbox.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestImportCarriesOnAfterASignal(t *testing.T) {
	const mails = 4000
	mbox := tangledMailbox(t, mails)
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		command := func(c graphtest.Collection) *exec.Cmd {
			return exec.CommandContext(t.Context(), "skein", "import", mbox, "--no-embed", "--json", "--store", s.Location, "--collection", c.Name())
		}
		finish := func(c graphtest.Collection) (summary sink.Summary) {
			out, err := command(c).Output()
			if err := errors.Join(err, json.Unmarshal(out, &summary)); err != nil {
				t.Fatal(err)
			}
			return summary
		}
		whole := s.NewCollection(t)
		finish(whole)
		want := whole.Shape()

		for _, signal := range []os.Signal{os.Kill, os.Interrupt} {
			c := s.NewCollection(t)
			first := command(c)
			if err := first.Start(); err != nil {
				t.Fatal(err)
			}
			(&site{TB: t}).eventually("the first commit", func() bool { return c.Now().Messages > 0 })
			if err := first.Process.Signal(signal); err != nil || first.Wait() == nil {
				t.Fatalf("%v did not stop the import: %v", signal, err)
			}
			if summary := finish(c); summary.New == 0 || summary.Unchanged == 0 || summary.New+summary.Unchanged != mails {
				t.Errorf("after %v, the second import gave %+v", signal, summary)
			}
			if diff := cmp.Diff(want, c.Shape()); diff != "" {
				t.Errorf("after %v (-whole +resumed):\n%s", signal, diff)
			}
		}
	})
}
