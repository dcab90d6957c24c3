package service

import (
	"encoding/base64"
	"encoding/binary"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
)

// A cursor is only a position. It grants nothing, so it needs no signature.

var errCursor = usererr.New(usererr.Invalid, "the cursor is not one that this call gave; start again without it")

// offsetCursor returns the cursor of an offset among total things, or "" at the end.
func offsetCursor(offset, total int) string {
	if offset >= total {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, uint32(offset)))
}

// pageFrom returns what is left of a list from a cursor on, and that offset.
func pageFrom[T any](list []T, cursor string) (rest []T, offset int, err error) {
	offset, err = offsetOf(cursor)
	return list[min(offset, len(list)):], offset, err
}

func offsetOf(cursor string) (int, error) {
	if cursor == "" {
		return 0, nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(raw) != 4 || raw[0] > 0x3f {
		return 0, errCursor
	}
	return int(binary.BigEndian.Uint32(raw)), nil
}

// page returns up to limit items of a list from a cursor on, and the next cursor.
func page[T any](list []T, cursor string, limit int) (items []T, next string, err error) {
	rest, offset, err := pageFrom(list, cursor)
	return append([]T{}, first(rest, limit)...), offsetCursor(offset+limit, len(list)), err
}

func first[T any](list []T, n int) []T { return list[:min(len(list), n)] }

func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

// messageCursor returns a place in a listing by date, which new mail does not shift.
func messageCursor(m *model.Message) string {
	return base64.RawURLEncoding.EncodeToString(append(binary.BigEndian.AppendUint64(nil, uint64(m.Date.UnixMicro())), m.ID[:]...))
}

func messageOf(cursor string) (*model.Message, error) {
	if cursor == "" {
		return nil, nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(raw) != 8+len(model.None) {
		return nil, errCursor
	}
	return &model.Message{Date: time.UnixMicro(int64(binary.BigEndian.Uint64(raw))).UTC(), ID: model.ID(raw[8:])}, nil
}
