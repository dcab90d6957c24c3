package transfer_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/ops/transfer"
	"github.com/skein/skein/internal/store"
)

func TestBackupOfAWholeStore(t *testing.T) {
	t.Parallel()
	from := newSite(t, "sqlite", "mail")
	path := filepath.Join(t.TempDir(), "backup.db")
	second := &site{from.spy.Collection("second"), t, from.handle, from.spy}
	from.add(offer, secret)
	_, key := from.newKey("second")
	from.must(store.Put(t.Context(), from.handle.System(), model.JSONRecord(model.FetchRecord, "item", "due"),
		model.JSONRecord(model.LeaseRecord, "claim/1", "mine"), model.JSONRecord("signin", "token", "mine")))

	ctx, interrupt := context.WithCancel(t.Context())
	_, err := (&transfer.Transfer{From: from.handle, Progress: func(int, int) { interrupt() }}).Backup(ctx, path, false)
	if _, absent := os.Stat(path); err == nil || absent == nil {
		t.Fatalf("an interrupted backup gave %v, and its file %v", err, absent)
	}
	stranger := newSite(t, "sqlite", "mail")
	stranger.add(spam)
	refused(t, func(ctx context.Context) (transfer.Report, error) {
		return (&transfer.Transfer{From: stranger.handle}).Backup(ctx, path, false)
	}, "left from a backup of something else")

	from.forget("message", "secret")
	report, err := (&transfer.Transfer{From: from.handle, Progress: func(int, int) { second.add(answer) }}).Backup(t.Context(), path, false)
	from.must(err)
	same(t, "messages copied", []int{report.Collections[0].Messages, report.Collections[1].Messages}, []int{0, 1})
	files, _ := filepath.Glob(path + "*")
	same(t, "files", files, []string{path})
	bytes, err := os.ReadFile(path)
	from.must(err)
	same(t, "the file has the forgotten word", strings.Contains(strings.ToLower(string(bytes)), "quillfeather"), false)

	backup := siteAt(t, path, "mail")
	backup.equals(from)
	same(t, "the key works", backup.accepts(key), true)
	system := func(s *site) *site { return &site{s.handle.System(), t, s.handle, s.spy} }
	carried := system(from).records(model.AuditRecord, model.KeyRecord, model.FetchRecord)
	same(t, "the system's records", system(backup).records(model.RecordKinds()...), carried)
}

func TestHalfAStoreReplacesNoBackup(t *testing.T) {
	t.Parallel()
	whole := newSite(t, "sqlite", "mail")
	half := newSite(t, "sqlite", "mail")
	path := filepath.Join(t.TempDir(), "backup.db")
	backUp := func(s *site) func(context.Context) (transfer.Report, error) {
		return func(ctx context.Context) (transfer.Report, error) {
			return (&transfer.Transfer{From: s.handle}).Backup(ctx, path, true)
		}
	}
	whole.add(offer)
	whole.run(backUp(whole))
	half.spy.crashAfter(1)
	refused(t, whole.into(half).Restore, errCrash.Error())
	refused(t, backUp(half), "unfinished copy")
	siteAt(t, path, "mail").equals(whole)
}
