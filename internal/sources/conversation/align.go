package conversation

import (
	"slices"

	"github.com/skein/skein/internal/base/model"
)

const (
	// minRun is how many turns in a row must equal stored ones in the middle of a session to count as those.
	// Fewer may well be said again, as "yes" and "Done." are.
	minRun = 3
	// minOpeningRun is the same for the session's first turns, with which every whole history begins.
	minOpeningRun = 2
	// maxGap is how many turns in a row may be missing from a run, as held and forgotten ones are.
	maxGap = 10
)

// nextID returns the id of a turn with some digest that follows an id, or follows the session's key.
func nextID(previous, digest string) string { return "turn-" + model.Digest(previous, digest) }

// datedID returns the id of a dated turn. Its date tells it from any other, whatever is sent with it.
func datedID(key, digest string) string { return "turn-" + model.Digest(key, "dated", digest) }

// A session is what a collection has of one conversation.
type session struct {
	key string
	// turns are oldest first, and have no text.
	turns []*model.Message
	// stored has their ids.
	stored map[string]bool
}

func newSession(key string, turns []*model.Message) session {
	s := session{key: key, turns: turns, stored: map[string]bool{}}
	for _, m := range turns {
		s.stored[m.MessageID] = true
	}
	return s
}

// lastID returns the id that a new turn follows.
func (s session) lastID() string {
	if len(s.turns) == 0 {
		return s.key
	}
	return s.turns[len(s.turns)-1].MessageID
}

// place returns the id of each turn, and how many at the start the session has been sent already.
// forgotten says of each turn whether it was forgotten.
//
// A dated turn fixes its own id, and so those of the turns after it. Only the turns before it need a search.
func (s session) place(turns []Turn, forgotten []bool) (ids []string, known int) {
	a := alignment{session: s}
	for _, t := range turns {
		if t.isDated() {
			a.isRepeat = s.stored[datedID(s.key, t.digest())]
			break
		}
		a.digests = append(a.digests, t.digest())
	}
	ids, known = a.alignPastForgotten(forgotten)
	for _, t := range turns[len(ids):] {
		if t.isDated() {
			ids = append(ids, datedID(s.key, t.digest()))
		} else {
			ids = append(ids, nextID(ids[len(ids)-1], t.digest()))
		}
	}
	return ids, known
}

// An alignment compares the undated turns at the start of a request with those of a session.
type alignment struct {
	session
	digests []string
	// isRepeat says that the session has the dated turn which follows them, so that even a short run is no chance.
	isRepeat bool
}

// alignPastForgotten is [alignment.align] for a request that may begin with forgotten turns.
// Those have left no id to start from, so it also tries the turns after them alone.
func (a alignment) alignPastForgotten(forgotten []bool) (ids []string, known int) {
	ids, known = a.align()
	skipped := slices.Index(forgotten[:len(a.digests)], false)
	if skipped <= 0 {
		return ids, known
	}
	a.digests = a.digests[skipped:]
	laterIDs, laterKnown := a.align()
	if skipped+laterKnown <= known {
		return ids, known
	}
	return append(ids[:skipped], laterIDs...), skipped + laterKnown
}

// align returns the id of each turn, and how many turns at the start the session has already.
//
// It looks for the longest run of the first turns that the session has in the same order. That run counts if it ends
// with the session's last turn, as in a retry or a growing history, or is too long to be chance, as when an answer
// was generated again. Without such a run, the turns are new and follow the last one.
func (a alignment) align() (ids []string, known int) {
	if len(a.digests) == 0 {
		return nil, 0
	}
	first := nextID(a.lastID(), a.digests[0])
	try := func(id string, enough, gap int) {
		length, isAtEnd := a.run(id, gap)
		if length > known && (isAtEnd || a.isRepeat || length >= enough) {
			first = id
			known = length
		}
	}
	try(nextID(a.key, a.digests[0]), minOpeningRun, len(a.digests)) // Any number of early turns may have expired.
	for _, m := range a.turns {
		if m.Digest == a.digests[0] {
			try(m.MessageID, minRun, maxGap)
		}
		if next := nextID(m.MessageID, a.digests[0]); !a.stored[next] { // The first turn itself may be held.
			try(next, minRun, maxGap)
		}
	}

	ids = []string{first}
	for _, digest := range a.digests[1:] {
		ids = append(ids, nextID(ids[len(ids)-1], digest))
	}
	return ids, known
}

// run returns how many turns reach up to the last that is stored, if the first has some id, and
// whether that one is the session's last. It gives up after gap turns in a row that are not stored.
func (a alignment) run(id string, gap int) (length int, isAtEnd bool) {
	for i := 0; i < len(a.digests) && i-length <= gap; i++ {
		if i > 0 {
			id = nextID(id, a.digests[i])
		}
		if a.stored[id] {
			length = i + 1
			isAtEnd = id == a.lastID()
		}
	}
	return length, isAtEnd
}
