package runner

import (
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/skein/skein/connectors"
)

// permanentPause keeps a wrong password from locking the account, and still lets
// the daemon notice the fix.
const permanentPause = 30 * time.Minute

// maxSkippedWaits is how often users may cut a failing part's wait short. An agent that asks in
// a loop must not lock the account either.
const maxSkippedWaits = 3

// A Retry spaces out the attempts at something that fails.
type Retry struct{ delays *backoff.ExponentialBackOff }

// After returns how long to wait after err: a jittered, doubling delay, or longer
// if the upstream has asked for that or the error is permanent.
func (r *Retry) After(err error) time.Duration {
	if connectors.IsPermanent(err) {
		return permanentPause
	}
	if r.delays == nil {
		r.delays = backoff.NewExponentialBackOff(
			backoff.WithInitialInterval(500*time.Millisecond),
			backoff.WithMultiplier(2),
			backoff.WithMaxInterval(10*time.Minute),
			backoff.WithMaxElapsedTime(0),
		)
	}
	return max(r.delays.NextBackOff(), connectors.RetryDelay(err))
}
