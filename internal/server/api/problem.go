package api

import (
	"encoding/json"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skein/skein/internal/server/web"
)

// problem turns an error into RFC 9457's form.
func (s *server) problem(err error) huma.StatusError { return huma.NewError(web.Explain(err, s.log)) }

func writeProblem(w http.ResponseWriter, problem huma.StatusError) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(problem.GetStatus())
	_ = json.NewEncoder(w).Encode(problem) // It fails only if the client has gone.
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
	all := web.Statuses()
	if op.Method != http.MethodGet && op.Method != http.MethodDelete {
		all = append(all, // These come from reading a body.
			http.StatusBadRequest, http.StatusRequestTimeout, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType)
	}
	return all
}
