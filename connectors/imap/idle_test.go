package imap

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/skein/skein/connectors"
)

// wait starts Wait, and returns the name of each part with news, and its end.
func (f *fixture) wait(ctx context.Context) (news <-chan string, end <-chan error) {
	names := make(chan string, 100)
	result := make(chan error, 1)
	c := f.connector()
	go func() { result <- c.Wait(ctx, func(part connectors.Stream) { names <- part.Name }) }()
	return names, result
}

func receive[T any](t *testing.T, c <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-c:
	case <-time.After(time.Minute):
		t.Fatal("nothing came")
	}
	return value
}

func TestWaitTellsOfChanges(t *testing.T) {
	for name, change := range map[string]func(*fixture){
		"delivery": func(f *fixture) { f.fill(inbox, "b") },
		"flag":     func(f *fixture) { f.Flag(inbox, 1, imap.FlagSeen) },
		"move":     func(f *fixture) { f.Move(inbox, 1, "Work") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setup(t)
			f.fill(inbox, "a")
			ctx, cancel := context.WithCancel(t.Context())
			news, end := f.wait(ctx)
			equal(t, "first news", receive(t, news), "")
			change(f)
			equal(t, "news", receive(t, news), inbox)
			cancel()
			wantError(t, receive(t, end), false, "canceled")
			equal(t, "commands that could write", f.sent("SELECT"), nil)
		})
	}
}

func TestWaitWatchesAllMailAndEndsWithItsConnection(t *testing.T) {
	f := setup(t, gmailServer)
	f.Create("All")
	f.lists(`() "." INBOX`, `(\All) "." All`)
	news, end := f.wait(t.Context())
	receive(t, news)
	equal(t, "folders", f.sent("^EXAMINE"), []string{`EXAMINE "All"`})
	f.dropConnections()
	wantError(t, receive(t, end), false, "connection lost")
}

func TestWaitRenewsIdleAndNoticesSilence(t *testing.T) {
	f := setup(t)
	f.options.timeout = impatience
	f.edit(1, `^\+ idling`, "+ first")
	f.edit(always, `^\+ idling.*`, "")
	_, end := f.wait(t.Context())
	wantError(t, receive(t, end), false, "silent")
}

func TestWaitWithoutIdle(t *testing.T) {
	f := setup(t, "imap_capability = IMAP4rev1")
	_, end := f.wait(t.Context())
	equal(t, "unsupported", errors.Is(receive(t, end), errors.ErrUnsupported), true)
}
