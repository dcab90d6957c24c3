//go:build linux

package files

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestOddEntriesDoNoHarm(t *testing.T) {
	dir := tree{"caf\xe9": eml("a"), "caf\xe8": eml("b")}.writeTo(t, t.TempDir())
	for name, target := range map[string]string{
		"loop": dir, "self": "self", "dangling": "absent", "elsewhere": filepath.Dir(writeFile(t, eml("c"))),
	} {
		must(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	must(t, syscall.Mkfifo(filepath.Join(dir, "fifo"), 0o600))

	r := read(t, dir)
	equal(t, "ids", r.ids(), []string{"b", "a", "c"})
	equal(t, "place", r.Messages[1].Sighting.Place, dir+`/caf\xe9`)
	equal(t, "rejects", r.rejects(dir), []string{
		"dangling: no such file or folder", "fifo: a pipe, socket or device", "self: stat: too many levels of symbolic links",
	})
}

func TestNamedPipeIsAnUnnamedStream(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fifo")
	must(t, syscall.Mkfifo(path, 0o600))
	written := make(chan error, 1)
	go func() { written <- os.WriteFile(path, []byte(mbox("a", "b")), 0o600) }()
	r := read(t, path)
	must(t, <-written)
	equal(t, "ids", r.ids(), []string{"a", "b"})
	equal(t, "stream", r.batches[0].Stream.Name, "")
}
