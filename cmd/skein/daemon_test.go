package main

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/testkit/agentmailtest"
	"github.com/skein/skein/internal/testkit/dovecottest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// A site is a collection with a config, on which the real binary runs.
type site struct {
	testing.TB
	c   graphtest.Collection
	env []string
	// prefix sets this site's source names apart in a store that tests share.
	prefix string
}

// newSite takes a config in which each source's name begins with "$".
func newSite(t testing.TB, s graphtest.Store, config string, env ...string) *site {
	site := &site{TB: t, c: s.NewCollection(t), prefix: rand.Text()[:8] + "-"}
	path := filepath.Join(t.TempDir(), "skein.toml")
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(config, "$", site.prefix)), 0o600); err != nil {
		t.Fatal(err)
	}
	site.env = append(slices.Clip(env), "SKEIN_CONFIG="+path, "SKEIN_STORE="+s.Location, "SKEIN_COLLECTION="+site.c.Name(),
		"SKEIN_LISTEN=127.0.0.1:0", "SECRET="+agentmailtest.Secret, "KEY="+agentmailtest.Key)
	return site
}

// ownStore is for a test that looks at a whole store, or has a daemon embed all of it.
func ownStore(t *testing.T) graphtest.Store {
	return graphtest.Open(t, filepath.Join(t.TempDir(), "skein.db"))
}

const hookSource = "[sources.$hook]\ntype = 'webhook'\nwebhook_secret_env = 'SECRET'\n"

func imapSource(d *dovecottest.Server) string {
	return fmt.Sprintf("[sources.$imap]\ntype = 'imap'\nhost = %q\nport = %d\nca_file = %q\nusername = %q\npassword_env = 'PASSWORD'\n",
		d.Host, d.TLSPort, d.CAFile, d.User)
}

func agentMailSource(a *agentmailtest.Server) string {
	return fmt.Sprintf("[sources.$agents]\ntype = 'agentmail'\nbase_url = %q\napi_key_env = 'KEY'\nwebhook_secret_env = 'SECRET'\n", a.URL)
}

func (s *site) command(args ...string) *exec.Cmd {
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "$", s.prefix)
	}
	cmd := exec.CommandContext(s.Context(), "skein", args...)
	// The developer's own settings stay out.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SKEIN_") || strings.HasPrefix(v, "AGENTMAIL_") })
	cmd.Env = append(cmd.Env, s.env...)
	return cmd
}

// run returns all that a command prints, after checking its exit code.
func (s *site) run(code int, args ...string) string {
	s.Helper()
	cmd := s.command(args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		s.Fatalf("skein %v exited %d, want %d:\n%s", args, cmd.ProcessState.ExitCode(), code, out)
	}
	return string(out)
}

func (s *site) adminKey() string {
	s.Helper()
	var key service.NewKey
	if err := json.Unmarshal([]byte(s.run(0, "keys", "create", "admin", "--role", "admin", "--json")), &key); err != nil {
		s.Fatal(err)
	}
	return key.Secret
}

// eventually waits for another process to bring something about.
func (s *site) eventually(what string, done func() bool) {
	s.Helper()
	ticks := time.Tick(10 * time.Millisecond)
	deadline := time.After(time.Minute)
	for !done() {
		select {
		case <-ticks:
		case <-deadline:
			s.Fatalf("still waiting for %s", what)
		}
	}
}

func (s *site) awaitMessages(n int) {
	s.Helper()
	s.eventually(count(n, "message"), func() bool { return s.c.Now().Messages == n })
}

// A process is a running `skein serve`.
type process struct {
	*site
	cmd     *exec.Cmd
	address string
	client  *http.Client
	log     bytes.Buffer
	reading sync.WaitGroup
}

func (s *site) serve(args ...string) *process {
	s.Helper()
	p := &process{site: s, cmd: s.command(append([]string{"serve", "--json"}, args...)...), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}}}
	stderr, err := p.cmd.StderrPipe()
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		s.Fatal(err)
	}
	lines := bufio.NewReader(stderr)
	for p.address == "" {
		line, err := lines.ReadBytes('\n')
		p.log.Write(line)
		if err != nil {
			s.Fatalf("the daemon did not start:\n%s", &p.log)
		}
		var entry struct{ Address string }
		_ = json.Unmarshal(line, &entry) // Only one line has it.
		p.address = entry.Address
	}
	p.reading.Go(func() { _, _ = io.Copy(&p.log, lines) })
	s.Cleanup(func() {
		_ = p.end(os.Kill)
		if s.Failed() {
			s.Logf("the daemon's log:\n%s", &p.log)
		}
	})
	return p
}

func (p *process) end(signal os.Signal) error {
	_ = p.cmd.Process.Signal(signal) // It may have ended already.
	p.reading.Wait()
	return p.cmd.Wait()
}

// stop checks that the daemon ends cleanly, with no secret in its log.
func (p *process) stop() {
	p.Helper()
	if err := p.end(syscall.SIGTERM); err != nil {
		p.Errorf("after SIGTERM: %v", err)
	}
	for _, setting := range p.env {
		if name, value, _ := strings.Cut(setting, "="); !strings.HasPrefix(name, "SKEIN_") && strings.Contains(p.log.String(), value) {
			p.Errorf("the log holds %s", name)
		}
	}
}

// ask sends a request such as "GET /path", with a bearer token unless that is empty.
func (p *process) ask(route, token, body string) (status int, answer string) {
	p.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(p.Context(), method, "http://"+p.address+path, strings.NewReader(body))
	if err != nil {
		p.Fatal(err)
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := p.client.Do(request)
	if err != nil {
		p.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// post delivers a signed webhook and returns the status, or 0 if there is no answer.
func (p *process) post(source string, body []byte) int {
	return p.send(source, body, agentmailtest.Sign(agentmailtest.Secret, rand.Text(), time.Now(), body))
}

func (p *process) send(source string, body []byte, header http.Header) int {
	request, err := http.NewRequestWithContext(p.Context(), http.MethodPost, "http://"+p.address+"/webhooks/"+p.prefix+source, bytes.NewReader(body))
	if err != nil {
		return 0
	}
	request.Header = header
	response, err := p.client.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}

func (p *process) deliver(source string, body []byte) {
	p.Helper()
	if status := p.post(source, body); status/100 != 2 {
		p.Fatalf("the webhook got %d", status)
	}
}

// rawMail returns a mail that answers parent, unless that is empty.
func rawMail(id, parent, text string) []byte {
	if parent != "" {
		parent = "In-Reply-To: <" + parent + "@example.com>\r\n"
	}
	return fmt.Appendf(nil, "From: Ada Park <ada@example.com>\r\nTo: bot@example.com\r\nSubject: Lease\r\nDate: Mon, 05 Jan 2026 09:00:00 +0000\r\n"+
		"Message-ID: <%s@example.com>\r\n%s\r\n%s\r\n", id, parent, text)
}
