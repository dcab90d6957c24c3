package monitor

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/skein/skein/internal/store"
)

const (
	readyPath    = "/readyz"
	readyTimeout = 2 * time.Second
	// readyLife is how long the store's answer is cached. The route needs no key, so it must be cheap.
	readyLife = time.Second
)

func answerOK(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, "ok\n") // It fails only if the client has gone.
}

// A readiness says whether the store answers. The cause of a failure goes only to the log.
type readiness struct {
	system store.Reader
	log    *slog.Logger

	mu    sync.Mutex
	asked time.Time
	down  bool
}

func (h *readiness) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.isDown() {
		http.Error(w, "not ready", http.StatusServiceUnavailable)
		return
	}
	answerOK(w, r)
}

func (h *readiness) isDown() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.asked) < readyLife {
		return h.down
	}
	// A caller who hangs up must not decide the answer for the next.
	ctx, cancel := context.WithTimeout(context.Background(), readyTimeout)
	defer cancel()
	_, err := h.system.State(ctx)
	if err != nil && !h.down {
		h.log.Error("the store does not answer", "error", err)
	} else if err == nil && h.down {
		h.log.Info("the store answers again")
	}
	h.asked = time.Now()
	h.down = err != nil
	return h.down
}
