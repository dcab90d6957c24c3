package files

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/checkpoint"
)

// rewrite moves the file's time on, however coarse the system's clock is.
func rewrite(t *testing.T, path, content string) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	must(t, os.Chtimes(path, time.Time{}, info.ModTime().Add(time.Minute)))
}

func TestChangedFile(t *testing.T) {
	tests := map[string]struct {
		before, after string
		want          []string
		skipped       int
		restart       bool
	}{
		"touched":              {mbox("a", "b"), mbox("a", "b"), nil, 2, false},
		"grown":                {mbox("a", "b"), mbox("a", "b", "c"), []string{"c"}, 2, false},
		"grown with no gap":    {envelope + eml("a"), mbox("a", "b"), []string{"b"}, 1, false},
		"grown JSON Lines":     {strings.TrimSpace(jsonl("a")), jsonl("a", "b"), []string{"b"}, 1, false},
		"grown gzip":           {gzipped(t, mbox("a")), gzipped(t, mbox("a", "b")), []string{"b"}, 1, false},
		"last message grown":   {envelope + eml("a"), envelope + eml("a") + "More.\n", []string{"a"}, 0, true},
		"rewritten, same size": {mbox("a", "b"), mbox("c", "b"), []string{"c", "b"}, 0, true},
		"shrunk":               {mbox("a", "b"), mbox("a"), []string{"a"}, 0, true},
		"emptied":              {mbox("a"), "", nil, 0, true},
		"bad line mended":      {"{\n" + jsonl("b"), jsonl("a", "b"), []string{"a", "b"}, 0, true},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			path := writeFile(t, tt.before)
			saved := cursors{}
			saved.sync(t, path)
			rewrite(t, path, tt.after)
			r := saved.sync(t, path)
			equal(t, "ids", r.ids(), tt.want)
			equal(t, "skipped", r.Skipped, tt.skipped)
			equal(t, "restart", r.Restart, tt.restart)
		})
	}
}

func TestUnchangedInputIsOneEmptyBatch(t *testing.T) {
	dir := tree{"a": mbox("a", "b"), "b": eml("c"), "c": "no mail", "d": eml("d")}.writeTo(t, t.TempDir())
	for skipped, paths := range map[int][]string{
		4: {dir},
		3: {writeFile(t, jsonl("a", "b", "c")+"bad")},
		2: {filepath.Join(dir, "b"), filepath.Join(dir, "d")},
	} {
		saved := cursors{}
		first := saved.sync(t, paths...).batches
		equal(t, "batches", saved.sync(t, paths...).batches, []connectors.Batch{{Stream: first[0].Stream, Cursor: first[0].Cursor, Skipped: skipped}})
	}
}

func TestInterruptedImportResumes(t *testing.T) {
	ids := numbered(0, batchItems+5)
	large := strings.ReplaceAll(mbox(ids...), "About", strings.Repeat("x", ownStreamSize/batchItems))
	for name, path := range map[string]string{
		"file":                writeFile(t, mbox(ids...)),
		"mailbox in a folder": filepath.Dir(writeFile(t, large)),
		"many files":          fileEach(ids, "", "", eml).writeTo(t, t.TempDir()),
	} {
		saved := cursors{}
		errFull := errors.New("disk full")
		err := (&Connector{Paths: []string{path}}).Sync(t.Context(), saved.get, func(_ context.Context, b connectors.Batch) error {
			if len(saved) > 0 {
				return errFull
			}
			saved[b.Stream] = b.Cursor
			return nil
		})
		equal(t, name+": stopped", errors.Is(err, errFull), true)
		r := saved.sync(t, path)
		equal(t, name+": skipped and read", []int{r.Skipped, len(r.Messages)}, []int{batchItems, 5})
	}
}

func TestNewReaderReadsAgain(t *testing.T) {
	path := writeFile(t, mbox("a"))
	older := strings.NewReplacer(
		fmt.Sprint(`"reader":`, readerVersion), fmt.Sprint(`"reader":`, readerVersion-1),
		folderCursorPrefix, fmt.Sprintf("files/%d:", readerVersion-1),
	)
	for _, path := range []string{path, filepath.Dir(path)} {
		saved := cursors{}
		saved.sync(t, path)
		for stream, cursor := range maps.Clone(saved) {
			saved[stream] = older.Replace(cursor)
		}
		r := saved.sync(t, path)
		equal(t, "ids", r.ids(), []string{"a"})
		equal(t, "restart", r.Restart, true)
		equal(t, "rejects", len(r.Rejects), 0)
	}
}

func TestUnreadableCursorIsReportedAndLosesNothing(t *testing.T) {
	path := writeFile(t, mbox("a"))
	for _, damaged := range []string{"17", folderCursorPrefix + "!"} {
		for _, path := range []string{path, filepath.Dir(path)} {
			saved := cursors{}
			stream := saved.sync(t, path).batches[0].Stream
			saved[stream] = damaged
			r := saved.sync(t, path)
			equal(t, "ids", r.ids(), []string{"a"})
			equal(t, "rejects", r.Rejects, []connectors.Reject{{Place: stream.Name, Cause: checkpoint.Unreadable}})
			equal(t, "skipped afterwards", saved.sync(t, path).Skipped, 1)
		}
	}
}

func TestMendedFileWithdrawsOnlyItsOwnReject(t *testing.T) {
	dir := tree{"a": eml("a"), "b": "no mail", "c": "no mail"}.writeTo(t, t.TempDir())
	saved := cursors{}
	saved.sync(t, dir)
	rewrite(t, filepath.Join(dir, "b"), eml("b"))
	r := saved.sync(t, dir)
	equal(t, "restart", r.Restart, true)
	equal(t, "ids", r.ids(), []string{"b"})
	equal(t, "rejects", r.rejects(dir), []string{"c: unknown format"})
}

func TestFileThatCouldNotBeOpenedIsTriedAgain(t *testing.T) {
	dir := tree{"a": eml("a"), "b": eml("b")}.writeTo(t, t.TempDir())
	saved := cursors{}
	here := filepath.Join(dir, "b")
	away := filepath.Join(t.TempDir(), "b")
	moveAway := sync.OnceValue(func() error { return os.Rename(here, away) })
	var rejects []connectors.Reject
	must(t, (&Connector{Paths: []string{dir}}).Sync(t.Context(),
		func(context.Context, connectors.Stream) (string, error) { return "", moveAway() },
		func(_ context.Context, b connectors.Batch) error {
			saved[b.Stream] = b.Cursor
			rejects = append(rejects, b.Rejects...)
			return nil
		}))
	equal(t, "rejects", rejects, []connectors.Reject{{Place: here, Cause: "no such file or folder; check the path"}})

	must(t, os.Rename(away, here))
	r := saved.sync(t, dir)
	equal(t, "ids", r.ids(), []string{"b"})
	equal(t, "restart", r.Restart, true)
}
