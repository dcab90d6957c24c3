// Package access is all that an agent can do, bounded by its key. HTTP, MCP and the
// console are spellings of it, and hold no rules of their own.
//
// A [Session] reaches the store only through the views that its key grants. A
// request can choose among those, and can name no other.
package access

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/time/rate"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/audit"
	"github.com/skein/skein/internal/embedder"
	"github.com/skein/skein/internal/index"
	"github.com/skein/skein/internal/keys"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/recall"
	"github.com/skein/skein/internal/store"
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

	// These are set where there is a daemon. Decoder reads ingested messages, and
	// Committed hears of them. Wake asks for a turn for a source's part, and reports
	// whether this process runs that source.
	Decoder   connectors.Receiver
	Committed func(*connectors.Batch)
	Wake      func(source, part string) bool

	limiters  cache[string, *rate.Limiter]       // by key id
	searchers cache[[2]string, *recall.Searcher] // by scope
	parts     partsCache
}

func (s *Service) handle() *store.Handle { return (*store.Handle)(s.Store) }

// A Session is one request of one key.
type Session struct {
	*Service
	key   *keys.Key
	actor audit.Actor
}

// Open checks a key's secret and its rate. The store is asked every time, so a new
// or revoked key counts at once.
func (s *Service) Open(ctx context.Context, secret, trace string) (*Session, error) {
	key, err := keys.Find(ctx, s.handle().System(), secret)
	if errors.Is(err, keys.ErrUnknown) {
		return nil, &Error{Unauthorized, err.Error()}
	} else if err != nil {
		return nil, err
	}
	session := s.session(key).Traced(trace)
	if err := session.Spend(); err != nil {
		return nil, err
	}
	return session, nil
}

// Spend counts one request against the key's rate. Open has counted the first.
func (s *Session) Spend() error {
	perSecond := float64(s.key.Rate) / 60
	limiter := s.limiters.get(s.key.ID, func() *rate.Limiter {
		return rate.NewLimiter(rate.Limit(perSecond), max(int(perSecond*burstSeconds), min(s.key.Rate, 10)))
	})
	if limiter.Allow() {
		return nil
	}
	limited := errorf(TooFast, "the key may make %d requests a minute; slow down", s.key.Rate)
	return connectors.RetryAfter(limited, time.Duration(float64(time.Second)/perSecond))
}

// OpenLocal returns a session that reads one collection and keeps memories in it, for a
// process that could open the store itself. It is an agent, and has no admin's rights.
func (s *Service) OpenLocal(collection string) *Session {
	return s.session(&keys.Key{Terms: keys.Terms{Agent: "mcp", Grants: []keys.Grant{{Collection: collection, Role: keys.Write}}}})
}

func (s *Service) session(key *keys.Key) *Session {
	return &Session{Service: s, key: key, actor: audit.Actor{By: key.Actor()}}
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

// Key returns the session's own key.
func (s *Session) Key() keys.Key { return *s.key }

// May returns the error that a call would get which needs a role in a collection.
func (s *Session) May(least keys.Role, collection string) error {
	_, err := s.granted(least, collection)
	return err
}

// granted returns the collections in which the key has a role: all, or the one asked
// for. A name is only ever compared with the key's own.
func (s *Session) granted(least keys.Role, asked string) ([]string, error) {
	names := s.key.Collections(least)
	switch {
	case len(names) == 0 || slices.Contains(s.key.Collections(keys.Read), asked) && !slices.Contains(names, asked):
		return nil, errorf(Forbidden, "this needs a key with the role %s", least)
	case asked == "":
		return names, nil
	case !slices.Contains(names, asked):
		return nil, errorf(NotFound, "the key has no such collection; leave the name out, or use one of its own")
	}
	return []string{asked}, nil
}

// one returns the collection that a write is for.
func (s *Session) one(least keys.Role, asked string) (store.Collection, error) {
	names, err := s.granted(least, asked)
	if err != nil {
		return nil, err
	} else if len(names) > 1 {
		return nil, errorf(Invalid, "the key writes to several collections; name one")
	}
	return s.handle().Collection(names[0])
}

// views returns what the key may read: of all its collections, or of the one asked for.
func (s *Session) views(asked string) ([]store.View, error) {
	names, err := s.granted(keys.Read, asked)
	views := make([]store.View, len(names))
	for i, name := range names {
		c, err := s.handle().Collection(name)
		if err != nil {
			return nil, err
		}
		views[i] = s.viewOf(c)
	}
	return views, err
}

func (s *Session) viewOf(c store.Collection) store.View {
	if s.key.Only != "" {
		return store.Narrow(c, index.Party(s.key.Only))
	}
	return c
}

// searcher returns the one searcher of a view's scope, whose statistics are that
// scope's alone.
func (s *Session) searcher(v store.View) *recall.Searcher {
	return s.searchers.get([2]string{v.Name(), s.key.Only}, func() *recall.Searcher { return recall.NewSearcher(v, s.Embedder) })
}

// shown notes the messages that a request returns, by collection.
type shown map[string][]string

func (s shown) add(collection string, ids ...model.ID) {
	s[collection] = append(s[collection], uuid.UUIDs(ids).Strings()...)
}

// record logs a read of the views. An answer is withheld if that fails.
func (s *Session) record(action string, views []store.View, ids shown) error {
	for _, v := range views {
		if err := s.Reads.Add(v.Name(), audit.Entry{Actor: s.actor, Action: action, IDs: ids[v.Name()]}); err != nil {
			return err
		}
	}
	return nil
}
