package sqlite

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/storetest"
)

func openAt(t testing.TB, path string, steps ...string) *backend {
	t.Helper()
	b, err := open(t.Context(), path, append(slices.Clip(migrations), steps...))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { b.Close() })
	return b
}

func TestConformance(t *testing.T) {
	storetest.Run(t, openAt(t, filepath.Join(t.TempDir(), "skein.db")))
}

func BenchmarkFindings(b *testing.B) {
	storetest.BenchmarkFindings(b, openAt(b, filepath.Join(b.TempDir(), "skein.db")))
}

func addMessage(t *testing.T, b *backend, text string) error {
	m := &model.Message{ID: uuid.New(), Body: model.Body{OwnText: text}}
	m.Thread = model.ThreadOf(m.ID)
	person := model.Participant{Role: model.Sent, ID: uuid.New()}
	content := &model.Content{
		Words: model.Words{Terms: []string{"roof"}}, Chunks: []model.Chunk{{ID: uuid.New()}},
		People: []model.Participant{person},
	}
	content.Files = []model.File{{ID: uuid.New(), Chunks: []model.Chunk{{ID: uuid.New()}}}}
	return b.Collection("c").Update(t.Context(), func(context.Context, store.Reader) (*model.Changeset, error) {
		return &model.Changeset{
			Writes:  []model.Write{{Message: m, New: true, Content: content}},
			Threads: []model.Thread{{ID: m.Thread, Count: 1}},
		}, nil
	})
}

func messages(t *testing.T, b *backend) int {
	t.Helper()
	stats, err := b.Collection("c").Stats(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return stats.Messages
}

func TestMigrationKeepsDataAndIsOneWay(t *testing.T) {
	path := filepath.Join(t.TempDir(), "odd ?#% name", "skein.db")
	if err := addMessage(t, openAt(t, path), "kept"); err != nil {
		t.Fatal(err)
	}
	const step = "ALTER TABLE message ADD COLUMN held INTEGER"
	if _, err := open(t.Context(), path, append(slices.Clip(migrations), step, "BROKEN")); err == nil {
		t.Fatal("a broken step was accepted")
	}
	// The failure took the good step with it, so that one can run again.
	if n := messages(t, openAt(t, path, step)); n != 1 {
		t.Errorf("%d messages after the migration, want 1", n)
	}
	_, err := Open(t.Context(), path)
	if _, ok := errors.AsType[*store.NewerFormatError](err); !ok {
		t.Errorf("Open of a newer format = %v", err)
	}
}

func TestOtherFilesAreRefusedUntouched(t *testing.T) {
	text := filepath.Join(t.TempDir(), "inbox.mbox")
	database := filepath.Join(t.TempDir(), "other.db")
	db, err := connect(database, "")
	if err != nil {
		t.Fatal(err)
	}
	_, err = db.ExecContext(t.Context(), "CREATE TABLE theirs (x)")
	if err := errors.Join(err, db.Close(), os.WriteFile(text, bytes.Repeat([]byte("From ada\n"), 100), 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{text, database} {
		before, _ := os.ReadFile(path)
		_, err := Open(t.Context(), path)
		if after, _ := os.ReadFile(path); !errors.Is(err, errForeign) || !bytes.Equal(before, after) {
			t.Errorf("Open(%s) = %v, and the file changed: %v", path, err, !bytes.Equal(before, after))
		}
	}
}

func TestSeveralOpenAnEmptyFileAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "skein.db")
	var all errgroup.Group
	for range 6 {
		all.Go(func() error {
			b, err := open(t.Context(), path, migrations)
			if err != nil {
				return err
			}
			return errors.Join(addMessage(t, b, "one"), b.Close())
		})
	}
	if err := all.Wait(); err != nil {
		t.Fatal(err)
	}
	if n := messages(t, openAt(t, path)); n != 6 {
		t.Errorf("%d messages, want 6", n)
	}
}

func TestAFullDiskNamesTheFixAndLosesNothing(t *testing.T) {
	b := openAt(t, filepath.Join(t.TempDir(), "skein.db"))
	_, err := b.writer.ExecContext(t.Context(), "PRAGMA max_page_count = 60")
	if err := errors.Join(err, addMessage(t, b, "fits")); err != nil {
		t.Fatal(err)
	}
	if err := addMessage(t, b, strings.Repeat("x", 1<<20)); err == nil || !strings.Contains(err.Error(), "free some space") {
		t.Errorf("a write to a full disk = %v", err)
	}
	if n := messages(t, b); n != 1 {
		t.Errorf("%d messages, want 1", n)
	}
}

func TestInspectFindsDamage(t *testing.T) {
	for damage, want := range map[string]string{
		"DELETE FROM content":     "messages without their text",
		"DELETE FROM words":       "missing from the full-text index",
		"DELETE FROM thread":      "whose thread is missing",
		"DELETE FROM person":      "with a missing person",
		"DELETE FROM participant": "people without a message",
		"DELETE FROM message":     "chunks without a message",
		"DELETE FROM attachment":  "files without a message",
		"DELETE FROM file":        "with a missing file: 1 chunks without a file",
		"DELETE FROM chunk":       "counters",
		"UPDATE message SET parent = x'01', parent_stored = 1": "whose parent is missing",
		"UPDATE message SET parent = x'01'":                    "whose placeholder is missing",
		"UPDATE chunk SET vector = 7":                          "whose vector is missing",
		"INSERT INTO vector VALUES (1, 1, 1, 1, x'01')":        "vectors without a chunk",
		"DELETE FROM words_data WHERE id > 10":                 "corrupt",
	} {
		b := openAt(t, filepath.Join(t.TempDir(), "skein.db"))
		err := addMessage(t, b, "text")
		if err == nil {
			_, err = b.writer.ExecContext(t.Context(), damage)
		}
		if err != nil {
			t.Fatal(err)
		}
		if faults, err := b.Collection("c").Inspect(t.Context()); !strings.Contains(fmt.Sprint(faults, err), want) {
			t.Errorf("after %s: Inspect = %q, %v; want %q", damage, faults, err, want)
		}
	}
}
