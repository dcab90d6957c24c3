package delivery

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skein/skein/connectors"
)

// A slowStore takes 25 seconds for a commit, and has senders who wait for 10.
type slowStore struct {
	Tracker[string]
	begun, committed atomic.Int64
	err              error
}

func (s *slowStore) send(ctx context.Context, content []byte) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	batch := connectors.Batch{Messages: []connectors.Message{{ID: "a", Attachments: []connectors.Attachment{{Content: content}}}}}
	return s.Commit(ctx, "sender", batch, func(ctx context.Context) (string, error) {
		s.begun.Add(1)
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(25 * time.Second):
			s.committed.Add(1)
			return "stored", s.err
		}
	})
}

func TestRetriesJoinTheCommitUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s slowStore
		var answers []string
		for range 3 {
			answer, _ := s.send(t.Context(), nil)
			answers = append(answers, answer)
		}
		if strings.Join(answers, ",") != ",,stored" || s.begun.Load() != 1 {
			t.Errorf("answers %q after %d commits", answers, s.begun.Load())
		}
	})
}

func TestALateRetryCollectsTheResultOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s slowStore
		_, _ = s.send(t.Context(), nil)
		<-time.After(30 * time.Minute)
		if answer, err := s.send(t.Context(), nil); answer != "stored" || err != nil || s.begun.Load() != 1 {
			t.Errorf("got %q, %v after %d commits", answer, err, s.begun.Load())
		}
		// What comes after the answer is no retry, but may undo an edit.
		_, _ = s.send(t.Context(), nil)
		<-time.After(2 * keepResult)
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.committed.Load() != 2 || len(s.jobs) != 0 {
			t.Errorf("%d commits, and %d jobs left", s.committed.Load(), len(s.jobs))
		}
	})
}

func TestAFailedCommitIsTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := slowStore{err: errors.New("the disk is full")}
		for range 2 {
			_, _ = s.send(t.Context(), nil)
			<-time.After(time.Minute)
		}
		if s.begun.Load() != 2 {
			t.Errorf("%d commits", s.begun.Load())
		}
	})
}

func TestUnattendedBatchesAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const room = maxUnattended / leastSize
		var s slowStore
		for round := 1; round <= 2; round++ {
			for i := range room + 5 {
				go s.send(t.Context(), []byte{byte(round), byte(i), byte(i >> 8)}) //nolint:errcheck // each times out
			}
			<-time.After(time.Minute)
			if got := int(s.committed.Load()); got != round*room {
				t.Errorf("%d commits after round %d, want %d", got, round, round*room)
			}
		}
	})
}
