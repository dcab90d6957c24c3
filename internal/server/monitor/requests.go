package monitor

import (
	"cmp"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// timed measures each request under the Pattern that next leaves in it. A path would not do
// as a label: it may hold an address, and a stranger can make up any number of them.
func timed(next http.Handler, registry prometheus.Registerer) http.Handler {
	durations := promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "skein_http_request_duration_seconds", Help: "Time to answer a request, by route and status.",
		Buckets: []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 15, 30},
	}, []string{"route", "code"})
	route := promhttp.WithLabelFromRequest("route", func(r *http.Request) string { return cmp.Or(r.Pattern, "other") })
	return promhttp.InstrumentHandlerDuration(durations, next, route)
}
