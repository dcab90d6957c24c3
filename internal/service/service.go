// Package service holds each of Skein's use cases once, with its authorisation. The command
// line, HTTP, MCP and the console translate their input into calls of it, and have no rules of their own.
//
// Every use case is a method of [Session], and has the same three steps:
//
//  1. It asks for the collections in which the session has the role that it needs (scope.go).
//  2. It calls the packages that do the work.
//  3. If it returns stored text, it adds the ids to the audit log (readlog.go).
//
// A session reads what is shared, and what belongs to the user that [Session.For] names (users.go).
//
// An agent's session comes from its key, by [Service.Open]. The command line's comes from
// [OpenOperator], and an [Operator] also has the use cases that no key may call, such as a backup.
package service

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/followers/changes"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/sources/originals"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// Timeout bounds each request over HTTP or MCP.
const Timeout = 30 * time.Second

// A Service holds what the sessions of one store share.
type Service struct {
	Store *graph.Store
	Reads *audit.ReadLog
	// Embedder returns the model. It is called for each search that needs one.
	Embedder func(context.Context) (embedder.Embedder, error)
	// ThreadEmbedder returns the model for whole threads. Without it, searches do not use their vectors.
	ThreadEmbedder embedder.Opener
	// ModelWillTakeOver is as in a [search.Searcher].
	ModelWillTakeOver bool
	// Originals fetches raw messages and attachments.
	Originals originals.Finder

	// Only a daemon sets the next four fields.

	// Decoder reads the messages that [Session.Ingest] is given.
	Decoder connectors.Receiver
	// Committed is called when those messages are stored.
	Committed func(*connectors.Batch)
	// Wake asks for a sync of one part of a source, and reports whether this process runs that source.
	Wake func(source, part string) bool
	// Stopping is closed when the daemon begins to stop, which ends each wait for changes.
	Stopping <-chan struct{}

	limiters  cache[string, *rate.Limiter] // by key id
	searchers cache[searchScope, *search.Searcher]
	parts     partsCache
	feedEnds  cache[string, *feedEnd] // by collection
	cursors   changes.Sealer
	downloads cache[string, *semaphore.Weighted] // by key id

	firstSearch sync.Once
}

func (s *Service) handle() *store.Handle { return (*store.Handle)(s.Store) }

// Open returns the session of a key, and counts one request against the key's rate. It reads
// the key from the store every time, so a new or revoked key takes effect at once.
func (s *Service) Open(ctx context.Context, secret, trace string) (*Session, error) {
	key, err := keys.Find(ctx, s.handle().System(), secret)
	if err != nil {
		return nil, err
	}
	return s.admit(key, trace)
}

// admit returns a key's session, unless the key is over its rate.
func (s *Service) admit(key *keys.Key, trace string) (*Session, error) {
	session := s.newSession(key).Traced(trace)
	if err := session.Spend(); err != nil {
		return nil, err
	}
	return session, nil
}

// OpenLocal returns the session of an agent that has no key, as `skein mcp` serves. It reads one
// collection and keeps memories in it, and has no admin's rights.
func (s *Service) OpenLocal(collection string) *Session {
	grants := []keys.Grant{{Collection: collection, Role: keys.Write}}
	return s.newSession(&keys.Key{Terms: keys.Terms{Agent: "mcp", Grants: grants}})
}

func (s *Service) newSession(key *keys.Key) *Session {
	return &Session{service: s, key: key, actor: audit.Actor{By: key.Actor()}, users: userScope{user: key.User}}
}
