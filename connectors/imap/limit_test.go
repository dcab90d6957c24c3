package imap

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
)

var uidSetOfCommand = regexp.MustCompile(`^(\S+ UID (?:FETCH|SEARCH.* UID) )([\d:,]+)(.*)$`)

// limitMessages has each command handle only the highest three of the messages that it
// names, and still answer OK (RFC 9738). The folder's UIDs run from 1 to its last.
func (f *fixture) limitMessages() {
	const n = 3
	f.edit(always, `^(\S+ OK )(Search|Fetch) `, fmt.Sprintf("${1}[MESSAGELIMIT %d] $2 ", n))
	f.rewrite(func(line string) string {
		parts := uidSetOfCommand.FindStringSubmatch(line)
		if parts == nil {
			return line
		}
		var uids []imap.UID
		for bounds := range strings.SplitSeq(parts[2], ",") {
			first, last, _ := strings.Cut(bounds, ":")
			from, _ := strconv.Atoi(first)
			to, _ := strconv.Atoi(last)
			for uid := from; uid <= max(from, to); uid++ {
				uids = append(uids, imap.UID(uid))
			}
		}
		slices.Sort(uids)
		return parts[1] + imap.UIDSetNum(uids[max(0, len(uids)-n):]...).String() + parts[3]
	})
}

func TestMessageLimitSkipsNothing(t *testing.T) {
	for name, capabilities := range map[string]string{
		"CONDSTORE": "imap_capability = +MESSAGELIMIT=3",
		"plain":     plainServer + " MESSAGELIMIT=3",
	} {
		t.Run(name, func(t *testing.T) {
			f := setup(t, capabilities)
			f.limits = defaultLimits
			f.limitMessages()
			f.fill(inbox, "a b c d e f g")
			f.sync()
			f.has("a b c d e f g")
			equal(t, "mail fetched singly", f.sent(`^FETCH`), nil)

			f.fill(inbox, "h i j k")
			f.sync()
			f.has("a b c d e f g h i j k")

			f.Flag(inbox, 1, imap.FlagSeen)
			f.sync()
			equal(t, "labels of a", f.labelsOf("a"), []string{"Inbox"})

			f.Expunge(inbox, 2)
			equal(t, "notice", f.turn(inbox).Paused, "")
			f.has("a c d e f g h i j k")
		})
	}
}

func (f *fixture) labelsOf(subject string) []string {
	for _, m := range f.sightings {
		if m.Subject == subject {
			return m.Sighting.Labels
		}
	}
	return nil
}

// The limit is on the messages that a search looks at, not on those that it finds.
func TestMessageLimitWithSince(t *testing.T) {
	f := setup(t, "imap_capability = +MESSAGELIMIT=3")
	f.limits = defaultLimits
	f.options.Since = time.Now().AddDate(0, 0, -7)
	f.limitMessages()
	f.fill(inbox, "a b")
	for _, name := range []string{"w", "x", "y", "z", "zz"} {
		f.DeliverAt(inbox, letter(name), time.Now().AddDate(-1, 0, 0))
	}
	f.sync()
	f.has("a b")
}

func TestMailSkippedUnderAnUnheededLimitIsFound(t *testing.T) {
	f := setup(t, "imap_capability = +MESSAGELIMIT=3")
	f.limits = defaultLimits
	f.limitMessages()
	f.edit(always, ` MESSAGELIMIT=3`, "")
	f.fill(inbox, "a b c d e f g")
	f.sync()
	f.has("e f g")

	f.behave()
	f.limitMessages()
	f.restart()
	f.sync()
	f.has("a b c d e f g")
}

func TestOlderMailThatComesIntoViewIsRead(t *testing.T) {
	f := setup(t, "imap_capability = +MESSAGELIMIT=2")
	f.fill(inbox, "a b c")
	// The server shows only b and c.
	f.edit(always, `^\* 3 EXISTS`, "* 2 EXISTS")
	f.rewrite(strings.NewReplacer("UID 1:3", "UID 2:3").Replace)
	f.answer(always, `^FETCH 1 \(UID\)`, "* 1 FETCH (UID 2)\r\nTAG OK Done")
	f.answer(always, `UID 1$`, "TAG OK Done")
	f.sync()
	f.has("b c")

	f.behave()
	f.Expunge(inbox, 3) // which makes room for a
	f.sync()
	f.has("a b c")
}
