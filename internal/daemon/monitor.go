package daemon

import "net/http"

func (d *Daemon) monitored(next http.Handler) http.Handler { return next }
