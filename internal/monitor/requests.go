package monitor

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/skein/skein/internal/api"
)

// timed measures each request to next under its route. Only known patterns become
// labels: a path may hold an address, and a stranger can make up any number of them.
func timed(next http.Handler, sources []string, registry prometheus.Registerer) http.Handler {
	durations := promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "skein_http_request_duration_seconds", Help: "Time to answer a request, by route and status.",
		Buckets: []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 15, 30},
	}, []string{"route", "code"})
	as := func(route string) http.Handler {
		return promhttp.InstrumentHandlerDuration(durations.MustCurryWith(prometheus.Labels{"route": route}), next)
	}
	other := as("other")
	// The mux only names a request's route. Serving through it would redirect unclean paths.
	// It is built late, because asking next for the document counts as a call to the daemon.
	routes := sync.OnceValues(func() (*http.ServeMux, map[string]http.Handler) {
		mux, handlers := http.NewServeMux(), map[string]http.Handler{}
		for _, pattern := range patterns(next, sources) {
			mux.Handle(pattern, next)
			handlers[pattern] = as(pattern)
		}
		return mux, handlers
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mux, handlers := routes()
		_, pattern := mux.Handler(r)
		cmp.Or(handlers[pattern], other).ServeHTTP(w, r)
	})
}

// patterns lists the daemon's routes. Those of the API come from its own document.
func patterns(daemon http.Handler, sources []string) []string {
	all := []string{"/mcp", "/console/", "GET " + api.DocumentPath}
	for _, name := range sources {
		all = append(all, "POST /webhooks/"+name)
	}
	var (
		answer   recorder
		document struct{ Paths map[string]map[string]struct{} }
	)
	daemon.ServeHTTP(&answer, &http.Request{Method: http.MethodGet, Host: "localhost", URL: &url.URL{Path: api.DocumentPath}})
	_ = json.Unmarshal(answer.Bytes(), &document) // Without it, those routes count as other.
	for path, methods := range document.Paths {
		for method := range methods {
			all = append(all, strings.ToUpper(method)+" "+path)
		}
	}
	return all
}

// A recorder keeps the body of an answer.
type recorder struct{ bytes.Buffer }

func (*recorder) Header() http.Header { return http.Header{} }
func (*recorder) WriteHeader(int)     {}
