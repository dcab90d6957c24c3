package daemon

import (
	"net/http"
	"sync/atomic"
	"time"
)

// activeFor is how long an activity counts as going on after it was last noted.
const activeFor = 3 * time.Second

// An activity tells whether something, such as a request, has happened lately. It is safe for concurrent use.
type activity struct{ last atomic.Int64 }

func (a *activity) note() { a.last.Store(time.Now().UnixNano()) }

func (a *activity) recent() bool { return time.Since(time.Unix(0, a.last.Load())) < activeFor }

// track returns a handler that notes each request, and passes it to next.
func (a *activity) track(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.note()
		next.ServeHTTP(w, r)
	})
}
