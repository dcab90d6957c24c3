// Package monitor serves a daemon's health routes and metrics. They hold no stored text,
// and no metric names a collection.
package monitor

import (
	"crypto/subtle"
	"log/slog"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/skein/skein/internal/base/version"
	"github.com/skein/skein/internal/followers/extract"
	"github.com/skein/skein/internal/store"
)

// Options describe the daemon to monitor.
type Options struct {
	Store *store.Handle
	// Sources are the names of the sources that it runs.
	Sources []string
	// Extraction is the daemon's. Its metrics are absent while it is off.
	Extraction extract.Settings
	// Token opens /metrics, which is off without one.
	Token string
	Log   *slog.Logger
}

// Handler serves /healthz, /readyz and /metrics, and times next on any other path.
func Handler(next http.Handler, o Options) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		buildInfo(),
		newStoreCollector(o),
	)
	own := map[string]http.Handler{
		"/healthz": http.HandlerFunc(answerOK),
		readyPath:  &readiness{system: o.Store.System(), log: o.Log},
		"/metrics": requireToken(o.Token, promhttp.HandlerFor(registry, promhttp.HandlerOpts{})),
	}
	next = timed(next, registry)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler := own[r.URL.Path]
		switch {
		case handler == nil:
			next.ServeHTTP(w, r)
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "ask with GET", http.StatusMethodNotAllowed)
		default:
			w.Header().Set("Cache-Control", "no-store")
			handler.ServeHTTP(w, r)
		}
	})
}

// requireToken refuses a request without the token. An agent's key would not do: metrics cover all
// collections, and must work while the store is down. Nor is loopback trusted, since a proxy's
// callers come from there.
func requireToken(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, sent, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		switch {
		case token == "":
			http.Error(w, "metrics are off; start the daemon with SKEIN_METRICS_TOKEN set", http.StatusNotFound)
		case !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(sent), []byte(token)) != 1:
			w.Header().Set("WWW-Authenticate", `Bearer realm="skein metrics"`)
			http.Error(w, "send the daemon's SKEIN_METRICS_TOKEN as Authorization: Bearer TOKEN", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func buildInfo() prometheus.Collector {
	b := version.Current()
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "skein_build_info", Help: "Always 1.",
		ConstLabels: prometheus.Labels{"version": b.Version, "revision": b.Commit, "goversion": b.Go},
	}, func() float64 { return 1 })
}
