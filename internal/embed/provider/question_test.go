package provider

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skein/skein/internal/embed/embedder"
)

// slowServer answers in process after its delay, so that a test's clock can run.
type slowServer struct{ delay time.Duration }

func (s *slowServer) RoundTrip(r *http.Request) (*http.Response, error) {
	select {
	case <-r.Context().Done():
		return nil, r.Context().Err()
	case <-time.After(s.delay):
	}
	w := httptest.NewRecorder()
	reply(200, oneVector, "")(w, r)
	return w.Result(), nil
}

func TestAServerThatHangsCostsOneShortWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _ := connect(t, "http://embeddings.test")
		server := &slowServer{delay: time.Hour}
		r.client.HTTP.Transport = server
		ask := func(ctx context.Context, wantWait time.Duration, wantErr string) {
			t.Helper()
			began := time.Now()
			_, err := r.EmbedQuestion(ctx, "rent")
			if time.Since(began) != wantWait || (err == nil) != (wantErr == "") || err != nil && !strings.Contains(err.Error(), wantErr) {
				t.Errorf("got %v after %v, want %q after %v", err, time.Since(began), wantErr, wantWait)
			}
		}
		ask(t.Context(), embedder.Patience, "no answer within 3s")
		ask(t.Context(), 0, "no answer within 3s")
		ask(embedder.Required(t.Context()), questionTimeout, "no answer within 25s")

		server.delay = time.Second
		ask(t.Context(), time.Second, "")
		server.delay = 2 * embedder.Patience
		ask(embedder.Required(t.Context()), 2*embedder.Patience, "")
	})
}

func TestAQuestionIsRetriedOnlyIfItsVectorIsRequired(t *testing.T) {
	busy := reply(503, "", "")
	r, _ := serve(t, busy, busy, reply(200, oneVector, ""))
	if _, err := r.EmbedQuestion(t.Context(), "rent"); err == nil || !strings.Contains(err.Error(), "HTTP 503") {
		t.Errorf("got %v", err)
	}
	if _, err := r.EmbedQuestion(embedder.Required(t.Context()), "rent"); err != nil {
		t.Error(err)
	}
}
