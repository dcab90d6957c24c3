package checkpoint

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
)

var inbox = connectors.Stream{Name: "INBOX"}

type position struct{ Next, Count int }

func TestOnlyAnUnreadableCursorLeavesAReject(t *testing.T) {
	reported := []connectors.Reject{{Place: "INBOX", Cause: Unreadable}}
	for _, test := range []struct {
		cursor  string
		want    position
		rejects []connectors.Reject
	}{
		{"", position{}, nil},
		{JSON(position{7, 2}), position{7, 2}, nil},
		{`{"Next":7`, position{}, reported},
		{JSON(time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)), position{}, reported},
		{`{"Next":7,"Count":"two"}`, position{}, reported}, // Half a cursor is worse than none.
	} {
		var rejects []connectors.Reject
		s := New(
			func(context.Context, connectors.Stream) (string, error) { return test.cursor, nil },
			func(_ context.Context, b connectors.Batch) error {
				rejects = append(rejects, b.Rejects...)
				return nil
			})
		got, err := LoadJSON[position](t.Context(), s, inbox)
		if err != nil || got != test.want {
			t.Errorf("%q: got %v, %v", test.cursor, got, err)
		}
		for _, next := range []string{"a", "b"} {
			if err := s.Commit(t.Context(), connectors.Batch{Stream: inbox, Cursor: next}); err != nil || s.Saved(inbox) != next {
				t.Errorf("%q: saved %q, %v", test.cursor, s.Saved(inbox), err)
			}
		}
		if !slices.Equal(rejects, test.rejects) {
			t.Errorf("%q: the rejects are %q", test.cursor, rejects)
		}
	}
}

func TestAFailedCommitStopsTheStore(t *testing.T) {
	errFull := errors.New("disk full")
	calls := 0
	s := New(nil, func(context.Context, connectors.Batch) error {
		calls++
		return errFull
	})
	batch := connectors.Batch{Stream: inbox, Cursor: "a"}
	first := s.Commit(t.Context(), batch)
	second := s.Commit(t.Context(), batch)
	_, load := s.Load(t.Context(), inbox, nil)
	for _, err := range []error{first, second, load, s.Err()} {
		if !errors.Is(err, errFull) {
			t.Errorf("got %v", err)
		}
	}
	if calls != 1 || s.Saved(inbox) != "" {
		t.Errorf("%d emits, and the cursor is %q", calls, s.Saved(inbox))
	}
}
