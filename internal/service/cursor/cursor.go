// Package cursor encodes a position in a list, for a caller to send back for the next page.
// A cursor grants nothing, so it needs no signature.
package cursor

import (
	"encoding/base64"
	"encoding/binary"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
)

var errMalformed = usererr.New(usererr.Invalid, "the cursor is not one that this call gave; start again without it")

// maxOffset leaves room to add a limit within 32 bits.
const maxOffset = 1<<30 - 1

// At returns the cursor of an offset in a list of total items, or "" at the end.
func At(offset, total int) string {
	if offset >= total {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, uint32(offset)))
}

// Offset reads a cursor that [At] made. The empty cursor is the start.
func Offset(cursor string) (int, error) {
	if cursor == "" {
		return 0, nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(raw) != 4 || binary.BigEndian.Uint32(raw) > maxOffset {
		return 0, errMalformed
	}
	return int(binary.BigEndian.Uint32(raw)), nil
}

// Page returns up to limit items of a list from a cursor on, never as nil, and the next cursor.
func Page[T any](list []T, cursor string, limit int) (items []T, next string, err error) {
	offset, err := Offset(cursor)
	if err != nil {
		return nil, "", err
	}
	start := min(offset, len(list))
	end := min(start+limit, len(list))
	return append([]T{}, list[start:end]...), At(end, len(list)), nil
}

// After returns the cursor that follows a message in a list by date. New mail does not shift it.
func After(date time.Time, id model.ID) string {
	raw := binary.BigEndian.AppendUint64(nil, uint64(date.UnixMicro()))
	return base64.RawURLEncoding.EncodeToString(append(raw, id[:]...))
}

// Message reads a cursor that [After] made, as a message with only a date and an id.
// The empty cursor gives nil.
func Message(cursor string) (*model.Message, error) {
	if cursor == "" {
		return nil, nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(raw) != 8+len(model.None) {
		return nil, errMalformed
	}
	date := time.UnixMicro(int64(binary.BigEndian.Uint64(raw))).UTC()
	return &model.Message{Date: date, ID: model.ID(raw[8:])}, nil
}
