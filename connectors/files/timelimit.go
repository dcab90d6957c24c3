package files

import (
	"errors"
	"time"
)

const (
	// minReadTime is how long a watched path is read before other parts are synced.
	minReadTime = 5 * time.Second
	// Reading also lasts at least skipRatio times as long as it took to skip the known
	// messages, since the next call has to skip them again.
	skipRatio = 4
)

var errTimeUp = errors.New("the time for this pass is up")

// A timeLimit bounds the time that one call spends on new messages. The zero value sets no limit.
type timeLimit struct{ began, ends time.Time }

// noteMessage starts the clock at the first new message, so that every call makes progress.
func (t *timeLimit) noteMessage() {
	if !t.began.IsZero() && t.ends.IsZero() {
		t.ends = time.Now().Add(max(minReadTime, skipRatio*time.Since(t.began)))
	}
}

// err returns errTimeUp once the time is up.
func (t *timeLimit) err() error {
	if !t.ends.IsZero() && time.Now().After(t.ends) {
		return errTimeUp
	}
	return nil
}
