package files

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// marked returns an mbox of one mail with another field in its header.
func marked(id, field string) string { return envelope + field + "\n" + eml(id) + "\n" }

func flaggedEmlx(id string, flags int) string {
	return fmt.Sprintf("%d\n%s<?xml version=\"1.0\"?>\n<plist><dict><key>flags</key><integer>%d</integer></dict></plist>\n", len(eml(id)), eml(id), flags)
}

// mailStores holds mail that is to be read under the id "in", and mail that is not under "out".
var mailStores = map[string]tree{
	"Maildir++": {
		"cur/1709629200.M1.host:2,S":                    eml("in"),
		"cur/1709629200.M2.host:2,DS":                   eml("out"),
		"cur/1709629200.M3.host:2,ST":                   eml("out"),
		".Drafts/cur/1709629200.M4.host:2,S":            eml("out"),
		".INBOX.Junk/new/1709629200.M5.host":            eml("out"),
		".Trash.Old/cur/1709629200.M6.host:2,S":         eml("out"),
		".Entw&APw-rfe/cur/1709629200.M7.host:2,S":      eml("out"),
		".Draft contracts/cur/1709629200.M8.host:2,S":   eml("in"),
		".Contracts.Drafts/cur/1709629200.M9.host:2,S":  eml("in"),
		".Keywords/cur/1709629200.M10.host:2,Sdt":       eml("in"),
		"work/[Gmail].Spam/cur/1709629200.M11.host:2,S": eml("out"),
		"work/[Gmail]/Bin/cur/1709629200.M12.host:2,S":  eml("out"),
	},
	"Thunderbird": {
		"Local Folders/Inbox":                mbox("in") + marked("out", "X-Mozilla-Status: 0009") + marked("in", "X-Mozilla-Status: 0001"),
		"Local Folders/Trash":                mbox("out", "out"),
		"Local Folders/Trash.sbd/Old":        mbox("out"),
		"Local Folders/Contracts.sbd/Drafts": mbox("in"),
		"imap/INBOX.sbd/Corbeille":           mbox("out"),
		"imap/[Gmail].sbd/Drafts-1":          mbox("out"),
	},
	"mbox": {
		"inbox":          marked("out", "X-Status: AD") + marked("out", "X-Status: T") + marked("in", "X-Status: AF"),
		"spam.mbox":      mbox("out"),
		"spam talk.mbox": mbox("in"),
	},
	"Takeout": {
		"All mail Including Spam and Trash.mbox": marked("in", "X-Gmail-Labels: Inbox,Draft contracts,Bulk,Work/Drafts") +
			marked("out", "X-Gmail-Labels: Spam,Unread") + marked("out", "X-Gmail-Labels: Drafts") +
			marked("out", "X-Gmail-Labels: Opened,Papierkorb") + marked("out", "X-Gmail-Labels: =?UTF-8?Q?Entw=C3=BCrfe?="),
	},
	"Apple Mail": {
		"V10/A/INBOX.mbox/U/Data/Messages/1.emlx":                 flaggedEmlx("in", 1),
		"V10/A/INBOX.mbox/U/Data/Messages/2.emlx":                 flaggedEmlx("out", 1<<1),
		"V10/A/INBOX.mbox/U/Data/Messages/3.emlx":                 flaggedEmlx("out", 1<<6),
		"V10/A/Deleted Messages.mbox/U/Data/Messages/4.emlx":      emlx("out"),
		"V10/A/[Gmail].mbox/Spam.mbox/U/Data/Messages/5.emlx":     emlx("out"),
		"V10/A/Contracts.mbox/Drafts.mbox/U/Data/Messages/6.emlx": emlx("in"),
		"Entwu\u0308rfe.mbox/mbox":                                mbox("out"),
	},
	"eml": {
		"Inbox/drafts.eml":   eml("in"),
		"Inbox/unsent.eml":   "X-Unsent: 1\n" + eml("out"),
		"Junk E-mail/a.eml":  eml("out"),
		"Drafts/2024/b.eml":  eml("out"),
		"Drafts/notes.jsonl": jsonl("in"),
	},
}

// count returns how many of the tree's messages have an id.
func (files tree) count(id string) (n int) {
	for _, content := range files {
		n += strings.Count(content, id+"@x")
	}
	return n
}

func TestDraftsJunkAndTrashAreLeftOut(t *testing.T) {
	for name, store := range mailStores {
		wanted := slices.Repeat([]string{"in"}, store.count("in"))
		for form, path := range map[string]string{
			"folder": store.writeTo(t, filepath.Join(t.TempDir(), "bin", "mail")),
			"zip":    writeFile(t, store.zip(t)),
			"tar":    writeFile(t, gzipped(t, store.tar(t))),
		} {
			t.Run(name+"/"+form, func(t *testing.T) {
				saved := cursors{}
				r := saved.sync(t, path)
				equal(t, "read", r.ids(), wanted)
				equal(t, "left out", r.LeftOut, store.count("out"))
				equal(t, "left out when nothing has changed", saved.sync(t, path).LeftOut, store.count("out"))

				r, err := saved.try(t.Context(), &Connector{Paths: []string{path}, Options: Options{Include: []string{"drafts", "junk", "trash"}}})
				must(t, err)
				equal(t, "read and left out on request", []int{len(r.Messages), r.LeftOut}, []int{len(wanted) + store.count("out"), 0})
			})
		}
	}
}

func TestNamedFolderIsRead(t *testing.T) {
	dir := tree{
		"cur/1709629200.M1.host:2,S":          eml("a"),
		".Drafts/cur/1709629200.M2.host:2,DS": eml("draft"),
		".Junk/cur/1709629200.M3.host:2,S":    eml("junk"),
		"Spam.mbox":                           marked("spam", "X-Gmail-Labels: Spam"),
	}.writeTo(t, t.TempDir())
	drafts := filepath.Join(dir, ".Drafts")
	spam := filepath.Join(dir, "Spam.mbox")

	saved := cursors{}
	equal(t, "at first", saved.sync(t, dir).ids(), []string{"a"})
	equal(t, "named later", saved.sync(t, drafts, spam).ids(), []string{"draft", "spam"})
	equal(t, "named with their parent", read(t, dir, drafts).ids(), []string{"a", "draft"})

	r, err := cursors{}.try(t.Context(), Watch(Options{}, dir, drafts))
	must(t, err)
	equal(t, "watched with their parent", r.ids(), []string{"a", "draft"})
	equal(t, "left out by the watch", r.LeftOut, 2)
}

func TestIncludeTakesOneKind(t *testing.T) {
	dir := tree{"Drafts": mbox("draft"), "Junk": mbox("junk", "more")}.writeTo(t, t.TempDir())
	var notes []string
	options := Options{Include: []string{"drafts"}, Note: func(line string) { notes = append(notes, line) }}
	r, err := cursors{}.try(t.Context(), &Connector{Paths: []string{dir}, Options: options})
	must(t, err)
	equal(t, "read", r.ids(), []string{"draft"})
	equal(t, "notes", notes, []string{filepath.Join(dir, "Junk") + ": left out as junk; to read such mail, use --include junk"})

	_, err = cursors{}.try(t.Context(), &Connector{Paths: []string{dir}, Options: Options{Include: []string{"spam"}}})
	equal(t, "error", fmt.Sprint(err), `--include has "spam"; use drafts, junk or trash`)
}

func TestSendersOwnMarksLeaveNothingOut(t *testing.T) {
	const received = "Received: from example.com by example.org; Tue, 5 Mar 2024 09:00:00 +0000\n"
	for _, field := range []string{"X-Status: D", "X-Status: T", "X-Unsent: 1", "X-Mozilla-Status: 0009", "X-Gmail-Labels: Spam"} {
		dir := tree{
			"cur/1709629200.M1.host:2,S": received + field + "\n" + eml("in"),
			"saved/a.eml":                received + field + "\n" + eml("in"),
			"saved/inbox":                marked("in", received+field) + marked("out", field+"\n"+strings.TrimSpace(received)),
		}.writeTo(t, t.TempDir())
		r := read(t, dir)
		equal(t, field+": read", r.ids(), []string{"in", "in", "in"})
		equal(t, field+": left out", r.LeftOut, 1)
	}
}
