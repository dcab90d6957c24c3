package webhook_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/slack"
	"github.com/skein/skein/internal/testkit/agentmailtest"
	"github.com/skein/skein/internal/testkit/slacktest"
	"github.com/skein/skein/webhook"
)

func TestAnswersToSlack(t *testing.T) {
	const (
		challenge = `{"type":"url_verification","challenge":"abc"}`
		message   = `{"type":"event_callback","event":{"type":"message","channel":"C1","channel_type":"channel","ts":"1.0","text":"Hi"}}`
	)
	receiver, err := slack.New(slack.Options{}) // Without a token it sends nothing.
	if err != nil {
		t.Fatal(err)
	}
	stalled := func(ctx context.Context, _ connectors.Event) error { <-ctx.Done(); return ctx.Err() }
	options := webhook.Options{Scheme: webhook.Slack, Secrets: []string{slacktest.SigningSecret}, Receiver: receiver, Commit: stalled}
	handler, err := webhook.NewHandler(options)
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		sign := func(secret, body string, age time.Duration) http.Header {
			return slacktest.Sign(secret, time.Now().Add(-age), []byte(body))
		}
		for _, c := range []struct {
			body   string
			header http.Header
			status int
			answer string
		}{
			{challenge, sign(slacktest.SigningSecret, challenge, 0), http.StatusOK, "abc"},
			{challenge, sign("other", challenge, 0), http.StatusUnauthorized, "no signature matches"},
			{challenge, sign(slacktest.SigningSecret, message, 0), http.StatusUnauthorized, "no signature matches"},
			{challenge, sign(slacktest.SigningSecret, challenge, 6*time.Minute), http.StatusUnauthorized, "the timestamp"},
			{challenge, agentmailtest.Sign(agentmailtest.Secret, "msg_1", time.Now(), []byte(challenge)), http.StatusUnauthorized, "not signed"},
			{message, sign(slacktest.SigningSecret, message, 0), http.StatusServiceUnavailable, "not stored"},
		} {
			r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(c.body))
			w := httptest.NewRecorder()
			began := time.Now()
			r.Header = c.header
			handler.ServeHTTP(w, r)
			if w.Code != c.status || !strings.HasPrefix(w.Body.String(), c.answer) || time.Since(began) >= 3*time.Second {
				t.Errorf("got %d %q after %v, want %d %q", w.Code, w.Body, time.Since(began), c.status, c.answer)
			}
		}
	})

	options.Secrets = []string{slacktest.BotToken}
	if _, err := webhook.NewHandler(options); err == nil || strings.Contains(err.Error(), slacktest.BotToken) {
		t.Errorf("a token for a secret gives %v", err)
	}
}
