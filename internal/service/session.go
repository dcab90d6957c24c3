package service

import (
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

const (
	// burstSeconds is how much of its rate a key may spend at once.
	burstSeconds = 5
	// minBurst lets a key with a low rate send a few requests together.
	minBurst      = 10
	maxTraceBytes = 128
)

// A Session is one caller's access to the store. It reaches only the collections that its key
// grants: a request can choose among those, and can name no other.
type Session struct {
	service *Service
	key     *keys.Key
	actor   audit.Actor
	// users says whose own memories and conversations the session reads.
	users userScope

	// operator is set for the command line. See [Operator].
	operator bool
	// resumed reports on the interrupted forgets that the operator's command has finished.
	resumed []forget.Report
	// composed is set within [Session.Compose], and collects the names of the collections read.
	composed Shown
}

func (s *Session) handle() *store.Handle { return s.service.handle() }

// Key returns the session's own key.
func (s *Session) Key() keys.Key { return *s.key }

// Traced returns a copy of the session that writes the caller's trace id to the audit log.
// It ignores a trace that is not a short word of ASCII, since the log holds no prose.
func (s *Session) Traced(trace string) *Session {
	traced := *s
	isProse := strings.ContainsFunc(trace, func(r rune) bool { return r <= ' ' || r > '~' })
	if trace != "" && len(trace) <= maxTraceBytes && !isProse {
		traced.actor.Trace = trace
	}
	return &traced
}

// Spend counts one more request against the key's rate. [Service.Open] has counted the first.
func (s *Session) Spend() error {
	if s.limiter().Allow() {
		return nil
	}
	return &rateLimitError{perMinute: s.key.Rate, requests: 1}
}

// spendOnItems counts each item of a bulk write as one request, so that a key cannot write faster
// in bulk than singly. [Service.Open] has counted the first. A session without a key has no rate.
func (s *Session) spendOnItems(items int) error {
	if s.key.Rate == 0 || items <= 1 {
		return nil
	}
	limiter := s.limiter()
	if items > limiter.Burst() { // Waiting would never help.
		return usererr.Errorf(usererr.Invalid,
			"each item counts as a request, and the key's rate allows %d at once; send fewer, or use a key with a higher rate", limiter.Burst())
	}
	if limiter.AllowN(time.Now(), items-1) {
		return nil
	}
	return &rateLimitError{perMinute: s.key.Rate, requests: items}
}

func (s *Session) limiter() *rate.Limiter {
	return s.service.limiters.get(s.key.ID, func() *rate.Limiter {
		perSecond := float64(s.key.Rate) / 60
		burst := max(int(perSecond*burstSeconds), min(s.key.Rate, minBurst))
		return rate.NewLimiter(rate.Limit(perSecond), burst)
	})
}
