package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestCommandsWarnOfAnUnfinishedCopy(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		const warning = "has not finished"
		s := newSite(t, store, "")
		s.c.Add(graphtest.Mail("m1", "The kiln is mended."))
		backup := filepath.Join(t.TempDir(), "backup.db")
		s.run(0, "backup", backup, "--collection", s.c.Name())
		s.c.MarkUnfinished(t.Context())

		for _, args := range [][]string{{"stats"}, {"check"}, {"export"}, {"thread", "m1"}, {"people"}, {"doctor"}} {
			if out, _ := s.command(args...).CombinedOutput(); !strings.Contains(string(out), warning) {
				t.Errorf("%s prints %s", args[0], out)
			}
		}
		stdout, err := s.command("search", "kiln", "--mode", "keyword", "--json").Output()
		if err != nil || !strings.Contains(string(stdout), warning) {
			t.Errorf("search prints %s, %v", stdout, err)
		}

		if out := s.run(0, "restore", backup, "--yes") + s.run(0, "stats"); strings.Contains(out, warning) {
			t.Errorf("a restore that ends leaves %s", out)
		}
	})
}
