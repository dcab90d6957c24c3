package runner

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/skein/skein/connectors"
)

// steady is how long a connection must have lasted for its loss to be routine.
const steady = time.Minute

// listen keeps a waiter waiting. While it is down, the schedule still polls.
func (s *scheduler) listen(ctx context.Context, waiter connectors.Waiter) {
	var retry Retry
	for {
		began := time.Now()
		err := waiter.Wait(ctx, func(part connectors.Stream) { s.wake(part.Name) })
		if ctx.Err() != nil || errors.Is(err, errors.ErrUnsupported) {
			return
		}
		level := slog.LevelWarn
		if time.Since(began) > steady {
			retry = Retry{}
			level = slog.LevelInfo
		}
		if retry == (Retry{}) {
			s.wake("") // If the source is down, a turn puts that in the journal.
		}
		wait := retry.After(err)
		s.Log.Log(ctx, level, "not listening for news", "error", err, "retry_in", wait.Round(100*time.Millisecond))
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}
