package runner

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/skein/skein/connectors"
)

// stableAfter is how long a connection must have lasted for its loss to be routine.
const stableAfter = time.Minute

// listen calls Wait again whenever it ends. While the connection is down, the schedule still polls.
func (s *scheduler) listen(ctx context.Context, waiter connectors.Waiter) {
	var retry Retry
	for {
		began := time.Now()
		err := waiter.Wait(ctx, func(part connectors.Stream) { s.wake(part.Name) })
		if ctx.Err() != nil || errors.Is(err, errors.ErrUnsupported) {
			return
		}
		level := slog.LevelWarn
		if time.Since(began) > stableAfter {
			retry = Retry{}
			level = slog.LevelInfo
		}
		if retry == (Retry{}) {
			s.wake("") // If the source is down, this sync fails and so records that in the journal.
		}
		wait := retry.After(err)
		s.Log.Log(ctx, level, "not listening for changes", "error", err, "retry_in", wait.Round(100*time.Millisecond))
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}
