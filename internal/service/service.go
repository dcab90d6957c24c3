// Package service is all that an agent can do, bounded by its key. HTTP, MCP and the
// console are spellings of it, and hold no rules of their own.
//
// A [Session] reaches the store only through the views that its key grants. A
// request can choose among those, and can name no other.
package service

import (
	"context"
	"errors"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

const (
	// Timeout bounds each request.
	Timeout = 30 * time.Second
	// burstSeconds is how much of its rate a key may spend at once.
	burstSeconds  = 5
	maxTraceBytes = 128
)

// A Service serves the agents of one store.
type Service struct {
	Store *graph.Store
	Reads *audit.ReadLog
	// Embedder returns the model. It is called for each search that needs one.
	Embedder func(context.Context) (embedder.Embedder, error)
	// ModelWillTakeOver is as in a [search.Searcher].
	ModelWillTakeOver bool

	// These are set where there is a daemon. Decoder reads ingested messages, and
	// Committed hears of them. Wake asks for a turn for a source's part, and reports
	// whether this process runs that source.
	Decoder   connectors.Receiver
	Committed func(*connectors.Batch)
	Wake      func(source, part string) bool

	limiters  cache[string, *rate.Limiter]       // by key id
	searchers cache[[2]string, *search.Searcher] // by scope
	parts     partsCache
}

func (s *Service) handle() *store.Handle { return (*store.Handle)(s.Store) }

// A Session is one request of one key.
type Session struct {
	service *Service
	key     *keys.Key
	actor   audit.Actor
}

// Open checks a key's secret and its rate. The store is asked every time, so a new
// or revoked key counts at once.
func (s *Service) Open(ctx context.Context, secret, trace string) (*Session, error) {
	key, err := keys.Find(ctx, s.handle().System(), secret)
	if errors.Is(err, keys.ErrUnknown) {
		return nil, usererr.New(usererr.Unauthorized, err.Error())
	} else if err != nil {
		return nil, err
	}
	return s.session(key).Traced(trace).admitted()
}

// admitted returns the session if its key's rate allows a request.
func (s *Session) admitted() (*Session, error) {
	if err := s.Spend(); err != nil {
		return nil, err
	}
	return s, nil
}

// Spend counts one request against the key's rate. Open has counted the first.
func (s *Session) Spend() error {
	perSecond := float64(s.key.Rate) / 60
	limiter := s.service.limiters.get(s.key.ID, func() *rate.Limiter {
		return rate.NewLimiter(rate.Limit(perSecond), max(int(perSecond*burstSeconds), min(s.key.Rate, 10)))
	})
	if limiter.Allow() {
		return nil
	}
	limited := usererr.Errorf(usererr.TooFast, "the key may make %d requests a minute; slow down", s.key.Rate)
	return connectors.RetryAfter(limited, time.Duration(float64(time.Second)/perSecond))
}

// OpenLocal returns a session that reads one collection and keeps memories in it, for a
// process that could open the store itself. It is an agent, and has no admin's rights.
func (s *Service) OpenLocal(collection string) *Session {
	return s.session(&keys.Key{Terms: keys.Terms{Agent: "mcp", Grants: []keys.Grant{{Collection: collection, Role: keys.Write}}}})
}

func (s *Service) session(key *keys.Key) *Session {
	return &Session{service: s, key: key, actor: audit.Actor{By: key.Actor()}}
}

// Traced returns the session with the caller's trace id, if that is an id. The
// audit log holds no prose.
func (s *Session) Traced(trace string) *Session {
	traced := *s
	if trace != "" && len(trace) <= maxTraceBytes && !strings.ContainsFunc(trace, func(r rune) bool { return r <= ' ' || r > '~' }) {
		traced.actor.Trace = trace
	}
	return &traced
}

func (s *Session) handle() *store.Handle { return s.service.handle() }

// Key returns the session's own key.
func (s *Session) Key() keys.Key { return *s.key }
