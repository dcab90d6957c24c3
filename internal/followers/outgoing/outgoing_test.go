package outgoing

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/skein/skein/connectors/sourcetype"
	"github.com/skein/skein/internal/followers/changes"
	"github.com/skein/skein/internal/ops/transfer"
	"github.com/skein/skein/internal/sources/journal"
	"github.com/skein/skein/internal/testkit/governtest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

var (
	oldSecret = "whsec_" + base64.StdEncoding.EncodeToString([]byte("the secret of last year"))
	newSecret = "whsec_" + base64.StdEncoding.EncodeToString([]byte("the secret of this year"))
)

// A rig is a collection, and a receiver that verifies each request with both secrets.
type rig struct {
	*testing.T
	c        governtest.Collection
	settings Settings

	mu     sync.Mutex
	ids    []string
	bodies []string
	// answer, if set, answers a request in place of a 200.
	answer func(w http.ResponseWriter, r *http.Request, e event)
}

func openSQLite(t *testing.T) graphtest.Store {
	return graphtest.Open(t, filepath.Join(t.TempDir(), "skein.db"))
}

func newRig(t *testing.T, s graphtest.Store) *rig {
	r := &rig{T: t, c: governtest.NewCollection(t, s)}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	secrets := filepath.Join(t.TempDir(), "secrets")
	r.must(os.WriteFile(secrets, []byte(oldSecret+"\n"+newSecret+"\n"), 0o600))
	r.settings = Settings{
		Name: "crm", URL: server.URL + "/hunter2?token=hunter2", Collection: r.c.Name(), Secret: sourcetype.Secret{Name: "secret", File: secrets},
	}
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	body, _ := io.ReadAll(request.Body) // A part of it would fail to verify.
	for _, secret := range []string{oldSecret, newSecret} {
		verifier, _ := standardwebhooks.NewWebhook(secret)
		if err := verifier.Verify(body, request.Header); err != nil {
			r.Errorf("%s %s: %v", request.Method, request.URL, err)
		}
	}
	r.ids = append(r.ids, request.Header.Get("Webhook-Id"))
	r.bodies = append(r.bodies, string(body))
	if r.answer != nil {
		r.answer(w, request, r.parse(string(body)))
	}
}

func (r *rig) parse(body string) (e event) {
	if err := json.Unmarshal([]byte(body), &e); err != nil {
		r.Error(err)
	}
	return e
}

// attempt starts the sender anew, as a restart does, and has it catch up once.
func (r *rig) attempt() (row journal.Part, pause time.Duration) {
	r.Helper()
	s := &Sender{
		Settings: r.settings, View: changes.View{Collection: r.c, Messages: r.c}, System: r.c.Handle().System(),
		Log: slog.New(slog.DiscardHandler), client: newClient(r.settings.Timeout),
	}
	defer s.client.CloseIdleConnections()
	r.must(s.Register(r.Context()))
	err := s.follower().CatchUp(r.Context(), r.c)
	s.reportedAt = time.Time{}
	pause = s.report(r.Context(), err, time.Second)
	row, err = Row(r.Context(), s.System, r.settings)
	r.must(err)
	return row, pause
}

func (r *rig) add(ids ...string) {
	for _, id := range ids {
		r.c.Add(graphtest.Mail(id, "The text of "+id))
	}
}

func (r *rig) expect(want string) {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	var lines []string
	for _, body := range r.bodies {
		e := r.parse(body)
		lines = append(lines, strings.TrimSpace(strings.TrimPrefix(string(e.Type), "message.")+" "+e.Data.MessageID))
	}
	if got := strings.Join(lines, ", "); got != want {
		r.Errorf("the receiver got %q, want %q", got, want)
	}
}

func TestOnlyTheRefusedEventIsRepeatedAndUnderItsID(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		r := newRig(t, s)
		r.add("old")
		r.attempt()
		r.add("a", "b", "c")
		r.answer = func(w http.ResponseWriter, _ *http.Request, e event) {
			if e.Data.MessageID == "b" {
				w.WriteHeader(http.StatusBadGateway)
			}
		}
		if row, _ := r.attempt(); row.Error == "" || row.Waiting != 2 || row.LastSuccess.IsZero() {
			t.Errorf("while it fails, the row is %+v", row)
		}
		r.answer = nil
		if row, _ := r.attempt(); row.Error != "" || row.Waiting != 0 {
			t.Errorf("afterwards, the row is %+v", row)
		}
		r.expect("added a, added b, added b, added c")
		if r.ids[1] != r.ids[2] || r.bodies[1] != r.bodies[2] || len(slices.Compact(slices.Sorted(slices.Values(r.ids)))) != 3 {
			t.Errorf("the ids are %q, and the bodies %q", r.ids, r.bodies)
		}
	})
}

func TestWhatEachAnswerLeadsTo(t *testing.T) {
	s := openSQLite(t)
	for _, tc := range []struct {
		status     int
		retryAfter string
		pause      time.Duration
		needsUser  bool
		says       string
	}{
		{503, "", time.Second, false, "503"},
		{429, "120", 2 * time.Minute, false, "429"},
		{503, "999999", maxRetryAfter, false, "503"},
		{307, "", time.Second, true, "no redirect"},
		{400, "", time.Second, true, "answer 2xx"},
		{401, "", time.Second, true, "same secret"},
		{410, "", untilRestart, true, "restart"},
	} {
		r := newRig(t, s)
		r.settings.FromStart = true
		r.answer = func(w http.ResponseWriter, request *http.Request, _ event) {
			w.Header().Set("Retry-After", tc.retryAfter)
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, request.URL.String(), tc.status)
		}
		r.add("a", "b")
		row, pause := r.attempt()
		r.expect("added a")
		if pause != tc.pause || row.Permanent != tc.needsUser || !strings.Contains(row.Error, tc.says) || strings.Contains(row.Error, "hunter2") {
			t.Errorf("%d leads to a pause of %v, and the row %+v", tc.status, pause, row)
		}
	}
}

func TestASilentReceiverAndAMissingSecretAreReported(t *testing.T) {
	r := newRig(t, openSQLite(t))
	secret := r.settings.Secret
	r.settings.Secret.File += ".absent"
	if row, _ := r.attempt(); !row.Permanent || !strings.Contains(row.Error, "secret_file cannot be read") {
		t.Errorf("without a secret, the row is %+v", row)
	}
	r.settings.Secret = secret
	r.settings.Timeout = 50 * time.Millisecond
	r.answer = func(_ http.ResponseWriter, request *http.Request, _ event) { <-request.Context().Done() }
	r.add("a")
	if row, _ := r.attempt(); row.Permanent || !strings.Contains(row.Error, "no answer within 50ms") || row.Waiting != 1 {
		t.Errorf("without an answer, the row is %+v", row)
	}
}

func TestMailThatIsForgottenWhileItWaitsIsNotNamed(t *testing.T) {
	r := newRig(t, openSQLite(t))
	r.attempt()
	r.add("a", "b")
	forget := sync.OnceFunc(func() { r.c.Forget("message", "b") })
	r.answer = func(http.ResponseWriter, *http.Request, event) { forget() }
	r.attempt()
	r.expect("added a, removed")
}

func TestOnlyASummaryHasWhatTheSenderWroteAndItIsShort(t *testing.T) {
	for payload, hasText := range map[string]bool{"": false, Summary: true} {
		r := newRig(t, openSQLite(t))
		r.settings.Payload = payload
		r.attempt()
		m := graphtest.Mail("a", strings.Repeat("Blue mugs. ", 9000))
		m.Subject = strings.Repeat("Order ", 9000)
		r.c.Add(m)
		r.attempt()
		r.expect("added a")
		for _, written := range []string{"Blue mugs", "Order", "ada@example.com"} {
			if body := r.bodies[0]; strings.Contains(body, written) != hasText || len(body) > 4*maxFieldBytes {
				t.Errorf("the payload %q is %s", payload, body)
			}
		}
	}
}

// copyTo copies the collection to another store, as a backup and a migration do.
func (r *rig) copyTo(s graphtest.Store) governtest.Collection {
	r.Helper()
	copied := r.c.In(s)
	_, err := (&transfer.Transfer{From: r.c.Handle(), To: copied.Handle(), Collection: r.c.Name()}).Copy(r.Context())
	r.must(err)
	return copied
}

func (r *rig) restore(backup governtest.Collection) {
	r.Helper()
	_, err := (&transfer.Transfer{From: backup.Handle(), To: r.c.Handle(), Collection: r.c.Name()}).Restore(r.Context())
	r.must(err)
}

func TestAWebhookGoesOnAfterAMigrationAndARestore(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, target graphtest.Store) {
		r := newRig(t, openSQLite(t))
		r.attempt()
		r.add("a")
		r.copyTo(target)
		r.add("b")
		r.attempt()
		r.c = r.copyTo(target)
		r.add("c")
		r.attempt()
		r.expect("added a, added b, added c")

		backup := r.copyTo(openSQLite(t))
		r.c = r.c.In(openSQLite(t))
		r.restore(backup)
		r.add("d")
		r.restore(backup) // A restore over a store in use must not skip what waits there.
		r.attempt()
		r.expect("added a, added b, added c, added d")
	})
}

func TestAWebhookThatWasBehindStopsInAnotherStore(t *testing.T) {
	r := newRig(t, openSQLite(t))
	r.attempt()
	r.add("a")
	r.attempt()
	r.add("waiting")
	r.c = r.copyTo(openSQLite(t))
	if row, pause := r.attempt(); !row.Permanent || !strings.Contains(row.Error, "rename the webhook") || pause != untilRestart {
		t.Errorf("the row is %+v, and the pause %v", row, pause)
	}
	r.settings.Name = "crm2"
	r.attempt()
	r.add("b")
	r.attempt()
	r.expect("added a, added b")
}

func TestAWebhookThatIsPutBackMissesNothing(t *testing.T) {
	r := newRig(t, openSQLite(t))
	row, _ := r.attempt()
	retired, err := Retire(t.Context(), r.c.Handle(), row)
	r.must(err)
	row, err = Row(t.Context(), r.c.Handle().System(), r.settings)
	if err != nil || !retired || !row.Removed {
		t.Errorf("the row is %+v, %v", row, err)
	}
	r.add("a")
	if row, _ := r.attempt(); row.Removed {
		t.Errorf("the row is %+v", row)
	}
	r.expect("added a")
}
