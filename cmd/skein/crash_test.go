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

	"github.com/skein/skein/internal/testkit/graphtest"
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
	importing := func(s *site) *exec.Cmd { return s.command("import", mbox, "--no-embed", "--json") }
	finish := func(s *site) (summary sink.Summary) {
		var stderr strings.Builder
		cmd := importing(s)
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if err := errors.Join(err, json.Unmarshal(out, &summary)); err != nil {
			s.Fatalf("%v\n%s", err, &stderr)
		}
		return summary
	}
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		whole := newSite(t, store, "")
		finish(whole)
		want := whole.c.Shape()

		for _, signal := range []os.Signal{os.Kill, os.Interrupt} {
			s := newSite(t, store, "")
			first := importing(s)
			if err := first.Start(); err != nil {
				t.Fatal(err)
			}
			s.eventually("the first commit", func() bool { return s.c.Now().Messages > 0 })
			if err := first.Process.Signal(signal); err != nil || first.Wait() == nil {
				t.Fatalf("%v did not stop the import: %v", signal, err)
			}
			if summary := finish(s); summary.New == 0 || summary.Unchanged == 0 || summary.New+summary.Unchanged != mails {
				t.Errorf("after %v, the second import gave %+v", signal, summary)
			}
			if diff := cmp.Diff(want, s.c.Shape()); diff != "" {
				t.Errorf("after %v (-whole +resumed):\n%s", signal, diff)
			}
		}
	})
}
