// Package golden compares what the program gives with a file that is checked in, so that
// the public surface changes only on purpose.
package golden

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Check fails the test unless the file at path holds got. With SKEIN_TEST_UPDATE set, it writes the file first.
func Check(t *testing.T, path, got string) {
	t.Helper()
	if os.Getenv("SKEIN_TEST_UPDATE") != "" {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s is out of date. If the change is meant, run this test with SKEIN_TEST_UPDATE=1 (-file +program):\n%s", path, diff)
	}
}
