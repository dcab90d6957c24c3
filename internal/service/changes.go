package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/followers/changes"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/feed"
)

const (
	// DefaultChanges is the size of a page of changes.
	DefaultChanges = 100
	maxChanges     = 1000
	// MaxWait is the longest that a key waits for changes. It leaves time to answer within [Timeout].
	MaxWait = 25 * time.Second
	// cursorReuse is how long an answer without changes repeats the cursor that it was given. After
	// that it gives a new one, which has moved past whatever the key may not see.
	cursorReuse = time.Minute
)

const (
	narrowedNotice   = "a narrowed key is not told of holds, removals, or changes to a message's labels, recipients or parent"
	incompleteNotice = "the kept changes do not reach back that far, so earlier ones are missing; read from the start, or search with after:"
)

// A ChangeQuery says which changes to read.
type ChangeQuery struct {
	// Since says where to begin if there is no cursor: "now", a length such as "24h", or a date. Empty means the start.
	Since string
	// Types, if there are any, are the only ones to show.
	Types []string
	// Wait is how long to wait if there are no changes yet.
	Wait time.Duration
}

// A Change is one change to a message or a memory.
type Change = changes.Change

// A ChangeList is a page of changes, in the order of their arrival.
type ChangeList struct {
	Changes    []Change `json:"changes" nullable:"false"`
	NextCursor string   `json:"next_cursor" doc:"Where to go on, now or later. It is always there."`
	More       bool     `json:"more,omitempty" doc:"The next page need not wait."`
	Notice     string   `json:"notice,omitempty" doc:"Why the answer is empty or may be incomplete."`

	page *changes.Page
	seal changes.Seal
}

// CursorAfter returns the cursor that follows the first n changes.
func (l *ChangeList) CursorAfter(n int) string {
	if n == len(l.Changes) {
		return l.NextCursor
	}
	return l.seal.Cursor(l.page.After(n))
}

// Changes returns what has happened to messages and memories after r's cursor.
func (s *Session) Changes(ctx context.Context, r Request, q ChangeQuery) (*ChangeList, error) {
	reader, err := s.changeReader(r.Collection, q.Types)
	if err != nil {
		return nil, err
	}
	limit := cmp.Or(r.Limit, DefaultChanges)
	if limit < 1 || limit > maxChanges {
		return nil, usererr.Errorf(usererr.Invalid, "the limit is %d; use 1 to %d", limit, maxChanges)
	}
	if q.Wait < 0 {
		return nil, usererr.New(usererr.Invalid, "the wait is negative; use 0 or more seconds")
	}
	if !s.operator {
		q.Wait = min(q.Wait, MaxWait)
	}
	waitEnds := time.Now().Add(q.Wait)

	scope := []string{s.key.Only + s.users.label()} // A cursor has passed over what was outside its scope.
	var views []store.View
	for _, v := range reader.Views {
		scope = append(scope, v.Collection.Name())
		views = append(views, v.Messages)
	}
	seal, err := s.service.cursors.For(ctx, s.handle().System(), scope...)
	if err != nil {
		return nil, err
	}
	start, err := findChangesStart(ctx, reader, seal, r, q.Since)
	if err != nil {
		return nil, err
	}
	page, err := s.awaitChanges(ctx, reader, start.at, limit, waitEnds)
	if err != nil {
		return nil, err
	}

	out := &ChangeList{Changes: page.Changes, More: page.More, NextCursor: seal.Cursor(page.End), page: page, seal: seal}
	if len(page.Changes) == 0 && !page.More && time.Since(start.made) < cursorReuse {
		out.NextCursor = r.Cursor
	}
	notice, err := s.mailNotice(ctx, views, len(page.Changes) == 0 && r.Cursor == "")
	if err != nil {
		return nil, err
	}
	out.Notice = cmp.Or(notice, start.notice)
	shown := shownIn(views...)
	for _, c := range page.Changes {
		shown.Add(c.Collection, c.ID)
	}
	return out, s.logRead("list changes", shown)
}

// changeReader returns a reader of what the key may see, with the collections in the order of their names.
func (s *Session) changeReader(collection string, typeNames []string) (changes.Reader, error) {
	collections, err := s.collections(keys.Read, collection)
	if err != nil {
		return changes.Reader{}, err
	}
	types, err := changes.ParseTypes(typeNames)
	if err != nil {
		return changes.Reader{}, err
	}
	slices.SortFunc(collections, func(a, b store.Collection) int { return cmp.Compare(a.Name(), b.Name()) })
	var reader changes.Reader
	for _, c := range collections {
		reader.Views = append(reader.Views, changes.View{
			Collection: c, Messages: s.viewOf(c), Only: s.key.Only, Agent: s.agentIn(c.Name()), Types: types,
			Users: s.users.in(c.Name()), AllUsers: s.users.all,
		})
	}
	if !s.operator {
		reader.Deadline = time.Now().Add(MaxWait + time.Second)
	}
	return reader, nil
}

// A changesStart is where a read of changes begins.
type changesStart struct {
	at changes.Position
	// made is when the caller's cursor was made, or zero if there is none.
	made   time.Time
	notice string
}

func findChangesStart(
	ctx context.Context, reader changes.Reader, seal changes.Seal, r Request, since string,
) (start changesStart, err error) {
	if r.Cursor != "" {
		start.at, start.made, err = seal.Open(r.Cursor)
		return start, err
	}
	for _, v := range reader.Views {
		onlyNewMail := slices.Equal(v.Types, []model.ChangeType{model.MessageAdded})
		if v.IsNarrowed() && !onlyNewMail {
			start.notice = cmp.Or(start.notice, narrowedNotice)
		}
		at, complete, err := cursorSince(ctx, v.Collection, since, r.Zone)
		if err != nil {
			return changesStart{}, err
		}
		if !complete {
			start.notice = incompleteNotice
		}
		start.at = append(start.at, at)
	}
	return start, nil
}

func cursorSince(
	ctx context.Context, c store.Collection, since string, zone *time.Location,
) (at feed.Cursor, complete bool, err error) {
	switch since {
	case "":
		at, err = feed.Start(ctx, c)
		return at, true, err
	case "now":
		at, err = feed.End(ctx, c)
		return at, true, err
	}
	t, err := parseSince(since, zone)
	if err != nil {
		return "", false, err
	}
	return feed.Since(ctx, c, t)
}

// parseSince reads a length of time before now, or a date.
func parseSince(text string, zone *time.Location) (time.Time, error) {
	if length, err := ParseLength(text); err == nil && length >= 0 {
		return time.Now().Add(-length), nil
	}
	t, err := ParseTime(text, zone)
	if err != nil {
		return time.Time{}, usererr.New(usererr.Invalid, "since is no time; write it like now, 24h, 7d, 2026-03-31 or 2026-03-31T09:00:00Z")
	}
	if t.After(time.Now()) {
		return time.Time{}, usererr.New(usererr.Invalid, "since is in the future; use now, or an earlier time")
	}
	return t, nil
}
