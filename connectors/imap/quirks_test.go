package imap

import (
	"testing"

	"github.com/emersion/go-imap/v2"
)

// With each quirk, a whole life of mail must end as it does without.
func TestQuirks(t *testing.T) {
	for name, quirk := range map[string]func(*fixture){
		"iCloud searches only by UID range": func(f *fixture) {
			f.answer(always, `SEARCH (RETURN \(ALL\) )?(ALL|SINCE)`, "* SEARCH 9\r\nTAG OK Done")
		},
		"Proton refuses a special-use LIST":  func(f *fixture) { f.answer(always, `^LIST .*RETURN`, "TAG BAD Unknown option") },
		"Zoho sends MODSEQ -1":               func(f *fixture) { f.edit(always, `MODSEQ \(\d+\)`, "MODSEQ (-1)") },
		"HIGHESTMODSEQ is -1":                func(f *fixture) { f.answer(always, `CONDSTORE`, "* OK [HIGHESTMODSEQ -1] Ok") },
		"a folder has NOMODSEQ":              func(f *fixture) { f.edit(always, `HIGHESTMODSEQ \d+`, "NOMODSEQ") },
		"CONDSTORE comes later":              func(f *fixture) { f.edit(1, `HIGHESTMODSEQ \d+`, "NOMODSEQ") },
		"HIGHESTMODSEQ goes back":            func(f *fixture) { f.edit(1, `HIGHESTMODSEQ \d+`, "HIGHESTMODSEQ 9000000000000000000") },
		"Yandex omits a body":                func(f *fixture) { f.edit(1, `BODY\[\] \{.*text of b.*`, "BODY[] )\r\n") },
		"a body is NIL":                      func(f *fixture) { f.edit(1, `BODY\[\] \{.*text of b.*`, "BODY[] NIL)\r\n") },
		"UID follows the body":               func(f *fixture) { f.edit(always, `\((UID \d+) (.*BODY\[\].*)\)\r\n$`, "($2 $1)\r\n") },
		"a flag change precedes the body":    func(f *fixture) { f.edit(1, `^(.*text of b.*)$`, "* 2 FETCH (UID 2 FLAGS ())\r\n$1") },
		"a date is malformed":                func(f *fixture) { f.edit(always, `INTERNALDATE "[^"]*"(.*text of b)`, `INTERNALDATE "0-Jan-0"$1`) },
		"sizes are refused":                  func(f *fixture) { f.answer(always, `RFC822.SIZE`, "* BYE Cannot read"+hangUp) },
		"UIDNEXT is missing":                 func(f *fixture) { f.edit(always, `\[UIDNEXT \d+\]`, "") },
		"the line breaks once within a body": func(f *fixture) { f.edit(1, `text of b`, hangUp) },
		"answers come in any order": func(f *fixture) {
			f.answer(1, `FETCH 1:3 \(UID FLAGS\)$`, "* 3 FETCH (UID 3 FLAGS ())\r\n* 1 FETCH (FLAGS () UID 1)\r\n* 2 FETCH (UID 2 FLAGS ())\r\nTAG OK Done")
			f.edit(always, `HIGHESTMODSEQ \d+`, "NOMODSEQ")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setup(t)
			quirk(f)
			f.fill(inbox, "a b c")
			f.sync()
			f.has("a b c")
			equal(t, "rejects", f.rejects[inbox], nil)

			f.Flag(inbox, 1, imap.FlagSeen)
			f.Expunge(inbox, 3)
			f.fill(inbox, "d")
			f.sync()
			f.holds("a Inbox", "b Inbox Unread", "d Inbox Unread")
			f.sync()
			f.emitted()
		})
	}
}

func TestNetEaseWantsAnID(t *testing.T) {
	const refusal = "TAG NO EXAMINE Unsafe Login. Please contact us for help"
	f := setup(t)
	f.fill(inbox, "a")
	f.answer(2, "^EXAMINE", refusal) // on the kept connection, and on a new one
	f.sync()
	f.has("a")
	equal(t, "last commands", f.sent("^(ID|EXAMINE)")[2:], []string{`ID ("name" "Skein")`, "EXAMINE INBOX (CONDSTORE)"})

	f.restart()
	f.forget()
	f.answer(1, "^EXAMINE", refusal)
	news, _ := f.wait(t.Context())
	receive(t, news)
	equal(t, "IDs before IDLE", len(f.sent("^ID ")), 1)
}

func TestLastMailIsNotNewWithoutUIDNext(t *testing.T) {
	f := setup(t)
	f.edit(always, `\[UIDNEXT \d+\]`, "")
	f.fill(inbox, "a b")
	f.sync()
	f.Expunge(inbox, 2)
	f.sync()
	f.emitted("listed 1")
}

func TestNoListingFromADoubtfulSearch(t *testing.T) {
	for name, test := range map[string]struct {
		reply string
		fails bool
	}{
		"capped":  {"* SEARCH 3\r\nTAG OK Done", false},
		"empty":   {"TAG OK Done", false},
		"refused": {"* SEARCH 2 3\r\nTAG NO Broken", true},
		"cut off": {"* SEARCH 2" + hangUp, true},
	} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			f.fill(inbox, "a b c")
			f.sync()
			f.Expunge(inbox, 1)
			f.answer(1, "SEARCH", test.reply)
			equal(t, "failure", f.trySync() != nil, test.fails)
			f.has("a b c")
			f.sync()
			f.has("b c")
		})
	}
}

func TestYahooShowsPartOfAFolder(t *testing.T) {
	f := setup(t, "imap_capability = +MESSAGELIMIT=2")
	f.fill(inbox, "a b")
	f.sync()
	f.Expunge(inbox, 1) // as it looks when a slides out of view
	f.fill(inbox, "c")
	equal(t, "notice", f.turn(inbox).Paused, "the server may be showing only the newest 2 messages; if the folder has more, move some to another")
	f.has("a b c")
}

func TestGmailMayCapAFolder(t *testing.T) {
	box := mailbox{conn: &conn{caps: imap.CapSet{"X-GM-EXT-1": {}}}}
	for count, want := range map[uint32]bool{999: false, 1000: true, 10000: true, 10001: false} {
		box.NumMessages = count
		equal(t, "capped", box.mayBeCapped(), want)
	}
}

func TestMailThatASearchMissedIsFound(t *testing.T) {
	f := setup(t)
	f.fill(inbox, "a")
	f.sync()
	f.fill(inbox, "b")
	f.answer(1, "SEARCH", "* SEARCH\r\nTAG OK Done")
	f.sync()
	f.has("a b")
}
