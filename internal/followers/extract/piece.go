package extract

import (
	"slices"
	"strings"
)

const (
	// maxRoom bounds a piece in a large context too, since one answer holds only so many proposals.
	maxRoom = 6000
	minRoom = 400
	// The known subjects and the earlier messages each get one in so many of a piece's tokens.
	backgroundShare = 8
	maxEarlier      = 2
	// maxEarlierBytes is how much of an earlier message is shown.
	maxEarlierBytes = 500
	// minPartBytes is sent even if the message's heading has left no room for it.
	minPartBytes = 100
)

// A part is a stretch of a source's text.
type part struct {
	*source
	start, end int
}

func (p part) words() string { return p.text[p.start:p.end] }

// A piece is what one request has of a thread. Only its parts can be quoted.
type piece struct {
	earlier, parts []part
	// thread has all of the thread's sources, oldest first.
	thread []*source
	// known are the slots that the model was shown, and inUse those of its answer that some memory has, folded.
	known []slot
	inUse map[slot]bool
}

// room returns the tokens that a document may have.
func (s Settings) room() int {
	return min(s.ContextTokens-s.promptFor(document{}).Estimate().Total(), maxRoom)
}

// nextPiece returns the thread's first unread text, up to so many tokens and messages. It has no parts if all is read.
func (t *thread) nextPiece(room, maxMessages int) (p piece) {
	first := slices.IndexFunc(t.sources, (*source).isUnread)
	if first < 0 {
		return p
	}
	share := room / backgroundShare
	room -= 2 * share
	user := t.sources[first].User
	for _, s := range t.sources[first:] {
		if s.User != user || !s.isUnread() {
			continue
		}
		next := part{s, s.read, len(s.text)}
		if len(p.parts) == 0 {
			next = next.fitted(room)
		}
		room -= tokensOf(next.entry(len(p.parts) + 1))
		if len(p.parts) > 0 && room < 0 {
			break
		}
		p.parts = append(p.parts, next)
		if len(p.parts) == maxMessages || next.end < len(s.text) {
			break
		}
	}
	p.thread = t.sources
	p.earlier = t.before(first, share)
	return p
}

func (s *source) isUnread() bool { return s.read < len(s.text) }

// fitted returns as much of the start of p as has room.
func (p part) fitted(room int) part {
	for p.end-p.start > minPartBytes {
		tokens := tokensOf(p.entry(1))
		if tokens <= room {
			break
		}
		length := p.end - p.start
		p.end = p.start + len(shorten(p.words(), max(length*room/tokens, minPartBytes)))
	}
	return p
}

// before returns the openings of the messages just before one, oldest first.
func (t *thread) before(index, room int) (earlier []part) {
	for _, s := range slices.Backward(t.sources[:index]) {
		if s.User != t.sources[index].User {
			continue
		}
		opening := part{s, 0, len(shorten(s.text, min(maxEarlierBytes, 2*room)))}
		room -= tokensOf(opening.background())
		if room < 0 || len(earlier) == maxEarlier {
			break
		}
		earlier = slices.Insert(earlier, 0, opening)
	}
	return earlier
}

// document returns the piece with as many of the known slots as fit in their share of the room.
func (p piece) document(known []slot, room int) (d document) {
	room /= backgroundShare
	for _, s := range known {
		room -= tokensOf(s)
		if room < 0 {
			break
		}
		d.Known = append(d.Known, s)
	}
	for _, e := range p.earlier {
		d.Earlier = append(d.Earlier, e.background())
	}
	for i, m := range p.parts {
		d.Messages = append(d.Messages, m.entry(i+1))
	}
	return d
}

// words returns the piece's own words, with its subjects and senders.
func (p piece) words() string {
	var all []string
	for _, m := range p.parts {
		all = append(all, m.subject(), m.sender(), m.words())
	}
	return strings.Join(all, "\n")
}

func (p piece) all() []part { return slices.Concat(p.earlier, p.parts) }

// LargestRequest returns the most tokens that one request can be charged in advance.
func (s Settings) LargestRequest() int {
	return s.promptFor(document{}).Estimate().Total() + s.room()
}
