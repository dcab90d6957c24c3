package chatexport

import (
	"iter"
	"slices"
	"strconv"
)

// A message's id depends on names, and on the line before it. Its two aliases hold no names:
// one is made of the runs before it, and one of the runs after it. So a message is
// recognised after a contact was renamed, and in an export that begins later.
const (
	// aliasRuns is how many runs an alias covers. Two chats do not share that many, to the word and the minute.
	aliasRuns = 4
	// maxRun bounds the entries that wait for their aliases.
	maxRun = 1000
)

// A hashedEntry is an entry with, if it is a message, a hash of its minute, text and repeat count, but not its author.
type hashedEntry struct {
	Entry
	hash string
}

// A run is the consecutive entries of one sender.
type run struct {
	entries []hashedEntry
	hash    string
}

// withAliases holds each entry back until the runs after it have been read.
func withAliases(entries iter.Seq[hashedEntry]) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		var before []string // the hashes of the latest runs that were yielded
		var waiting []run
		yieldFirst := func() bool {
			first := waiting[0]
			waiting = waiting[1:]
			var after []string
			for _, r := range waiting {
				after = append(after, r.hash)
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
			before = before[max(len(before)-aliasRuns, 0):]
			return true
		}
		for r := range runs(entries) {
			waiting = append(waiting, r)
			if len(waiting) > aliasRuns && !yieldFirst() {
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

// alias names the entry that lies at some distance before or after some runs, if those are enough.
func alias(side string, runHashes []string, e hashedEntry, distance int) []string {
	if len(runHashes) < aliasRuns {
		return nil
	}
	return []string{"whatsapp:" + digest(side, digest(runHashes...), e.hash, strconv.Itoa(distance))}
}

func runs(entries iter.Seq[hashedEntry]) iter.Seq[run] {
	return func(yield func(run) bool) {
		var r run
		sender := ""
		for e := range entries {
			isOther := e.Err == nil && e.Message.From.Name != sender
			if len(r.entries) == maxRun || len(r.entries) > 0 && isOther {
				if !yield(r) {
					return
				}
				r = run{}
			}
			if isOther {
				sender = e.Message.From.Name
			}
			r.entries = append(r.entries, e)
			r.hash = digest(r.hash, e.hash)
		}
		if len(r.entries) > 0 {
			yield(r)
		}
	}
}
