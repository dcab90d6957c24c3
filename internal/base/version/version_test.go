package version

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"

	"github.com/skein/skein/graph"
)

func TestEachWayOfBuilding(t *testing.T) {
	const (
		commit   = "0123456789abcdef0123456789abcdef01234567"
		untagged = "v0.1.1-0.20260105090000-0123456789ab"
	)
	git := []debug.BuildSetting{{Key: "vcs", Value: "git"}, {Key: "vcs.revision", Value: commit}}
	for way, tc := range map[string]struct {
		module          string
		settings        []debug.BuildSetting
		version, commit string
	}{
		"a release":              {"v0.1.0", git, "v0.1.0", commit},
		"an edited clone":        {untagged + "+dirty", git, untagged + "+dirty", commit},
		"go install of a tag":    {"v0.1.0", nil, "v0.1.0", ""},
		"go install of a commit": {untagged, nil, untagged, commit[:12]},
		"no history":             {"", nil, "(devel)", ""},
	} {
		got := from(&debug.BuildInfo{Main: debug.Module{Version: tc.module}, Settings: tc.settings})
		if got.Version != tc.version || got.Commit != tc.commit {
			t.Errorf("%s gives %+v", way, got)
		}
	}
}

func TestTheFormatIsThatOfANewStore(t *testing.T) {
	path := filepath.Join(t.TempDir(), "skein.db")
	s, err := graph.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	s.Close()
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	const userVersion = 60 // its offset in SQLite's header
	if format := int(binary.BigEndian.Uint32(file[userVersion:])); format != Current().StoreFormat {
		t.Errorf("a new store has format %d, and the version says %d", format, Current().StoreFormat)
	}
}
