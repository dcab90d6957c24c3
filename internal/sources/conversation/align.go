package conversation

import "github.com/skein/skein/internal/base/model"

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

// An alignment compares the turns of a request with those of a session.
type alignment struct {
	digests []string
	stored  map[string]bool
	// last is the id of the session's latest turn.
	last string
}

// align returns the id of each turn, and how many turns at the start the session has already.
//
// It looks for the longest run of the first turns that the session has in the same order. That run counts if it ends
// with the session's last turn, as in a retry or a growing history, or is too long to be chance, as when an answer
// was generated again. Without such a run, the turns are new and follow the last one.
func align(key string, stored []*model.Message, turns []Turn) (ids []string, known int) {
	if len(turns) == 0 {
		return nil, 0
	}
	a := alignment{stored: map[string]bool{}, last: key}
	for _, t := range turns {
		a.digests = append(a.digests, t.digest())
	}
	for _, m := range stored {
		a.stored[m.MessageID] = true
		a.last = m.MessageID
	}

	opening := nextID(key, a.digests[0])
	first := nextID(a.last, a.digests[0])
	if !turns[0].Date.IsZero() { // Its date tells it from any other, wherever it arrives.
		first = opening
	}
	try := func(id string, enough, gap int) {
		length, isAtEnd := a.run(id, gap)
		if length > known && (isAtEnd || length >= enough) {
			first = id
			known = length
		}
	}
	try(opening, minOpeningRun, len(turns)) // Any number of early turns may have expired.
	for _, m := range stored {
		switch {
		case m.Digest == a.digests[0] && !turns[0].Date.IsZero():
			try(m.MessageID, 1, maxGap)
		case m.Digest == a.digests[0]:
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
			isAtEnd = id == a.last
		}
	}
	return length, isAtEnd
}
