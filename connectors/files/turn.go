package files

import (
	"errors"
	"time"
)

const (
	// turnLength is how long a watched path is read before others get a turn.
	turnLength = 5 * time.Second
	// A turn also lasts turnRatio times as long as it took to get past what was
	// known, since the next has to do that again.
	turnRatio = 4
)

var errTurnOver = errors.New("the turn is over")

// A turn limits the time that one call spends on new messages. The zero turn
// has no limit.
type turn struct{ began, ends time.Time }

// noteMessage starts the clock at the first message, so that every turn gets ahead.
func (t *turn) noteMessage() {
	if !t.began.IsZero() && t.ends.IsZero() {
		t.ends = time.Now().Add(max(turnLength, turnRatio*time.Since(t.began)))
	}
}

// err returns errTurnOver once the time is up.
func (t *turn) err() error {
	if !t.ends.IsZero() && time.Now().After(t.ends) {
		return errTurnOver
	}
	return nil
}
