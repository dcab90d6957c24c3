package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/testkit/agentmailtest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// A receiver takes outgoing webhooks, and verifies them with the official library.
type receiver struct {
	*httptest.Server
	t testing.TB

	mu sync.Mutex
	// got has the Message-ID of each request that was answered with 200, or not at all.
	got []string
	// webhookIDs has the webhook-id of each of those.
	webhookIDs map[string]string
	// status, if set, refuses each request.
	status int
	// hangsAt is a Message-ID whose first request gets no answer.
	hangsAt string
}

func newReceiver(t testing.TB) *receiver {
	r := &receiver{t: t, webhookIDs: map[string]string{}}
	r.Server = httptest.NewServer(r)
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) config(name string) string {
	return fmt.Sprintf("[webhooks.$%s]\nurl = %q\nsecret_env = 'SECRET'\n", name, r.URL)
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return // The daemon was killed.
	}
	verifier, _ := standardwebhooks.NewWebhook(agentmailtest.Secret)
	var event struct {
		Data struct {
			MessageID string `json:"message_id"`
		}
	}
	if err := verifier.Verify(body, request.Header); err != nil || json.Unmarshal(body, &event) != nil {
		r.t.Errorf("%s: %v", body, err)
	}
	status, hangs := r.note(event.Data.MessageID, request.Header.Get("Webhook-Id"))
	if hangs {
		<-request.Context().Done()
	}
	w.WriteHeader(status)
}

func (r *receiver) note(messageID, webhookID string) (status int, hangs bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.status != 0 {
		return r.status, false
	}
	earlier, isRepeat := r.webhookIDs[messageID]
	if isRepeat && earlier != webhookID {
		r.t.Errorf("%s came as %s, and then as %s", messageID, earlier, webhookID)
	}
	r.webhookIDs[messageID] = webhookID
	r.got = append(r.got, messageID)
	return http.StatusOK, messageID == r.hangsAt && !isRepeat
}

func (r *receiver) received() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.got)
}

func (r *receiver) await(s *site, messageID string) {
	s.Helper()
	s.eventually(messageID+" at the receiver", func() bool { return slices.Contains(r.received(), messageID) })
}

// followUntilKilled long-polls the daemon from a cursor, and passes each page to seen.
func (p *process) followUntilKilled(key, cursor string, seen func(service.ChangeList)) {
	for {
		request, _ := http.NewRequestWithContext(p.Context(), http.MethodGet, "http://"+p.address+"/v1/changes?wait=25&limit=7&cursor="+cursor, nil)
		request.Header.Set("Authorization", "Bearer "+key)
		response, err := p.client.Do(request)
		if err != nil {
			return
		}
		var page service.ChangeList
		err = json.NewDecoder(response.Body).Decode(&page)
		response.Body.Close()
		if err != nil {
			return
		}
		if response.StatusCode != http.StatusOK {
			p.Errorf("the follower got %d", response.StatusCode)
			return
		}
		seen(page)
		cursor = page.NextCursor
	}
}

func TestAFollowerAndAReceiverSeeEveryMessageDespiteKills(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		const rounds, perRound = 3, 6
		r := newReceiver(t)
		r.hangsAt = "m3@example.com"
		s := newSite(t, store, "lease = '2s'\n"+hookSource+r.config("crm"))
		key := s.adminKey()
		var (
			mu             sync.Mutex
			cursor         string
			followed, want []string
		)
		seen := func(page service.ChangeList) {
			mu.Lock()
			defer mu.Unlock()
			for _, c := range page.Changes {
				followed = append(followed, c.MessageID)
			}
			cursor = page.NextCursor
		}
		nextMail := func() []byte {
			id := fmt.Sprint("m", len(want))
			want = append(want, id+"@example.com")
			return rawMail(id, "", "The words of "+id)
		}
		for round := range rounds {
			p := s.serve("--no-embed")
			var following sync.WaitGroup
			from := cursor
			following.Go(func() { p.followUntilKilled(key, from, seen) })
			for range perRound {
				p.deliver("hook", nextMail())
			}
			// The first kill comes while a request is unanswered, and the next ones while events are going out.
			r.await(s, want[len(want)-perRound+3])
			if round == rounds-1 {
				r.await(s, want[len(want)-1])
				s.eventually("the follower", func() bool {
					mu.Lock()
					defer mu.Unlock()
					return len(followed) >= len(want)
				})
			}
			_ = p.end(os.Kill) // Its error is that it was killed.
			following.Wait()
			if round == 0 {
				s.runJSON(0, string(nextMail()), "import", "-", "--no-embed") // This arrives while no daemon runs.
			}
		}

		if !slices.Equal(followed, want) {
			t.Errorf("the follower got %q, want %q", followed, want)
		}
		got := r.received()
		if !slices.Equal(slices.Compact(slices.Clone(got)), want) || len(got) == len(want) {
			t.Errorf("the receiver got %q, want %q in order, with the unanswered one repeated", got, want)
		}
	})
}

func TestAnOutgoingWebhookIsFilteredAndShownWithTheSources(t *testing.T) {
	r := newReceiver(t)
	r.status = http.StatusServiceUnavailable
	s := newSite(t, ownStore(t), hookSource+r.config("crm")+"query = 'from:ada invoice'\n", "SKEIN_METRICS_TOKEN=token")
	name := s.prefix + "crm"
	s.runJSON(0, string(rawMail("old", "", "An invoice from before the webhook.")), "import", "-", "--no-embed")
	key := s.adminKey()
	p := s.serve("--no-embed")
	for _, mail := range [][]byte{rawMail("a", "", "The first invoice."), rawMail("b", "", "Lunch?"), rawMail("c", "", "The second invoice.")} {
		p.deliver("hook", mail)
	}

	s.eventually("the failure in the runs", func() bool { return strings.Contains(s.run(0, "runs", name), "FAILING: the receiver answered 503") })
	_, sources := p.ask("GET /v1/sources", key, "")
	_, metrics := p.ask("GET /metrics", "token", "")
	for shown, want := range map[string]string{
		sources:            `"outgoing":true`,
		metrics:            `skein_outgoing_webhook_state{state="failing",webhook="` + name + `"} 1`,
		s.run(1, "doctor"): "at its last attempt, the receiver answered 503",
	} {
		if !strings.Contains(shown, want) {
			t.Errorf("%s is missing from:\n%s", want, shown)
		}
	}
	_, found := p.ask("GET /v1/search?q=lunch&mode=keyword", key, "")
	if strings.Contains(found, name) || strings.Contains(metrics, `source="`+name) {
		t.Errorf("the webhook passes for a source:\n%s\n%s", found, metrics)
	}

	r.mu.Lock()
	r.status = 0
	r.mu.Unlock()
	r.await(s, "c@example.com")
	if got := r.received(); !slices.Equal(got, []string{"a@example.com", "c@example.com"}) {
		t.Errorf("the receiver got %q", got)
	}
	p.stop()

	for _, setting := range s.env {
		if path, ok := strings.CutPrefix(setting, "SKEIN_CONFIG="); ok && os.WriteFile(path, nil, 0o600) != nil {
			t.Fatal("cannot empty the config")
		}
	}
	p = s.serve("--no-embed")
	s.eventually("the webhook to leave the metrics", func() bool {
		_, metrics := p.ask("GET /metrics", "token", "")
		return !strings.Contains(metrics, name)
	})
	if runs := s.run(0, "runs", name); !strings.Contains(runs, "not in the config, so nothing is sent") {
		t.Errorf("runs:\n%s", runs)
	}
}

func TestFollowPrintsWhatAnotherProcessWrites(t *testing.T) {
	s := newSite(t, ownStore(t), "")
	s.c.Add(graphtest.Mail("old", "Old news."))
	cmd := s.command("changes", "--since", "now", "--follow", "--json")
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatalf("cannot start: %v", err)
	}
	lines := bufio.NewScanner(stdout)
	if !lines.Scan() || !strings.HasPrefix(lines.Text(), `{"changes":[],"next_cursor":"c`) {
		t.Errorf("the first line is %s", lines.Text())
	}
	s.c.Add(graphtest.Mail("new", "News."))
	if !lines.Scan() || !strings.Contains(lines.Text(), `"message_id":"new"`) {
		t.Errorf("the second line is %s", lines.Text())
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil || cmd.Wait() != nil {
		t.Errorf("after an interrupt: %v, %v", err, cmd.ProcessState)
	}
}
