package imap

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
)

func (f *fixture) rejected(want ...string) {
	f.t.Helper()
	var got []string
	for _, r := range f.rejects[inbox] {
		got = append(got, r.Place)
	}
	equal(f.t, "rejects", got, want)
}

func TestUnfetchableMailIsRejectedAndAskedForAgain(t *testing.T) {
	for name, fault := range map[string]func(*fixture){
		"refused":      func(f *fixture) { f.answer(always, `FETCH (2|2:3) .*`+bodyFetch, "TAG NO Cannot convert") },
		"always NIL":   func(f *fixture) { f.edit(always, `BODY\[\]\S* \{.*text of b.*`, "BODY[] NIL)\r\n") },
		"hung up upon": func(f *fixture) { f.edit(always, `text of b`, hangUp) },
	} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			f.fill(inbox, "a b c")
			fault(f)
			f.sync()
			f.has("a c")
			f.rejected("INBOX, UID 2")

			f.clock = f.clock.Add(firstRetry)
			f.sync()
			f.rejected("INBOX, UID 2")

			f.behave()
			f.clock = f.clock.Add(firstRetry)
			f.sync()
			equal(t, "fetches before the wait has doubled", f.sent(bodyFetch), nil)
			f.clock = f.clock.Add(firstRetry)
			f.sync()
			f.has("a b c")
			f.rejected()
		})
	}
}

func TestMailThatDovecotCannotOpen(t *testing.T) {
	f := setup(t)
	f.fill(inbox, "a b c")
	files, _ := filepath.Glob(filepath.Join(f.Dir, "mail/*/Maildir/[nc]??/*"))
	for _, file := range files {
		if text, _ := os.ReadFile(file); strings.Contains(string(text), "text of b") {
			equal(t, "chmod", os.Chmod(file, 0), nil)
		}
	}
	f.sync()
	f.has("a c")
	f.rejected("INBOX, UID 2")
}

func TestUnreadableMailStaysARejectThroughRetries(t *testing.T) {
	f := setup(t)
	f.Deliver(inbox, "\n\n")
	f.fill(inbox, "b c")
	f.edit(always, `text of b`, hangUp)
	f.sync()
	f.behave()
	f.clock = f.clock.Add(time.Hour)
	f.sync()
	f.has("b c")
	f.rejected("INBOX, UID 1")
}

func TestRenumberedFolderKeepsTheOldCopyOfUnfetchedMail(t *testing.T) {
	f := setup(t)
	f.fill(inbox, "a b")
	f.sync()
	f.edit(always, `UIDVALIDITY \d+`, "UIDVALIDITY 77")
	f.edit(always, `text of b`, hangUp)
	f.sync()
	f.has("a a b")
}

func TestTroubleWithTheServerMovesNoCursor(t *testing.T) {
	for name, fault := range map[string]func(*fixture){
		"every body is cut":     func(f *fixture) { f.edit(always, `The text`, hangUp) },
		"every body is refused": func(f *fixture) { f.answer(always, bodyFetch, "TAG NO Broken") },
		"busy":                  func(f *fixture) { f.answer(1, bodyFetch, "TAG NO [UNAVAILABLE] Later") },
		"gone for good": func(f *fixture) {
			f.answer(1, bodyFetch, hangUp)
			f.answer(always, "^LOGIN", hangUp)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			f.fill(inbox, "a")
			f.sync()
			before := maps.Clone(f.cursors)
			f.fill(inbox, "b c")
			fault(f)
			wantError(t, f.trySync(), false, "INBOX: ")
			equal(t, "cursors", f.cursors, before)

			f.behave()
			f.sync()
			f.has("a b c")
			f.rejected()
		})
	}
}

func TestWhatWasFetchedIsCommittedBeforeAnError(t *testing.T) {
	f := setup(t)
	f.fill(inbox, "a b c d")
	f.answer(1, `FETCH 1:2 .*`+bodyFetch, "TAG NO [UNAVAILABLE] Later")
	wantError(t, f.trySync(), false, "busy")
	f.has("c d")
}

func TestMailExpungedBeforeItsFetchIsNoReject(t *testing.T) {
	f := setup(t)
	f.fill(inbox, "a b")
	f.Expunge(inbox, 1)
	f.answer(1, "SEARCH", "* SEARCH 1 2\r\nTAG OK Done")
	f.sync()
	f.has("b")
	f.rejected()
}

func TestOversizedMailIsCut(t *testing.T) {
	for name, size := range map[string]string{"by the server": "$0", "if its size was wrong": "RFC822.SIZE 1"} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			f.limits.message = 1000
			f.Deliver(inbox, letter("big")+strings.Repeat("More text.\n", 500))
			f.fill(inbox, "small")
			f.edit(always, `RFC822.SIZE \d+`, size)
			f.sync()
			partial := map[string]bool{}
			for m := range maps.Values(f.sightings) {
				partial[m.Subject] = m.Partial && len(m.Text) < 1000
			}
			equal(t, "partial", partial, map[string]bool{"big": true, "small": false})
			equal(t, "ranged fetches", len(f.sent(`<0\.1000>`)) > 0, size == "$0")
		})
	}
}

func TestBatchesEndAtASize(t *testing.T) {
	f := setup(t)
	f.limits.batchBytes = 10
	f.fill(inbox, "a b")
	equal(t, "turn", f.turn(inbox), connectors.Turn{})
	f.emitted("b", "a", "listed 2")
}

func TestAttachmentComesWithItsContent(t *testing.T) {
	f := setup(t)
	f.Deliver(inbox, "Content-Type: text/csv; name=rent.csv\nContent-Transfer-Encoding: base64\nMessage-ID: <a@example.com>\n\nOTAw\n")
	f.sync()
	var got []connectors.Attachment
	for _, m := range f.sightings {
		got = append(got, m.Attachments...)
	}
	equal(t, "attachments", got, []connectors.Attachment{{Name: "rent.csv", Type: "text/csv", Size: 3, Content: []byte("900"), Checksum: connectors.Checksum([]byte("900"))}})
}
