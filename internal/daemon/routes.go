package daemon

import (
	"net/http"
	"strings"

	"github.com/skein/skein/internal/access"
	"github.com/skein/skein/internal/api"
	"github.com/skein/skein/internal/console"
)

// routes parts webhooks and the console from what agents call. A ServeMux would answer an
// unclean path itself, with a redirect and before any key is checked.
func (d *Daemon) routes(service *access.Service, webhooks http.Handler) http.Handler {
	agents, pages := api.Handler(service, d.Hosts, d.Log), console.Handler(service, d.Hosts, d.Log)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path, "/webhooks/"):
			webhooks.ServeHTTP(w, r)
		case console.Serves(r):
			pages.ServeHTTP(w, r)
		default:
			agents.ServeHTTP(w, r)
		}
	})
}
