package feed

import (
	"encoding/base64"
	"encoding/binary"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/store"
)

// A Cursor marks how far a reader has come in one collection of one store. It is opaque, and safe in a URL.
type Cursor string

var errBadCursor = usererr.New(usererr.Invalid, "that is not a cursor of the change feed; give one as it was returned, or none")

// A place is what a cursor encodes.
type place struct {
	store.FeedPosition
	// Listing is set while the reader is given the collection's content. The feed then goes on from the position.
	Listing *listing
}

// packedPosition and packedListing are the bytes of a cursor. Their size is fixed, so that the
// length of an encrypted cursor does not tell how many changes there have been.
type (
	packedPosition struct {
		Seq int64
		Tag [store.FeedTagBytes]byte
	}
	packedListing struct {
		AtMemories bool
		Last       model.ID
		UnixMicro  int64
	}
)

func (p place) encode() Cursor {
	position := packedPosition{Seq: p.Seq}
	copy(position.Tag[:], p.Tag)
	raw, _ := binary.Append(nil, binary.BigEndian, position) // It fails only for a type without a fixed size.
	if l := p.Listing; l != nil {
		raw, _ = binary.Append(raw, binary.BigEndian, packedListing{l.AtMemories, l.Last, l.Date.UnixMicro()})
	}
	return Cursor(base64.RawURLEncoding.EncodeToString(raw))
}

func (c Cursor) decode() (place, error) {
	raw, err := base64.RawURLEncoding.DecodeString(string(c))
	if err != nil {
		return place{}, errBadCursor
	}
	var position packedPosition
	read, err := binary.Decode(raw, binary.BigEndian, &position)
	if err != nil {
		return place{}, errBadCursor
	}
	tag := strings.TrimRight(string(position.Tag[:]), "\x00")
	p := place{FeedPosition: store.FeedPosition{Seq: position.Seq, Tag: tag}}
	if read < len(raw) {
		var l packedListing
		if _, err := binary.Decode(raw[read:], binary.BigEndian, &l); err != nil {
			return place{}, errBadCursor
		}
		p.Listing = &listing{AtMemories: l.AtMemories, Last: l.Last, Date: time.UnixMicro(l.UnixMicro).UTC()}
	}
	if p.Seq < 0 || p.encode() != c {
		return place{}, errBadCursor
	}
	return p, nil
}

// IsAt reports whether c is the cursor of a position, so that it has no changes if that is the feed's end.
func (c Cursor) IsAt(position store.FeedPosition) bool {
	return c == place{FeedPosition: position}.encode()
}
