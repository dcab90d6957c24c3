package daemon

import (
	"net/http"
	"strings"

	"github.com/skein/skein/internal/access"
	"github.com/skein/skein/internal/api"
)

// routes sends webhooks one way and all else the other. A ServeMux would answer an
// unclean path itself, with a redirect and before any key is checked.
func (d *Daemon) routes(service *access.Service, webhooks http.Handler) http.Handler {
	agents := api.Handler(service, d.Hosts, d.Log)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/webhooks/") {
			webhooks.ServeHTTP(w, r)
		} else {
			agents.ServeHTTP(w, r)
		}
	})
}
