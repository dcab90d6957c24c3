package api

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/server/web"
	"github.com/skein/skein/internal/service"
)

// authenticate returns the session of the key in a request's headers.
func (s *server) authenticate(ctx context.Context, header http.Header) (*service.Session, error) {
	scheme, secret, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil, usererr.New(usererr.Unauthorized, "no key was sent; send it as Authorization: Bearer KEY")
	}
	trace := cmp.Or(header.Get("Traceparent"), header.Get("X-Request-Id"))
	return s.service.Open(ctx, strings.TrimSpace(secret), trace)
}

// refuse answers a request that got no session.
func (s *server) refuse(w http.ResponseWriter, err error) {
	if usererr.Is(err, usererr.Unauthorized) {
		w.Header().Set("WWW-Authenticate", `Bearer realm="skein"`)
	}
	web.SetRetryAfter(w.Header(), err)
	writeProblem(w, s.problem(err))
}

// sessionKey finds the [caller] in a request's context.
type sessionKey struct{}

// A caller is the session of one HTTP request.
type caller struct {
	*service.Session
	toolCalls atomic.Int64
}

func sessionOf(ctx context.Context) *service.Session {
	return ctx.Value(sessionKey{}).(*caller).Session
}

// sessionForTool counts each call of a JSON-RPC batch against the key's rate.
func sessionForTool(ctx context.Context, _ bool) (*service.Session, error) {
	c := ctx.Value(sessionKey{}).(*caller)
	if c.toolCalls.Add(1) == 1 {
		return c.Session, nil // The request itself was counted.
	}
	return c.Session, c.Spend()
}
