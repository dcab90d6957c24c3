package main

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestCommandsGoOnWhileAScrubWaitsForRoom(t *testing.T) {
	s := newSite(t, ownStore(t), "")
	old := graphtest.Mail("old", "The kiln is broken.")
	old.Date = time.Now().AddDate(-1, 0, 0)
	recent := graphtest.Mail("recent", "The kiln is mended.")
	recent.Date = time.Now()
	s.c.Add(old, recent)
	key := s.writeKey()
	s.run(0, "policy", "set", "--retention-days", "30")

	withRoom := s.env
	s.env = append(s.env, "SQLITE_TMPDIR=/proc") // It has no free blocks, like a full disk.
	s.wantIn(s.run(1, "forget", "message", "recent", "--yes"), "make room")
	s.wantIn(s.run(1, "forget", "expired", "--yes"), "make room")
	s.wantIn(s.run(0, "search", "kiln", "--mode", "keyword"), "Cannot yet finish", "mended")
	s.run(0, "keys", "revoke", key.ID)
	s.run(0, "backup", filepath.Join(t.TempDir(), "backup.db"))

	s.env = withRoom
	s.wantIn(s.run(0, "stats"), "Finished an interrupted forget expired")
}
