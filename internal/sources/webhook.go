package sources

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/sourcetype"
	"github.com/skein/skein/webhook"
)

// A Webhook takes a source's events. Its Receiver is nil if the source could not be built.
type Webhook struct {
	sourcetype.Webhook
	// openErr says why the source could not be built.
	openErr error
}

// WebhookRoute returns the path at which the daemon takes the source's events.
func (s Source) WebhookRoute() string { return "/webhooks/" + s.Name }

// Secrets reads the secrets, of which there are several during a rotation.
func (w *Webhook) Secrets() ([]string, error) {
	secrets, err := w.Secret.Read()
	if err != nil {
		return nil, err
	}
	return strings.Fields(secrets), nil
}

// Handler returns a handler that verifies requests, and passes their events to commit.
func (w *Webhook) Handler(commit func(context.Context, connectors.Event) error, log *slog.Logger) (http.Handler, error) {
	secrets, err := w.Secrets()
	if err != nil {
		return nil, err
	}
	if w.Receiver == nil {
		return nil, cmp.Or(w.openErr, errors.New("the source's type gives its webhook no receiver"))
	}
	newVerifier := w.NewVerifier
	if newVerifier == nil {
		newVerifier = webhook.Standard.Verifier
	}
	verifier, err := newVerifier(secrets)
	if err != nil {
		return nil, err
	}
	return webhook.NewHandler(webhook.Options{Verifier: verifier, Receiver: w.Receiver, Commit: commit, Log: log})
}
