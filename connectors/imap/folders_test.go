package imap

import (
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"
)

const gmailServer = "imap_capability = +X-GM-EXT-1"

// lists makes the server list folders, each as `(ATTRIBUTES) "DELIMITER" NAME`.
func (f *fixture) lists(folders ...string) {
	f.answer(always, "^LIST", "* LIST "+strings.Join(folders, "\r\n* LIST ")+"\r\nTAG OK Done")
}

func TestChoiceOfFolders(t *testing.T) {
	marked := []string{
		`() "/" Work`, `(\Noselect) "/" Old`, `() "/" Old/2020`, `(\NonExistent) "/" Ghost`, `(\Sent) "/" Gesendet`, `() "/" Inbox`,
		`(\Junk) "/" Werbung`, `() "/" Spam`, `(\Trash) "/" Papierkorb`, `() "/" Papierkorb/Trip`, `(\Drafts) "/" Entw&APw-rfe`, `(\All) "/" Everything`,
	}
	unmarked := []string{`() "." INBOX`, `() "." INBOX.Trash`, `() "." "Junk Email"`, `() "." "Deleted Items"`, `() "." Drafts`, `() "." Work.Drafts`}
	gmail := []string{
		`() "/" INBOX`, `() "/" Work`, `(\Noselect) "/" "[Gmail]"`, `(\Sent) "/" "[Gmail]/Sent Mail"`,
		`(\Junk) "/" "[Gmail]/Spam"`, `(\All) "/" "[Gmail]/All Mail"`,
	}
	other := setup(t)
	google := setup(t, gmailServer)
	for _, test := range []struct {
		name             string
		f                *fixture
		folders          []string
		include, exclude []string
		want, err        string
	}{
		{name: "by attribute", f: other, folders: marked, want: "INBOX, Gesendet, Old/2020, Spam, Work"},
		{name: "by name", f: other, folders: unmarked, want: "INBOX, Work.Drafts"},
		{name: "globs", f: other, folders: marked, include: []string{"old/*", "W*"}, want: "Old/2020, Work"},
		{name: "path", f: other, folders: unmarked, include: []string{"work/drafts"}, want: "Work.Drafts"},
		{name: "role", f: other, folders: marked, include: []string{"Junk", "Entwürfe"}, want: "Entwürfe, Werbung"},
		{name: "All by a wildcard", f: other, folders: marked, include: []string{"E*", "Work"}, want: "Work"},
		{name: "All by name", f: other, folders: marked, include: []string{"All"}, want: "Everything"},
		{name: "excluded", f: other, folders: marked, exclude: []string{"Sent", "All", "????", "inbox"}, want: "Old/2020"},
		{name: "none", f: other, folders: marked, include: []string{"Play*"}, err: `some of ["INBOX", `},
		{name: "Gmail", f: google, folders: gmail, want: "[Gmail]/All Mail"},
		{name: "Gmail with spam", f: google, folders: gmail, include: []string{"*", "[Gmail]/Spam"}, want: "[Gmail]/All Mail, [Gmail]/Spam"},
		{name: "Gmail's labels", f: google, folders: gmail, include: []string{"Work"}, want: "Work"},
		{name: "Gmail hiding All Mail", f: google, folders: gmail[:5], want: "INBOX, [Gmail]/Sent Mail, Work"},
		{name: "Gmail without a label", f: google, folders: gmail, exclude: []string{"Work"}, err: "holds its mail too"},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := test.f
			f.options.Folders, f.options.ExcludeFolders, f.memory = test.include, test.exclude, newMemory()
			f.restart()
			f.behave()
			f.lists(test.folders...)
			parts, err := f.connector().Parts(t.Context(), f.cursor, f.emit)
			if test.err != "" {
				wantError(t, err, true, test.err)
			} else if err != nil {
				t.Fatal(err)
			}
			var names []string
			for _, part := range parts {
				names = append(names, part.Name)
			}
			equal(t, "parts", strings.Join(names, ", "), test.want)
		})
	}
}

func TestAllMailLeavesOutDrafts(t *testing.T) {
	for _, settings := range [][]string{{gmailServer}, nil} {
		f := setup(t, settings...)
		f.options.Folders = []string{"All"}
		f.fill("All", "a")
		f.Deliver("All", letter("unsent"), imap.FlagDraft)
		f.lists(`() "." INBOX`, `(\All) "." All`)
		f.sync()
		f.has("a")
		equal(t, "left out", f.leftOut(), 1)
	}
}

func TestProtonsAllMailLetsNoSpamIn(t *testing.T) {
	f := setup(t)
	f.fill(inbox, "a")
	f.fill("Spam", "scam")
	f.fill("All Mail", "a scam trashed unsent")
	f.lists(`() "/" INBOX`, `(\Junk) "/" Spam`, `(\All) "/" "All Mail"`)
	f.sync()
	f.holds("a Inbox Unread")
}

func TestMisspeltFolderFailsAlone(t *testing.T) {
	f := setup(t)
	f.fill("Work", "a")
	f.options.Folders = []string{"Jobs", "Work"}
	wantError(t, f.trySync(), true, `Jobs: no such folder; set folders to some of ["INBOX", "Work"]`)
	f.has("a")
}

func TestDeletedAndRenamedFolders(t *testing.T) {
	f := setup(t)
	f.fill("Work", "a")
	f.fill("Trip", "b")
	f.fill("Play", "c")
	f.sync()
	f.Rename("Work", "Job")
	f.Delete("Trip")
	f.options.ExcludeFolders = []string{"Play"}
	f.restart()
	f.sync()
	f.holds("a Job Unread", "c Play Unread")

	f.Rename("Job", "Work") // with the UIDVALIDITY that it had
	f.sync()
	f.holds("a Work Unread", "c Play Unread")
}

func TestFolderMissingFromAListKeepsItsMail(t *testing.T) {
	f := setup(t)
	f.fill("Work", "a")
	f.sync()
	f.lists(`() "." INBOX`)
	f.sync()
	f.has("a")

	f.answer(always, `EXAMINE "?Work`, "TAG NO [UNAVAILABLE] Storage is offline")
	f.sync()
	f.has("a")
}
