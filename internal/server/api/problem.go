package api

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/service"
)

var statuses = map[usererr.Kind]int{
	usererr.Invalid: http.StatusUnprocessableEntity, usererr.Unauthorized: http.StatusUnauthorized, usererr.Forbidden: http.StatusForbidden,
	usererr.NotFound: http.StatusNotFound, usererr.Conflict: http.StatusConflict, usererr.TooFast: http.StatusTooManyRequests,
	usererr.TooSlow: http.StatusServiceUnavailable,
}

// Explain returns the status and the words that answer an error. Skein's own go to the log alone.
func Explain(err error, log *slog.Logger) (status int, detail string) {
	if own, ok := errors.AsType[*usererr.Error](err); ok {
		return statuses[own.Kind], own.Message
	}
	if !errors.Is(err, context.Canceled) {
		log.Error("a request failed", "error", err)
	}
	return http.StatusServiceUnavailable, service.Unavailable
}

// SetRetryAfter tells the client how long to wait, if err says.
func SetRetryAfter(w http.ResponseWriter, err error) {
	if delay := connectors.RetryDelay(err); delay > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(delay.Seconds()))))
	}
}

// problem turns an error into RFC 9457's form.
func (s *server) problem(err error) huma.StatusError { return huma.NewError(Explain(err, s.log)) }

func writeProblem(w http.ResponseWriter, problem huma.StatusError) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(problem.GetStatus())
	_ = json.NewEncoder(w).Encode(problem) // The client has gone.
}

// A problemWriter turns the router's own 404 and 405 into problems.
type problemWriter struct{ http.ResponseWriter }

func (w problemWriter) WriteHeader(status int) {
	writeProblem(w.ResponseWriter, huma.NewError(status, "no such route; "+documentPath+" lists them"))
}

func (problemWriter) Write(text []byte) (int, error) { return len(text), nil }

// problemsOf lists an operation's error statuses. Without a list, the document
// would allow any, and no test could hold the handlers to it.
func problemsOf(op huma.Operation) []int {
	all := slices.Sorted(maps.Values(statuses))
	if op.Method != http.MethodGet && op.Method != http.MethodDelete {
		all = append(all, http.StatusBadRequest, http.StatusRequestTimeout, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType)
	}
	return all
}
