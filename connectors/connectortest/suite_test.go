package connectortest

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/connectors"
)

// A channel is a sound connector that emits one chat line a batch.
type channel struct{ lines []connectors.Message }

func (c *channel) post(text string) []connectors.Message {
	id := strconv.Itoa(len(c.lines))
	m := connectors.Message{Kind: connectors.Chat, ID: id, Text: text, Sighting: connectors.Sighting{Place: "general", ProviderID: id}}
	c.lines = append(c.lines, m)
	return []connectors.Message{m}
}

func (c *channel) Sync(ctx context.Context, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
	stream := connectors.Stream{Name: "general"}
	saved, err := cursor(ctx, stream)
	if err != nil {
		return err
	}
	next, _ := strconv.Atoi(saved)
	for ; next < len(c.lines) && ctx.Err() == nil; next++ {
		batch := connectors.Batch{Stream: stream, Cursor: strconv.Itoa(next + 1), Messages: []connectors.Message{c.lines[next]}}
		if err := emit(ctx, batch); err != nil {
			return fmt.Errorf("general: %w", err)
		}
	}
	return ctx.Err()
}

// A flaw runs a sound connector's Sync in an unsound way.
type flaw func(ctx context.Context, c *channel, cursor connectors.CursorFunc, emit connectors.EmitFunc) error

type flawed struct {
	*channel
	flaw flaw
}

func (f flawed) Sync(ctx context.Context, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
	return f.flaw(ctx, f.channel, cursor, emit)
}

func newSource(f flaw) Source {
	c := &channel{}
	source := Source{
		New: func() connectors.Connector { return c },
		Add: func() []connectors.Message { return c.post("late") },
		Change: func() []connectors.Message {
			edit := c.lines[0]
			edit.Text = "uno"
			edit.Editable = true
			edit.Edited = time.Unix(1, 0)
			c.lines = append(c.lines, edit)
			return c.lines[1:]
		},
	}
	if f != nil {
		source.New = func() connectors.Connector { return flawed{c, f} }
	}
	for _, text := range []string{"one", "two", "three"} {
		source.Want = append(source.Want, c.post(text)...)
	}
	return source
}

func editing(edit func(*connectors.Batch)) flaw {
	return func(ctx context.Context, c *channel, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
		return c.Sync(ctx, cursor, func(ctx context.Context, b connectors.Batch) error {
			edit(&b)
			return emit(ctx, b)
		})
	}
}

func reading(edit func(saved string, err error) (string, error)) flaw {
	return func(ctx context.Context, c *channel, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
		return c.Sync(ctx, func(ctx context.Context, s connectors.Stream) (string, error) { return edit(cursor(ctx, s)) }, emit)
	}
}

func returning(edit func(error) error) flaw {
	return func(ctx context.Context, c *channel, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
		return edit(c.Sync(ctx, cursor, emit))
	}
}

func ignoresEmitError(ctx context.Context, c *channel, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
	var errs []error
	err := c.Sync(ctx, cursor, func(ctx context.Context, b connectors.Batch) error {
		errs = append(errs, emit(ctx, b))
		return nil
	})
	return errors.Join(append(errs, err)...)
}

func ignoresCancel(ctx context.Context, c *channel, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
	return c.Sync(context.WithoutCancel(ctx), cursor, emit)
}

func emitsConcurrently(ctx context.Context, c *channel, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
	var g errgroup.Group
	err := c.Sync(ctx, cursor, func(ctx context.Context, b connectors.Batch) error {
		for range 16 {
			g.Go(func() error { return emit(ctx, b) })
		}
		return nil
	})
	return errors.Join(err, g.Wait())
}

func TestSoundConnectorPasses(t *testing.T) {
	Run(t, func(*testing.T) Source { return newSource(nil) })
}

func TestEachFlawIsFound(t *testing.T) {
	calls := 0
	counter := func() string { calls++; return strconv.Itoa(calls) }
	restless := func(ctx context.Context, c *channel, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
		clock := connectors.Stream{Name: "clock"}
		_, err := cursor(ctx, clock)
		return errors.Join(err, c.Sync(ctx, cursor, emit), emit(ctx, connectors.Batch{Stream: clock, Cursor: counter()}))
	}
	stuck := func(ctx context.Context, c *channel, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
		return (&channel{c.lines[:3]}).Sync(ctx, cursor, emit)
	}
	type batch = connectors.Batch
	tests := []struct {
		name string
		flaw flaw
		rule func(context.Context, Source) error
		want string
	}{
		{"drops messages", editing(func(b *batch) { b.Messages = nil }), emitsEveryMessage, "is missing"},
		{"invents a message", editing(func(b *batch) {
			b.Messages = append(b.Messages, connectors.Message{Kind: connectors.Chat, ID: "x"})
		}), emitsEveryMessage, "not in Source.Want"},
		{"wrong text", editing(func(b *batch) { b.Messages[0].Text = "x" }), emitsEveryMessage, "Message.Text is x"},
		{"no id", editing(func(b *batch) { b.Messages[0].ID = "" }), emitsEveryMessage, "no ID"},
		{"no kind", editing(func(b *batch) { b.Messages[0].Kind = "" }), emitsEveryMessage, "unknown Kind"},
		{"brackets", editing(func(b *batch) {
			b.Messages[0].Kind, b.Messages[0].InReplyTo = connectors.Email, "<a@b>"
		}), emitsEveryMessage, "brackets"},
		{"CRLF", editing(func(b *batch) { b.Messages[0].Text += "\r\n" }), emitsEveryMessage, "line ends"},
		{"Latin-1", editing(func(b *batch) { b.Messages[0].Cc = []connectors.Address{{Name: "\xe9"}} }), emitsEveryMessage, "Name is not UTF-8"},
		{"mute reject", editing(func(b *batch) { b.Rejects = []connectors.Reject{{Place: "x"}} }), emitsEveryMessage, "lacks"},
		{"nameless removal", editing(func(b *batch) { b.Removed = []connectors.Sighting{{Place: "x"}} }), emitsEveryMessage, "no ProviderID"},
		{"wrong removal", editing(func(b *batch) { b.Removed = append(b.Removed, b.Messages[0].Sighting) }), emitsEveryMessage, "is missing"},
		{"nameless withdrawal", editing(func(b *batch) { b.Withdrawn = []connectors.Sighting{{Place: "x"}} }), emitsEveryMessage, "no ProviderID"},
		{"wrong withdrawal", editing(func(b *batch) { b.Withdrawn = append(b.Withdrawn, b.Messages[0].Sighting) }), emitsEveryMessage, "is missing"},
		{"short listing", editing(func(b *batch) {
			b.Listings = []connectors.Listing{{Place: "general", ProviderIDs: []string{b.Messages[0].ID}}}
		}), emitsEveryMessage, "is missing"},
		{"nameless deletion", editing(func(b *batch) { b.Deleted = []connectors.Deletion{{ID: "0"}} }), emitsEveryMessage, "lacks its Kind"},
		{"wrong deletion", editing(func(b *batch) { b.Deleted = []connectors.Deletion{{Kind: connectors.Chat, ID: "1"}} }), emitsEveryMessage, "is missing"},
		{"edits the uneditable", editing(func(b *batch) { b.Messages[0].Edited = time.Unix(1, 0) }), emitsEveryMessage, "not Editable"},
		{"bare conversation id", editing(func(b *batch) { b.Messages[0].ConversationID = "C1" }), emitsEveryMessage, "provider's name"},
		{"Email of nobody", editing(func(b *batch) { b.Messages[0].From.Email = "a@b" }), emitsEveryMessage, "chat id"},
		{"content without a size", editing(func(b *batch) {
			b.Messages[0].Attachments = []connectors.Attachment{{Content: []byte("\xff")}}
		}), emitsEveryMessage, "no Size"},
		{"misses an edit", stuck, picksUpChanges, "after Change: chat \"0\": Message.Editable is false"},
		{"never asks", editing(func(b *batch) { b.Stream.Name = "other" }), emitsEveryMessage, "before its cursor"},
		{"concurrent", emitsConcurrently, emitsEveryMessage, "two goroutines"},
		{"unstable id", editing(func(b *batch) { b.Messages[0].ID = "run" + counter() }), idsAreStable, "is missing"},
		{"unstable sighting", editing(func(b *batch) {
			b.Messages = append(b.Messages, b.Messages[0])
			b.Messages[1].Sighting.ProviderID = "run" + counter()
		}), idsAreStable, "named differently"},
		{"ignores its cursor", reading(func(_ string, err error) (string, error) { return "", err }), secondSyncIsIdle, "3 messages again"},
		{"restless cursor", restless, secondSyncIsIdle, "moved a cursor"},
		{"cursor runs ahead", editing(func(b *batch) { b.Cursor = "3" }), resumesAfterEachFailure, `emit 2 failed: chat "1" is missing`},
		{"goes on after an error", ignoresEmitError, resumesAfterEachFailure, "after an error"},
		{"swallows errors", returning(func(error) error { return nil }), resumesAfterEachFailure, "does not wrap"},
		{"swallows cancellation", returning(func(error) error { return nil }), stopsOnCancel, "does not wrap"},
		{"ignores cancellation", ignoresCancel, stopsOnCancel, "or a cancellation"},
		{"ignores a cursor error", reading(func(saved string, _ error) (string, error) { return saved, nil }), stopsOnCursorError, "after an error"},
		{"misses news", stuck, picksUpAdditions, `after Add: chat "3" is missing`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if err := tt.rule(t.Context(), newSource(tt.flaw)); err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("got %v, want an error with %q", err, tt.want)
			}
		})
	}
}
