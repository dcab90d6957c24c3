package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/skein/skein/internal/testkit/agentmailtest"
	"github.com/skein/skein/internal/testkit/dovecottest"
)

const metricsToken = "token-of-the-scraper"

func TestHealthAndMetrics(t *testing.T) {
	agents := agentmailtest.New(t)
	agents.Add(hosted("a", "", "Hello"))
	s := newSite(t, ownStore(t), hookSource+agentMailSource(agents)+"collection = '{inbox}'\n[sources.$gone]\ntype = 'files'\npaths = ['missing']\n",
		"SKEIN_METRICS_TOKEN="+metricsToken)
	key := s.adminKey()
	p := s.serve("--no-embed")
	p.deliver("hook", rawMail("b", "", "Rain comes through the ceiling."))
	p.send("hook", nil, http.Header{})
	for _, tc := range []struct {
		route, token string
		want         int
	}{
		{"GET /healthz", "", 200},
		{"HEAD /readyz", "", 200},
		{"POST /healthz", "", 405},
		{"GET /metrics", "", 401},
		{"GET /metrics", key, 401},
		{"GET /v1/search?q=rain&mode=keyword", key, 200},
		{"GET /v1/search?q=rain", metricsToken, 401},
		{"GET /v1/messages/b@example.com", key, 200},
		{"GET //v1/messages/b@example.com", key, 404},
		{"GET /console/sign-in", "", 200},
		{"ada /ada@example.com", "", 401},
		{"POST /webhooks/ada@example.com", "", 404},
	} {
		if status, answer := p.ask(tc.route, tc.token, ""); status != tc.want {
			t.Errorf("%s got %d %s, want %d", tc.route, status, answer, tc.want)
		}
	}

	var metrics string
	for _, line := range []string{
		`skein_store_up 1`, `skein_collections 2`, `skein_messages 2`, `skein_pending_embeddings 2`,
		`skein_source_served{source="hook"} 1`,
		`skein_source_parts{source="gone",state="needs_you"} 1`,
		`skein_source_parts{source="agents",state="ok"} 3`,
		`skein_source_last_success_timestamp_seconds{source="gone"} 0`,
		`skein_source_last_success_timestamp_seconds{source="agents"} \d\.\d+e\+09`,
		`skein_http_request_duration_seconds_count{code="204",route="POST /webhooks/hook"} 1`,
		`skein_http_request_duration_seconds_count{code="401",route="POST /webhooks/hook"} 1`,
		`skein_http_request_duration_seconds_count{code="200",route="GET /v1/search"} 1`,
		`skein_http_request_duration_seconds_count{code="200",route="GET /v1/messages/{id}"} 1`,
		`skein_http_request_duration_seconds_count{code="401",route="other"} 1`,
		`skein_http_request_duration_seconds_count{code="200",route="/console/"} 1`,
		`skein_build_info{.*} 1`, `go_goroutines \d+`,
	} {
		wanted := regexp.MustCompile("(?m)^" + line + "$")
		s.eventually(line, func() bool {
			_, metrics = p.ask("GET /metrics", metricsToken, "")
			return wanted.MatchString(strings.ReplaceAll(metrics, s.prefix, ""))
		})
	}
	if strings.Contains(metrics, "example.com") || strings.Contains(metrics, s.c.Name()) {
		t.Errorf("the metrics name an address or a collection:\n%s", metrics)
	}

	s.env = append(s.env, "SKEIN_LISTEN="+p.address)
	if out := s.run(0, "doctor", "--ready", "--json"); out != `{"ok":true}`+"\n" {
		t.Errorf("doctor --ready printed %s", out)
	}
	p.stop()
	s.run(1, "doctor", "--ready")
}

func TestTheHealthCheckSpeaksTLS(t *testing.T) {
	secure, _ := tlsSettings(t)
	s := newSite(t, ownStore(t), secure)
	s.env = append(s.env, "SKEIN_LISTEN="+s.serve("--no-embed").address)
	s.run(0, "doctor", "--ready")
}

// marker stands for what people write, and is part of each secret that is wrong.
const marker = "quokka"

func TestTheLogHoldsNoTextAndNoSecret(t *testing.T) {
	dovecot := dovecottest.Start(t)
	agents := agentmailtest.New(t)
	var sentMail atomic.Bool
	// This server refuses each request, and repeats all of it.
	rude := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		http.Error(w, r.Header.Get("Authorization")+string(body), http.StatusBadRequest)
		sentMail.CompareAndSwap(false, strings.Contains(string(body), "sighted"))
	}))
	defer rude.Close()
	mail := strings.NewReplacer("Lease", marker, "Ada Park", marker, "ada@", marker+"@").Replace(string(rawMail("a", "", marker+" sighted")))
	dovecot.Deliver("INBOX", mail)
	dovecot.Deliver("INBOX", "Content-Type: "+marker+"\r\nDate: "+marker+"\r\n\r\n\x00"+marker)
	attached := hosted("b", "", marker)
	attached.Attachments = []agentmailtest.Attachment{{ID: "1", Name: marker + ".txt", Content: []byte(marker)}}
	agents.Add(attached)
	agents.Fail(func(r agentmailtest.Request) agentmailtest.Fault {
		return agentmailtest.Fault{Status: map[agentmailtest.Route]int{agentmailtest.GetAttachment: 500}[r.Route], Body: marker}
	})
	s := newSite(t, ownStore(t), hookSource+imapSource(dovecot)+agentMailSource(agents)+
		strings.NewReplacer("$imap", "$locked", "PASSWORD", "WRONG").Replace(imapSource(dovecot))+
		fmt.Sprintf("[sources.$slack]\ntype = 'slack'\nbase_url = %q\ntoken_env = 'WRONG'\n", rude.URL)+
		"[sources.$pasted]\ntype = 'webhook'\nwebhook_secret_env = '"+marker+"'\n[sources.$malformed]\ntype = 'webhook'\nwebhook_secret_env = 'WRONG'\n",
		"PASSWORD="+dovecot.Password, "WRONG="+marker+"-secret", "SKEIN_METRICS_TOKEN="+metricsToken,
		"SKEIN_EMBEDDING_URL="+rude.URL+"?key="+marker, "SKEIN_EMBEDDING_API_KEY="+marker+"-key")
	key := s.adminKey()
	p := s.serve()

	const phone = "4915550100199"
	for _, field := range []string{"date", "kind", "type", "from", "to", "labels", "attachments", "references", "bulk", "subject"} {
		for _, value := range []string{`"?"`, `{"?":["?"]}`, `["\" ` + strings.Repeat("? ", 20) + `",1]`, phone, "?"} {
			body := strings.ReplaceAll(`{"message_id":"m","text":"?","`+field+`":`+value+"}", "?", marker)
			p.post("hook", []byte(body))
			p.ask("POST /v1/messages", key, body)
		}
	}
	p.deliver("hook", []byte(mail))
	p.post("hook", []byte(marker))
	p.post("malformed", []byte(mail))
	p.post("agents", []byte(`{"event_type":"message.received","message":{"text":["`+marker+`"]}}`))
	p.deliver("agents", agents.Event("message.received", inbox, attached.ID))
	p.send("hook", []byte(mail), http.Header{"Webhook-Id": {marker}, "Webhook-Signature": {marker}, "Webhook-Timestamp": {marker}})
	for _, token := range []string{key, marker} {
		p.ask("GET /v1/search?mode=semantic&q="+marker, token, "")
		p.ask("GET /v1/search?q=after:"+marker, token, "")
		p.ask("GET /v1/messages/"+marker, token, "")
		p.ask("GET /metrics", token, "")
		p.ask("POST /v1/memories", token, `{"text":"`+marker+`"}`)
		p.ask("POST /mcp", token, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"context","arguments":{"question":"`+marker+`"}}}`)
	}
	s.eventually("the mail to go for its vector", sentMail.Load)
	s.eventually("each source to be tried", func() bool {
		runs := s.run(0, "runs")
		return strings.Contains(runs, "sign in as") && strings.Contains(runs, "Slack answered") && strings.Contains(runs, marker+".txt")
	})
	p.stop()

	log := p.log.String()
	for line := range strings.Lines(log) {
		for _, private := range []string{marker, phone, key, metricsToken} {
			if strings.Contains(line, private) || !json.Valid([]byte(line)) {
				t.Errorf("the log has %s", line)
			}
		}
	}
	// These show that the paths which could leak were taken.
	for _, entry := range []string{"webhook refused", "is not a date", "cannot take webhooks", "sign in as", "attachment", "cannot embed", "HTTP 400"} {
		if !strings.Contains(log, entry) {
			t.Errorf("the log lacks %q", entry)
		}
	}
}
