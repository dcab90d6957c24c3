package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skein/skein/connectors"
)

func (c cursors) watch(t *testing.T, path string) result {
	t.Helper()
	r, err := c.try(t.Context(), Watch(Options{}, path))
	must(t, err)
	return r
}

func TestBadPathFailsAlone(t *testing.T) {
	good := writeFile(t, mbox("a"))
	for bad, want := range map[string]string{good + "-missing": "no such file", "": "no such file", os.DevNull: "cannot be watched"} {
		r, err := cursors{}.try(t.Context(), Watch(Options{}, bad, good, good))
		equal(t, "ids", r.ids(), []string{"a"})
		if !connectors.IsPermanent(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("Sync of %q = %v, want a permanent error with %q", bad, err, want)
		}
	}
}

func TestOnlyWhatFollowsTheFirstPassIsLive(t *testing.T) {
	dir := tree{"a": eml("a"), "b/c": eml("c")}.writeTo(t, t.TempDir())
	saved := cursors{}
	live := func() (live []bool) {
		for _, b := range saved.watch(t, dir).batches {
			if len(b.Messages) > 0 {
				live = append(live, b.Live)
			}
		}
		return live
	}
	equal(t, "first pass", live(), []bool{false, false})
	equal(t, "batches of an idle pass", len(saved.watch(t, dir).batches), 0)
	tree{"new folder/d": eml("d")}.writeTo(t, dir)
	equal(t, "later pass", live(), []bool{true})
}

func TestGrowthRereadsOnlyTheEnd(t *testing.T) {
	for name, tt := range map[string]struct {
		whole string
		want  []string
	}{
		"mbox":       {mbox("a", "b", "c"), []string{"c"}},
		"JSON Lines": {jsonl("a", "b", "c"), []string{"c"}},
	} {
		path := writeFile(t, tt.whole[:len(tt.whole)-6])
		saved := cursors{}
		equal(t, name+": rejects", saved.watch(t, path).Rejects, nil)
		must(t, os.WriteFile(path, []byte(tt.whole), 0o600))
		equal(t, name, saved.watch(t, path).ids(), tt.want)
	}
}

func TestAbandonedHalfLineBecomesAReject(t *testing.T) {
	path := writeFile(t, jsonl("a")+`{"message_id":"b`)
	for _, watched := range []string{path, filepath.Dir(path)} {
		synctest.Test(t, func(t *testing.T) {
			must(t, os.Chtimes(path, time.Time{}, time.Now()))
			saved := cursors{}
			equal(t, "rejects at first", len(saved.watch(t, watched).Rejects), 0)
			time.Sleep(halfLineWait)
			equal(t, "rejects later", len(saved.watch(t, watched).Rejects), 1)
		})
	}
}

func TestHalfAnArchiveGivesOnlyWholeMail(t *testing.T) {
	whole := tree{"a": eml("a"), "b": eml("b")}.tar(t)
	path := writeFile(t, whole[:strings.Index(whole, "<b@x>")+2])
	r := cursors{}.watch(t, path)
	equal(t, "ids", r.ids(), []string{"a"})
	equal(t, "rejected", len(r.Rejects) > 0, true)
}

func TestLongBackfillTakesSeveralPasses(t *testing.T) {
	ids := numbered(0, 3*batchItems+1)
	for name, path := range map[string]string{
		"one file": writeFile(t, jsonl(ids...)),
		// A folder's small file cannot be resumed, so a pass must not end within it.
		"a folder": tree{"a": jsonl(ids[1:]...), "b": jsonl(ids[0])}.writeTo(t, t.TempDir()),
	} {
		synctest.Test(t, func(t *testing.T) {
			saved := cursors{}
			turns := 0
			messages := 0
			slowly := func(_ context.Context, b connectors.Batch) error {
				time.Sleep(time.Duration(len(b.Messages)) * 2 * minReadTime / batchItems)
				saved[b.Stream] = b.Cursor
				messages += len(b.Messages)
				equal(t, name+": live", b.Live, false)
				return nil
			}
			for turn := (connectors.Turn{More: true}); turn.More; turns++ {
				var err error
				turn, err = Watch(Options{}, path).(connectors.Divided).SyncPart(t.Context(), partOf(path), saved.get, slowly)
				must(t, err)
			}
			equal(t, name+": took turns", turns > 1, true)
			equal(t, name+": messages", messages, len(ids))
		})
	}
}

// waiting starts to wait on the paths. Once that is listening, it returns a function
// that blocks until the next news.
func waiting(t *testing.T, paths ...string) (next func() string) {
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	news := make(chan string, 1000)
	ended := make(chan error, 1)
	go func() {
		ended <- Watch(Options{}, paths...).(connectors.Waiter).Wait(ctx, func(part connectors.Stream) { news <- part.Name })
	}()
	t.Cleanup(func() {
		stop()
		equal(t, "Wait ended with its context", errors.Is(<-ended, ctx.Err()), true)
	})
	next = func() string {
		t.Helper()
		select {
		case part := <-news:
			return part
		case <-ctx.Done():
			t.Fatal("no news")
			return ""
		}
	}
	equal(t, "first news", next(), "")
	return next
}

func TestWaitFollowsFolders(t *testing.T) {
	dir := t.TempDir()
	elsewhere := tree{"mail/deep/er/a": "", "linked/a": ""}.writeTo(t, t.TempDir())
	path := filepath.Join(dir, "not/yet/mail")
	next := waiting(t, path)
	// Each step is one event, so that its news cannot be taken for the next step's.
	step := func(name string, err error, want string) {
		t.Helper()
		must(t, err)
		equal(t, name, next(), want)
	}
	touch := func(name string) error {
		f, err := os.OpenFile(filepath.Join(path, name), os.O_CREATE|os.O_EXCL, 0o600)
		return errors.Join(err, f.Close())
	}
	step("a folder above appears", os.Mkdir(filepath.Join(dir, "not"), 0o700), "")
	step("another", os.Mkdir(filepath.Dir(path), 0o700), "")
	step("the path appears", os.Rename(filepath.Join(elsewhere, "mail"), path), "")
	step("a file deep in it", touch("deep/er/b"), path)
	step("a new subfolder", os.Mkdir(filepath.Join(path, "new"), 0o700), "")
	step("a file in that", touch("new/c"), path)
	step("a link", os.Symlink(filepath.Join(elsewhere, "linked"), filepath.Join(path, "link")), "")
	step("a file behind it", touch("link/d"), path)
	step("a file is deleted", os.Remove(filepath.Join(path, "new/c")), path)
	step("a subfolder is renamed", os.Rename(filepath.Join(path, "deep"), filepath.Join(path, "moved")), "")
	step("a file below that", touch("moved/er/e"), path)
}

func TestWaitNamesTheFileThatChanged(t *testing.T) {
	dir := tree{"a": "", "b": "", "next": "", "other": ""}.writeTo(t, t.TempDir())
	a := filepath.Join(dir, "a")
	b := filepath.Join(dir, "b")
	next := waiting(t, a, b)
	must(t, os.Truncate(filepath.Join(dir, "other"), 1))
	must(t, os.Rename(filepath.Join(dir, "next"), a))
	equal(t, "replaced", next(), a)
	must(t, os.Truncate(b, 1))
	equal(t, "grown", next(), b)
	must(t, os.Truncate(a, 1))
	equal(t, "grown after it was replaced", next(), a)
}

func TestWatchLimitsNameTheirSetting(t *testing.T) {
	for errno, want := range map[error]string{syscall.ENOSPC: "max_user_watches", syscall.EMFILE: "max_user_instances"} {
		if err := explainLimit(fmt.Errorf("add: %w", errno)); !connectors.IsPermanent(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v became %v, want a permanent error with %q", errno, err, want)
		}
	}
}
