package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skein/skein/internal/server/web"
	"github.com/skein/skein/internal/service"
)

// route adds an operation whose answer is the handler's result.
func route[In, Out any](s *server, op huma.Operation, handle func(context.Context, *service.Session, *In) (Out, error)) {
	huma.Register(s.API, withProblems(op), func(ctx context.Context, in *In) (*struct{ Body Out }, error) {
		out, err := callInZone(ctx, in, handle)
		if err != nil {
			header := http.Header{}
			web.SetRetryAfter(header, err)
			return nil, huma.ErrorWithHeaders(s.problem(err), header)
		}
		return &struct{ Body Out }{out}, nil
	})
}

// callInZone calls a handler, once the zone of an input that embeds [Zoned] is loaded. Its session is [sessionFor] the input.
func callInZone[In, Out any](
	ctx context.Context, in *In, handle func(context.Context, *service.Session, *In) (Out, error),
) (out Out, _ error) {
	if input, hasZone := any(in).(interface{ loadZone() error }); hasZone {
		if err := input.loadZone(); err != nil {
			return out, err
		}
	}
	session, err := sessionFor(ctx, in)
	if err != nil {
		return out, err
	}
	return handle(ctx, session, in)
}

// withProblems gives an operation its limits, and the answers that any route may give.
func withProblems(op huma.Operation) huma.Operation {
	op.MaxBodyBytes = cmp.Or(op.MaxBodyBytes, maxBodyBytes)
	op.BodyReadTimeout = service.Timeout
	op.Errors = problemsOf(op)
	op.Responses = map[string]*huma.Response{"431": { // net/http sends this itself, before any handler runs.
		Description: "The URL and headers are too large",
		Content:     map[string]*huma.MediaType{"text/plain": {Schema: &huma.Schema{Type: huma.TypeString}}},
	}}
	return op
}

func operation(method, path, id, summary string) huma.Operation {
	return huma.Operation{Method: method, Path: path, OperationID: id, Summary: summary}
}

func get(path, id, summary string) huma.Operation {
	return operation(http.MethodGet, path, id, summary)
}

func post(path, id, summary string, status int) huma.Operation {
	return huma.Operation{Method: http.MethodPost, Path: path, OperationID: id, Summary: summary, DefaultStatus: status}
}

// Scope and Paging are exported so that huma sees their fields where they are embedded.
type (
	// Scope chooses among the key's collections.
	Scope struct {
		Collection string `query:"collection" doc:"One of the key's collections. By default all of them, where the route can take several."`
	}
	// Paging asks for one page.
	Paging struct {
		Limit  int    `query:"limit" minimum:"1" maximum:"100" default:"10"`
		Cursor string `query:"cursor" doc:"The next_cursor of the page before."`
	}
)

type listInput struct {
	Scope
	Paging
}

func (in listInput) request() service.Request { return request(in.Scope, in.Paging) }

func request(scope Scope, paging Paging) service.Request {
	return service.Request{Collection: scope.Collection, Cursor: paging.Cursor, Limit: paging.Limit}
}

// scoped is the input of a route that takes a body and a collection.
type scoped[T any] struct {
	Scope
	Body T
}
