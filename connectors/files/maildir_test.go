package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
)

func TestMaildirSightings(t *testing.T) {
	files := tree{
		"Maildir/cur/1709629200.M1.host!2,FRS":                   eml("a"),
		"Maildir/cur/.DS_Store":                                  "\x00",
		"Maildir/new/1709629201.M2.host":                         envelope + eml("b") + "\n" + mbox("quoted"),
		"Maildir/tmp/1709629202.M3.host":                         eml("undelivered"),
		"Maildir/dovecot-uidlist":                                "3 V1 N3\n",
		"Maildir/.Work.Entw&APw-rfe/cur/1709629203.M4.host;2,DS": gzipped(t, eml("c")),
	}
	dir := files.writeTo(t, t.TempDir())
	for _, root := range []string{dir, writeFile(t, files.zip(t)), writeFile(t, files.tar(t))} {
		r := readIncluding(t, root, "drafts")
		got := map[string]connectors.Sighting{}
		for _, m := range r.Messages {
			got[m.Subject] = m.Sighting
			if m.Subject == "a" {
				equal(t, "date from the name", m.Date, time.Unix(1709629200, 0))
			}
		}
		inbox := filepath.Join(root, "Maildir")
		equal(t, "rejects", r.Rejects, nil)
		equal(t, "sightings", got, map[string]connectors.Sighting{
			"a": {Place: inbox, ProviderID: "1709629200.M1.host", Locator: inFile, Labels: []string{"Inbox", "Flagged", "Answered"}},
			"b": {Place: inbox, ProviderID: "1709629201.M2.host", Locator: inFile, Labels: []string{"Inbox", "Unread"}},
			"c": {Place: filepath.Join(inbox, ".Work.Entw&APw-rfe"), ProviderID: "1709629203.M4.host", Locator: inFile, Labels: []string{"Work/Entwürfe", "Draft"}},
		})
	}
}

func TestMaildirFolderNames(t *testing.T) {
	r := read(t, tree{
		"ada/cur/1!2,S": eml("a"), "ada/.Sent/cur/2!2,S": eml("b"), // Maildir++
		"ben/INBOX/cur/3!2,S": eml("c"), "ben/R&D/cur/4!2,S": eml("d"), // a folder each
		"cleo/new/all": mbox("e", "f"), // no Maildir
	}.writeTo(t, t.TempDir()))
	var got []string
	for _, m := range r.Messages {
		got = append(got, strings.Join(m.Sighting.Labels, ","))
	}
	equal(t, "labels", got, []string{"Inbox", "Sent", "Inbox", "R&D", "", ""})
}

func TestLiveMaildirRereadsOnlyWhatChanged(t *testing.T) {
	dir := tree{"cur/a!2,S": eml("a"), "cur/b!2,S": eml("b"), "new/c": eml("c")}.writeTo(t, filepath.Join(t.TempDir(), "Maildir"))
	saved := cursors{}
	saved.sync(t, dir)

	must(t, os.Rename(filepath.Join(dir, "new/c"), filepath.Join(dir, "cur/c!2,FS")))
	r := saved.sync(t, dir)
	equal(t, "read again", r.ids(), []string{"c"})
	equal(t, "sighting", r.Messages[0].Sighting, connectors.Sighting{Place: dir, ProviderID: "c", Locator: inFile, Labels: []string{"Inbox", "Flagged"}})

	must(t, os.Remove(filepath.Join(dir, "cur/a!2,S")))
	r = saved.sync(t, dir)
	equal(t, "read again", r.ids(), nil)
	equal(t, "listings", r.Listings, []connectors.Listing{{Place: dir, ProviderIDs: []string{"b", "c"}}})

	equal(t, "listings when nothing changed", saved.sync(t, dir).Listings, nil)
}

func TestEmlx(t *testing.T) {
	const plist = "<?xml version=\"1.0\"?>\n<plist><dict><key>date-received</key><integer>1709629200</integer>" +
		"<key>flags</key>\n<integer>8589934608</integer></dict></plist>\n"
	content, _, _ := strings.Cut(emlx("a"), "<?xml")
	content += plist
	r := read(t, tree{
		"1.emlx": content, "2.emlx": strings.ReplaceAll(content, "\n", "\r\n"),
		"3.partial.emlx": content, "4.emlx": content[:len(content)-len(plist)-3],
	}.writeTo(t, t.TempDir()))
	equal(t, "ids", r.ids(), []string{"a", "a", "a", "a"})
	for i, m := range r.Messages {
		equal(t, "partial", m.Partial, i >= 2)
	}
	for _, m := range r.Messages[:3] {
		equal(t, "text", strings.TrimSpace(m.Text), "About a.")
		equal(t, "date", m.Date, time.Unix(1709629200, 0))
		equal(t, "labels", m.Sighting.Labels, []string{"Unread", "Flagged"})
	}
}
