package daemon

import (
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestADaemonPrunesTheFeedAndTheReadsOfAnIdleCollection(t *testing.T) {
	path := filepath.Join(t.TempDir(), "skein.db")
	synctest.Test(t, func(t *testing.T) { // The fake clock stands in the year 2000.
		c := graphtest.Open(t, path).Named(t, "idle")
		c.Add(graphtest.Mail("a", "An old mail"))
		reads := audit.ReadLog{System: (*store.Handle)(c.Store).System()}
		if err := reads.Add(c.Name(), audit.Entry{Action: "search"}); err != nil {
			t.Fatal(err)
		}
		if err := reads.Flush(t.Context()); err != nil {
			t.Fatal(err)
		}
	})

	c := graphtest.Open(t, path).Named(t, "idle")
	countEntries := func() int {
		changes, err := store.FeedEntries(t.Context(), c, 0, 10)
		if err != nil {
			t.Fatal(err)
		}
		logged, err := audit.Find(t.Context(), c, (*store.Handle)(c.Store).System(), audit.Filter{})
		if err != nil {
			t.Fatal(err)
		}
		return len(changes) + len(logged)
	}
	if n := countEntries(); n != 3 {
		t.Fatalf("there are %d entries, want a change, a read and a write", n)
	}
	serveSources(t, c, nil)
	await(t, "only the write to be left", func() bool { return countEntries() == 1 })
}
