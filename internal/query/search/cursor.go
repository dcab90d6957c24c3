package search

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
)

// A position says how far a caller has paged through an answer. Arriving mail and vectors change
// the ranking, so it cannot be an offset. It names the ranked results that were shown, and then the
// place in the list by date. It grants nothing, so it needs no signature.
type position struct {
	// query is a checksum of the query that the position belongs to.
	query uint16
	// began is when the first page was asked for.
	began time.Time
	// relaxed is true if the answer is that of the query without its identifiers.
	relaxed bool
	// shown has a mark for the best hit of each ranked result.
	shown []mark
	// after has the date and id of the last result that was listed by date, or is nil before that list.
	after *model.Message
}

// A mark is the end of a message's id. It keeps a cursor short enough for a language model to copy.
// Paging through 20,000 messages, it takes one for another about once in a million answers.
type mark [5]byte

func markOf(id model.ID) mark { return mark(id[len(id)-len(mark{}):]) }

func (p position) hasShown(id model.ID) bool { return slices.Contains(p.shown, markOf(id)) }

// past returns the position behind a group that comes next.
func (p position) past(g group) position {
	if g.listedAt != nil {
		p.after = g.listedAt
	} else {
		p.shown = append(slices.Clip(p.shown), markOf(g.hits[0].Message))
	}
	return p
}

// A cursor is a cursorHead, a cursorPlace if the head says so, and the marks.
type (
	cursorHead struct {
		Query uint16
		Began int64
		Flags uint8
	}
	cursorPlace struct {
		Date int64
		ID   model.ID
	}
)

const (
	relaxedFlag = 1 << iota
	placeFlag
)

func (p position) cursor() string {
	head := cursorHead{Query: p.query, Began: p.began.UnixMicro()}
	var rest []byte
	if p.relaxed {
		head.Flags |= relaxedFlag
	}
	if p.after != nil {
		head.Flags |= placeFlag
		rest, _ = binary.Append(nil, binary.BigEndian, cursorPlace{p.after.Date.UnixMicro(), p.after.ID})
	}
	for _, m := range p.shown {
		rest = append(rest, m[:]...)
	}
	raw, _ := binary.Append(nil, binary.BigEndian, head) // It fails only for a value without a fixed size.
	return base64.RawURLEncoding.EncodeToString(append(raw, rest...))
}

// position returns where q's page begins.
func (q Query) position() (position, error) {
	checksum := uint16(crc32.ChecksumIEEE(fmt.Append(nil, q.Text, q.Within, q.Conditions, q.By, q.Sort)))
	if q.Cursor == "" {
		return position{query: checksum, began: model.Now()}, nil
	}
	p, isValid := readCursor(q.Cursor)
	if !isValid || p.query != checksum {
		return position{}, invalid("the cursor is not one that this query gave; repeat the query exactly, or start again without the cursor")
	}
	return p, nil
}

func readCursor(cursor string) (_ position, isValid bool) {
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil {
		return position{}, false
	}
	var head cursorHead
	size, err := binary.Decode(raw, binary.BigEndian, &head)
	if err != nil {
		return position{}, false
	}
	raw = raw[size:]
	p := position{query: head.Query, began: time.UnixMicro(head.Began), relaxed: head.Flags&relaxedFlag != 0}
	if head.Flags&placeFlag != 0 {
		var place cursorPlace
		size, err := binary.Decode(raw, binary.BigEndian, &place)
		if err != nil {
			return position{}, false
		}
		raw = raw[size:]
		p.after = &model.Message{Date: time.UnixMicro(place.Date).UTC(), ID: place.ID}
	}
	if len(raw)%len(mark{}) != 0 || len(raw) > MaxResults*len(mark{}) {
		return position{}, false
	}
	for m := range slices.Chunk(raw, len(mark{})) {
		p.shown = append(p.shown, mark(m))
	}
	return p, true
}
