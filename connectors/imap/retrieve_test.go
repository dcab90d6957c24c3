package imap

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/skein/skein/connectors"
)

// sightingOf syncs from the start, and returns where a mail was seen.
func (f *fixture) sightingOf(t *testing.T, subject string) (seen connectors.Sighting) {
	t.Helper()
	m := newMemory()
	err := f.connector().Sync(t.Context(), m.cursor, func(ctx context.Context, b connectors.Batch) error {
		for _, message := range b.Messages {
			if message.Subject == subject {
				seen = message.Sighting
			}
		}
		return m.emit(ctx, b)
	})
	if err != nil || seen.Place == "" {
		t.Fatalf("%s was not seen: %v", subject, err)
	}
	return seen
}

func TestRetrieve(t *testing.T) {
	f := setup(t)
	uid := f.Deliver("Work", letter("a"))
	retrieve := func(seen connectors.Sighting, subject string) (string, error) {
		wanted := connectors.Wanted{Sighting: seen, MaxBytes: 1 << 20}
		wanted.Matches = func(m *connectors.Message) bool { return m.Subject == subject }
		original, err := f.connector().Retrieve(t.Context(), nil, wanted)
		return strings.ReplaceAll(string(original.Content), "\r", ""), err
	}
	fails := func(seen connectors.Sighting, subject string, want error) {
		t.Helper()
		if got, err := retrieve(seen, subject); !errors.Is(err, want) {
			t.Errorf("got %q, %v; want %v", got, err, want)
		}
	}

	inWork := f.sightingOf(t, "a")
	got, err := retrieve(inWork, "a")
	if err != nil || got != strings.ReplaceAll(letter("a"), "\r", "") {
		t.Errorf("got %q, %v", got, err)
	}
	if flags := fmt.Sprint(f.Flags("Work", uid)); strings.Contains(flags, "Seen") {
		t.Errorf("the mail now has the flags %s", flags)
	}
	fails(inWork, "another mail", connectors.ErrChanged)

	f.Create("Done")
	f.Move("Work", uid, "Done")
	fails(inWork, "a", connectors.ErrRemoved)
	f.restart()
	inDone := f.sightingOf(t, "a")
	if _, err := retrieve(inDone, "a"); err != nil {
		t.Errorf("after the move and a sync: %v", err)
	}
	f.Expunge("Done", 1)
	fails(inDone, "a", connectors.ErrRemoved)

	f.Delete("Work")
	fails(inWork, "a", errNoFolder)
	f.Deliver("Work", letter("a")) // It gets the same UID again.
	fails(inWork, "a", errRenumbered)
}
