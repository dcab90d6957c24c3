package huggingface

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestChecksumRereadsOnlyAChangedFile(t *testing.T) {
	useCache(t)
	path := filepath.Join(t.TempDir(), "weights")
	for _, step := range []struct {
		content  string
		modified int64
		want     string
	}{
		{"one", 1000, "one"},
		{"two", 1000, "one"}, // the same size and time, so it is not read
		{"two", 2000, "two"},
		{"three", 2000, "three"},
	} {
		must(t, os.WriteFile(path, []byte(step.content), 0o644))
		must(t, os.Chtimes(path, time.Time{}, time.Unix(step.modified, 0)))
		if got, err := Checksum(path); got != sumOf(step.want) {
			t.Errorf("%+v: got %q, %v", step, got, err)
		}
	}
}

func TestChecksumNeedsNoCache(t *testing.T) {
	path := filepath.Join(t.TempDir(), "weights")
	must(t, os.WriteFile(path, []byte(weights), 0o644))
	for _, home := range []string{"", path} { // none, and one that cannot be written
		t.Setenv("XDG_CACHE_HOME", home)
		t.Setenv("HOME", home)
		if got, err := Checksum(path); got != sumOf(weights) {
			t.Errorf("home %q: got %q, %v", home, got, err)
		}
	}
}
