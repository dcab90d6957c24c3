// Package webhook takes signed events over HTTP, and answers with success only
// once they are committed.
//
// Signatures follow Standard Webhooks, under its own header names or Svix's, or
// else Slack's scheme. What a body means is up to a [connectors.Receiver].
package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"reflect"
	"time"

	"github.com/skein/skein/connectors"
)

// retryAfter is how many seconds a sender is asked to wait after a 503.
const retryAfter = "5"

// Options configure a handler. All but Scheme and Log are required.
type Options struct {
	Scheme Scheme
	// Secrets have the form that Scheme says. Any of them may sign a delivery, so
	// give the old and the new one during a rotation.
	Secrets  []string
	Receiver connectors.Receiver
	// Commit returns nil once the event is durable. It is called from many
	// goroutines, and again for each repeated delivery. The sender is asked to try
	// again unless the error is [connectors.Permanent].
	Commit func(ctx context.Context, e connectors.Event) error
	// Log hears of each delivery that is refused.
	Log *slog.Logger
}

// NewHandler returns a handler for one source's deliveries. It bounds their size
// and the memory that they hold together; timeouts are left to the server.
func NewHandler(o Options) (http.Handler, error) {
	if o.Receiver == nil || o.Commit == nil {
		return nil, errors.New("a webhook needs a receiver and a commit function")
	}
	scheme, known := schemes[o.Scheme]
	if !known {
		return nil, fmt.Errorf("there is no webhook scheme %d", o.Scheme)
	}
	keys, err := scheme.keys(o.Secrets)
	if err != nil {
		return nil, err
	}
	return &handler{scheme: scheme, keys: keys, receiver: o.Receiver, commit: o.Commit, log: cmp.Or(o.Log, slog.New(slog.DiscardHandler))}, nil
}

type handler struct {
	scheme   scheme
	keys     [][]byte
	receiver connectors.Receiver
	commit   func(context.Context, connectors.Event) error
	log      *slog.Logger
	budget   budget
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.scheme.patience > 0 {
		ctx, cancel := context.WithTimeout(r.Context(), h.scheme.patience)
		defer cancel()
		r = r.WithContext(ctx)
	}
	if status, err := h.accept(w, r); err != nil {
		h.refuse(w, r, status, err)
	}
}

func (h *handler) refuse(w http.ResponseWriter, r *http.Request, status int, err error) {
	h.log.WarnContext(r.Context(), "webhook refused", "status", status, "from", r.RemoteAddr, "error", err)
	reason := err.Error()
	switch status {
	case http.StatusMethodNotAllowed:
		w.Header().Set("Allow", http.MethodPost)
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", retryAfter)
		reason = "not stored; send it again" // The store's troubles are not the sender's to read.
	}
	http.Error(w, reason, status)
}

// accept makes the checks that need no body first, so that most bad requests
// cost no memory. It answers unless it returns an error.
func (h *handler) accept(w http.ResponseWriter, r *http.Request) (status int, err error) {
	if r.Method != http.MethodPost {
		return http.StatusMethodNotAllowed, errors.New("send events with POST")
	}
	if r.ContentLength > maxBody {
		return http.StatusRequestEntityTooLarge, errTooLarge
	}
	seal, err := h.scheme.read(r.Header, time.Now())
	if err != nil {
		return http.StatusUnauthorized, err
	}
	body, err := h.budget.read(r.Body)
	defer h.budget.release(body)
	switch {
	case errors.Is(err, errTooLarge):
		return http.StatusRequestEntityTooLarge, err
	case errors.Is(err, errBusy):
		return http.StatusServiceUnavailable, err
	case err != nil:
		return http.StatusBadRequest, fmt.Errorf("read body: %w", err)
	case !seal.fits(body, h.keys):
		return http.StatusUnauthorized, errors.New("no signature matches; check the signing secret")
	}
	return h.deliver(r.Context(), w, r.Header.Get("Content-Type"), body)
}

func (h *handler) deliver(ctx context.Context, w http.ResponseWriter, contentType string, body []byte) (status int, err error) {
	event, err := h.receiver.Receive(contentType, body)
	if err != nil {
		return http.StatusBadRequest, err
	}
	answer := event.Answer
	event.Answer = ""
	if !reflect.ValueOf(event).IsZero() {
		switch err := h.commit(ctx, event); {
		case connectors.IsPermanent(err):
			return http.StatusBadRequest, err
		case err != nil:
			return http.StatusServiceUnavailable, err
		}
	}
	succeed(w, answer)
	return 0, nil
}

func succeed(w http.ResponseWriter, answer string) {
	if answer == "" {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprint(w, answer)
}
