package daemon

import (
	"net/http"
	"sync/atomic"
	"time"
)

// lull is how long after something has happened more of it is expected.
const lull = 3 * time.Second

// An activity knows whether something is going on. It is safe for concurrent use.
type activity struct{ last atomic.Int64 }

func (a *activity) note() { a.last.Store(time.Now().UnixNano()) }

func (a *activity) recent() bool { return time.Since(time.Unix(0, a.last.Load())) < lull }

// of notes each request to next.
func (a *activity) of(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.note()
		next.ServeHTTP(w, r)
	})
}
