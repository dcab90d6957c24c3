package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skein/skein/internal/testkit/graphtest"
)

// browse follows redirects, and returns the path and the text of the page that it reaches.
func (p *process) browse(jar http.CookieJar, method, path string, form url.Values) (reached, page string) {
	p.Helper()
	request, err := http.NewRequestWithContext(p.Context(), method, "http://"+p.address+path, strings.NewReader(form.Encode()))
	if err != nil {
		p.Fatal(err)
	}
	request.Header = http.Header{"Accept": {"text/html"}, "Content-Type": {"application/x-www-form-urlencoded"}}
	response, err := (&http.Client{Jar: jar}).Do(request)
	if err != nil {
		p.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		p.Fatalf("%s: %d %v\n%s", path, response.StatusCode, err, text)
	}
	return response.Request.URL.Path, string(text)
}

// writeKey reads stdout alone, since the command may add a note on stderr.
func (s *site) writeKey() (key struct{ ID, Key string }) {
	s.Helper()
	out, err := s.command("keys", "create", "ada", "--role", "write", "--json").Output()
	if err != nil {
		s.Fatal(err)
	}
	if err := json.Unmarshal(out, &key); err != nil {
		s.Fatal(err)
	}
	return key
}

func TestASignInHoldsOnEveryDaemonUntilItsKeyIsRevoked(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		sample, _ := filepath.Abs("../../examples/sample.mbox")
		s := newSite(t, store, hookSource+fmt.Sprintf("[sources.$files]\ntype = 'files'\npaths = [%q]\n", sample))
		key := s.writeKey()
		s.env = append(s.env, "CONSOLE_KEY="+key.Key) // So that stop looks for it in the log.
		first := s.serve("--no-embed", "$files")
		second := s.serve("--no-embed", "$hook")
		jar, _ := cookiejar.New(nil) // Cookies do not tell ports apart, so it serves both as a load balancer would.
		pages := "/console/" + s.c.Name()

		if reached, _ := first.browse(jar, http.MethodGet, "/", nil); reached != "/console/sign-in" {
			t.Errorf("the root leads to %s", reached)
		}
		first.browse(jar, http.MethodPost, "/console/sign-in", url.Values{"key": {key.Key}})
		s.awaitMessages(12)
		if _, page := second.browse(jar, http.MethodGet, "/console", nil); !strings.Contains(page, "Workshop lease") {
			t.Errorf("the other daemon shows %s", page)
		}
		shows := func(text string) func() bool {
			return func() bool {
				_, page := second.browse(jar, http.MethodGet, pages+"/sources", nil)
				return strings.Contains(page, text)
			}
		}
		s.eventually("the source's first success", shows("Last success"))
		first.browse(jar, http.MethodPost, pages+"/sync?source="+s.prefix+"files", nil)
		s.eventually("the run that was asked for", shows("trigger: news"))

		s.run(0, "keys", "revoke", key.ID)
		for _, p := range []*process{first, second} {
			if reached, _ := p.browse(jar, http.MethodGet, pages+"/search", nil); reached != "/console/sign-in" {
				t.Errorf("a revoked key reaches %s", reached)
			}
			p.stop()
		}
	})
}

func TestSourcesThatCannotSyncSaySo(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		sample, _ := filepath.Abs("../../examples/sample.mbox")
		const locked = "[sources.$locked]\ntype = 'imap'\nhost = '127.0.0.1'\nusername = 'ada'\npassword_env = 'UNSET_PASSWORD'\n"
		files := fmt.Sprintf("[sources.$files]\ntype = 'files'\npaths = [%q]\n", sample)
		s := newSite(t, store, locked+files)
		s.run(0, "sync", "$files")
		shorter := filepath.Join(t.TempDir(), "skein.toml")
		if err := os.WriteFile(shorter, []byte(strings.ReplaceAll(locked, "$", s.prefix)), 0o600); err != nil {
			t.Fatal(err)
		}
		s.env = append(s.env, "SKEIN_CONFIG="+shorter)
		if out := s.run(0, "runs", "$files"); !strings.Contains(out, "not in the config") {
			t.Errorf("runs shows %s", out)
		}

		key := s.writeKey()
		daemon := s.serve("--no-embed")
		jar, _ := cookiejar.New(nil)
		daemon.browse(jar, http.MethodPost, "/console/sign-in", url.Values{"key": {key.Key}})
		var page string
		awaitPage := func(text string, times int) {
			s.eventually(text, func() bool {
				_, page = daemon.browse(jar, http.MethodGet, "/console/"+s.c.Name()+"/sources", nil)
				return strings.Count(page, text) == times
			})
		}
		awaitPage("The config no longer has this source", 1)
		awaitPage(">Failed<", 1)
		for tries := 2; tries <= 4; tries++ {
			daemon.browse(jar, http.MethodPost, "/console/"+s.c.Name()+"/sync?source="+s.prefix+"locked", nil)
			awaitPage(">Failed<", tries)
		}
		if strings.Contains(page, "Healthy") || strings.Contains(page, "Sync now") || !strings.Contains(page, "It waits until") {
			t.Errorf("the page is %s", page)
		}
		daemon.stop()
	})
}

func TestCommandsTellChatThreadsApartAndShowPastMemories(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := newSite(t, store, "")
		shows := func(want string, args ...string) {
			t.Helper()
			if out := s.run(0, args...); !strings.Contains(out, want) {
				t.Errorf("%q does not show %q:\n%s", args, want, out)
			}
		}
		s.c.Add(graphtest.Line("1", 0, "Who has the van keys?"))
		shows("#sales: Who has the van keys?", "people", "Ben")

		var last struct{ ID string }
		for month, city := range []string{"Oslo", "Rome", "Oslo"} {
			out := s.run(0, "remember", city, "--subject", "Ada", "--key", "home", "--observed", fmt.Sprintf("2025-0%d-01", month+1), "--json")
			if err := json.Unmarshal([]byte(out), &last); err != nil {
				t.Fatal(err)
			}
		}
		shows("2025-01-01 to 2025-02-01  Oslo", "memory", "history", last.ID)
		shows("Rome", "recall", "--past")
	})
}
