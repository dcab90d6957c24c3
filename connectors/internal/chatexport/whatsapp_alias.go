package chatexport

import (
	"iter"
	"slices"
	"strconv"
)

// A message's id depends on names, and on the line before it. Its two aliases hold no names:
// one is made of the turns before it, and one of the turns after it. So a message is
// recognised after a contact was renamed, and in an export that begins later.
const (
	// aliasTurns is enough turns that two chats never have them alike to the minute.
	aliasTurns = 4
	// maxTurn bounds the entries that wait for their aliases.
	maxTurn = 1000
)

// An anonymous is an entry, with a hash of its minute, text and repeats if it is a message.
type anonymous struct {
	Entry
	hash string
}

// A turn is what one sender wrote before another did.
type turn struct {
	entries []anonymous
	hash    string
}

// withAliases holds each entry back until the turns after it have been read.
func withAliases(entries iter.Seq[anonymous]) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		var before []string // the hashes of the latest turns that were yielded
		var waiting []turn
		yieldFirst := func() bool {
			first := waiting[0]
			waiting = waiting[1:]
			var after []string
			for _, t := range waiting {
				after = append(after, t.hash)
			}
			for i, e := range first.entries {
				if e.Err == nil {
					e.Message.Aliases = slices.Concat(alias("after", before, e, i), alias("before", after, e, len(first.entries)-i))
				}
				if !yield(e.Entry) {
					return false
				}
			}
			before = append(before, first.hash)
			before = before[max(len(before)-aliasTurns, 0):]
			return true
		}
		for t := range turns(entries) {
			waiting = append(waiting, t)
			if len(waiting) > aliasTurns && !yieldFirst() {
				return
			}
		}
		for len(waiting) > 0 {
			if !yieldFirst() {
				return
			}
		}
	}
}

// alias names the entry that lies at some distance before or after some turns, if those are enough.
func alias(side string, turnHashes []string, e anonymous, distance int) []string {
	if len(turnHashes) < aliasTurns {
		return nil
	}
	return []string{"whatsapp:" + digest(side, digest(turnHashes...), e.hash, strconv.Itoa(distance))}
}

func turns(entries iter.Seq[anonymous]) iter.Seq[turn] {
	return func(yield func(turn) bool) {
		var t turn
		sender := ""
		for e := range entries {
			isOther := e.Err == nil && e.Message.From.Name != sender
			if len(t.entries) == maxTurn || len(t.entries) > 0 && isOther {
				if !yield(t) {
					return
				}
				t = turn{}
			}
			if isOther {
				sender = e.Message.From.Name
			}
			t.entries = append(t.entries, e)
			t.hash = digest(t.hash, e.hash)
		}
		if len(t.entries) > 0 {
			yield(t)
		}
	}
}
