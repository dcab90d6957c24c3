package service

import (
	"cmp"
	"math"
	"time"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/service/cursor"
)

const (
	// MaxLimit is the most items on a page.
	MaxLimit     = 100
	defaultLimit = 10

	// All is the limit that asks for a whole list. A key's request gets [MaxLimit] instead.
	All = math.MaxInt32
)

// A Request holds the fields that reads share. The zero value of each is its default.
type Request struct {
	// Collection chooses one of the key's. Empty means all of them.
	Collection string
	// Cursor is the NextCursor of the page before.
	Cursor string
	Limit  int
	// Zone is where a date without an offset is read. Nil means UTC.
	Zone *time.Location
}

// PageSize returns the limit within the bounds of a page.
func (r Request) PageSize() int { return min(max(cmp.Or(r.Limit, defaultLimit), 1), MaxLimit) }

// isPaged reports whether the session's lists come in pages. Those of the operator and of
// [Session.Compose] do not: they have exactly the limit that is asked for, and no cursor.
func (s *Session) isPaged() bool { return !s.operator && s.composed == nil }

// depth returns how many items, from the start of a list, are needed to answer r.
func (s *Session) depth(r Request) (int, error) {
	if !s.isPaged() {
		return max(r.Limit, 0), nil
	}
	offset, err := cursor.Offset(r.Cursor)
	if err != nil {
		return 0, err
	}
	return offset + r.PageSize() + 1, nil // One more tells whether there is a next page.
}

// pageOf returns the items of a list that r asks for, never as nil, and the cursor of the next page.
func pageOf[T any](s *Session, list []T, r Request) (items []T, next string, err error) {
	if s.operator && r.Limit < 1 { // An empty list would pass for an answer.
		return nil, "", usererr.Errorf(usererr.Invalid, "the limit is %d; use 1 or more", r.Limit)
	}
	if !s.isPaged() {
		return append([]T{}, first(list, max(r.Limit, 0))...), "", nil
	}
	return cursor.Page(list, r.Cursor, r.PageSize())
}

func first[T any](list []T, n int) []T { return list[:min(len(list), n)] }
