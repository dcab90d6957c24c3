package daemon

import (
	"net/http"

	"github.com/skein/skein/internal/config"
	"github.com/skein/skein/internal/monitor"
	"github.com/skein/skein/internal/store"
)

// monitored adds the routes for health and metrics, and times all others.
func (d *Daemon) monitored(next http.Handler) http.Handler {
	o := monitor.Options{Store: (*store.Handle)(d.Store), Token: config.MetricsToken(), Log: d.Log}
	for _, s := range d.Sources {
		o.Sources = append(o.Sources, s.Name)
	}
	return monitor.Handler(next, o)
}
