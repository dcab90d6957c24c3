package feed

import (
	"encoding/base64"
	"encoding/json"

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
	Listing *listing `json:"listing,omitempty"`
}

func (p place) encode() Cursor {
	encoded, _ := json.Marshal(p) // Stored dates are within the years that JSON can spell.
	return Cursor(base64.RawURLEncoding.EncodeToString(encoded))
}

func (c Cursor) decode() (place, error) {
	encoded, err := base64.RawURLEncoding.DecodeString(string(c))
	if err != nil {
		return place{}, errBadCursor
	}
	var p place
	if json.Unmarshal(encoded, &p) != nil || p.Seq < 0 || p.encode() != c {
		return place{}, errBadCursor
	}
	return p, nil
}
