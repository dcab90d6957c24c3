package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/internal/ops/doctor"
	"github.com/skein/skein/internal/testkit/agentmailtest"
	"github.com/skein/skein/internal/testkit/dovecottest"
	"github.com/skein/skein/internal/testkit/embeddertest"
	"github.com/skein/skein/internal/testkit/slacktest"
)

// embeddingServer returns the setting that leads to a server with vectors of the given length.
func embeddingServer(t *testing.T, values int) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		_ = json.NewDecoder(r.Body).Decode(&request)
		var data []map[string]any
		for i := range request.Input {
			data = append(data, map[string]any{"index": i, "embedding": slices.Repeat([]int{1}, values)})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
	}))
	t.Cleanup(server.Close)
	return "SKEIN_EMBEDDING_URL=" + server.URL
}

// deadAddress returns one on which a server of ours has just stopped.
func deadAddress() *net.TCPAddr {
	server := httptest.NewServer(nil)
	defer server.Close()
	return server.Listener.Addr().(*net.TCPAddr)
}

// diagnoses checks each finding's "status check source", and that it says what follows a colon.
func (s *site) diagnoses(code int, args []string, want ...string) {
	s.Helper()
	out := s.run(code, append([]string{"doctor", "--json"}, args...)...)
	var report struct {
		OK       bool
		Findings []doctor.Finding
	}
	if err := json.NewDecoder(strings.NewReader(out)).Decode(&report); err != nil || report.OK != (code == 0) || len(report.Findings) != len(want) {
		s.Fatalf("want %d findings, got (%v):\n%s", len(want), err, out)
	}
	for i, f := range report.Findings {
		head, words, _ := strings.Cut(want[i], ": ")
		got := strings.TrimSpace(fmt.Sprint(f.Status, " ", f.Check, " ", strings.TrimPrefix(f.Source, s.prefix)))
		if got != head || !strings.Contains(f.Detail+" -> "+f.Fix, words) || (f.Fix == "") != (f.Status == doctor.OK) {
			s.Errorf("got %+v, want %s", f, want[i])
		}
	}
}

func TestDoctorPassesASoundSetUpAndWritesNothing(t *testing.T) {
	dovecot := dovecottest.Start(t)
	agents := agentmailtest.New(t)
	workspace := slacktest.New(t)
	store := ownStore(t)
	uid := dovecot.Deliver("INBOX", string(rawMail("a", "", "Hello")))
	agents.Add(hosted("a", "", "Hello"))
	workspace.Post(slacktest.Message{Text: "Hello"})
	secure, _ := tlsSettings(t)
	sample, _ := filepath.Abs("../../examples/sample.mbox")
	s := newSite(t, store, secure+imapSource(dovecot)+agentMailSource(agents)+hookSource+
		fmt.Sprintf("[sources.$slack]\ntype = 'slack'\nbase_url = %q\ntoken_env = 'TOKEN'\n[sources.$files]\ntype = 'files'\npaths = [%q]\n", workspace.URL, sample),
		"PASSWORD="+dovecot.Password, "TOKEN="+slacktest.BotToken, embeddingServer(t, 3))
	agents.SetWebhook(agentmailtest.Webhook{ID: "ep_1", URL: "https://proxy.example/in", Secret: agentmailtest.Secret, Enabled: true})
	store.Close()
	before, _ := os.ReadFile(store.Location)

	s.diagnoses(0, nil, "ok config", "ok tls", "ok store", "ok model: 3 values", "ok vectors",
		"ok source agents: inboxes: 1", "ok webhook agents: enabled at the provider", "ok source files: paths: 1", "ok webhook hook",
		"ok source imap: mails: 1", "ok source slack: channels to read: 1")
	if after, _ := os.ReadFile(store.Location); len(before) == 0 || !bytes.Equal(before, after) {
		t.Error("the store has changed")
	}
	if flags := fmt.Sprint(dovecot.Flags("INBOX", uid)); strings.Contains(flags, "Seen") || agents.Count(agentmailtest.GetMessage) > 0 {
		t.Errorf("mail was read; its flags are %s", flags)
	}
}

func TestDoctorGoesOnAndNamesEachFix(t *testing.T) {
	dovecot := dovecottest.Start(t)
	agents := agentmailtest.New(t)
	workspace := slacktest.New(t)
	dead := deadAddress()
	agents.AddInbox(inbox, "")
	workspace.SetChannel(slacktest.Channel{ID: "C0SALES", Name: "sales", NotJoined: true})
	workspace.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		refuse := strings.HasSuffix(r.URL.Path, "history")
		if refuse {
			slacktest.Refuse(w, "missing_scope")
		}
		return refuse
	})
	folder := t.TempDir()
	if err := os.Symlink("nowhere", filepath.Join(folder, "link.eml")); err != nil {
		t.Fatal(err)
	}
	imap := func(name string, replacements ...string) string {
		return strings.NewReplacer(append(replacements, "$imap", "$"+name)...).Replace(imapSource(dovecot))
	}
	s := newSite(t, ownStore(t), "tls_cert_file = 'none.pem'\ntls_key_file = 'none.pem'\n"+
		imap("a")+"folders = ['INBOX', 'Ivnoices']\nexclude_folders = ['Privtae']\n"+
		imap("b", "PASSWORD", "NOT_SET")+
		imap("c", fmt.Sprint(dovecot.TLSPort), fmt.Sprint(dead.Port))+
		imap("d", "PASSWORD", "WRONG")+
		fmt.Sprintf("[sources.$e]\ntype = 'agentmail'\nbase_url = %q\napi_key_env = 'KEY'\ninboxes = [%q, 'nobody@example.com']\n", agents.URL, inbox)+
		fmt.Sprintf("[sources.$f]\ntype = 'agentmail'\nbase_url = %q\napi_key_env = 'WRONG'\nwebhook_secret_env = 'WRONG'\n", agents.URL)+
		fmt.Sprintf("[sources.$g]\ntype = 'slack'\nbase_url = %q\ntoken_env = 'TOKEN'\nchannels = ['general', 'sales', 'typo']\n", workspace.URL)+
		fmt.Sprintf("[sources.$h]\ntype = 'files'\npaths = [%q, 'missing']\n", folder),
		"PASSWORD="+dovecot.Password, "WRONG=not-the-secret", "TOKEN="+slacktest.BotToken, "SKEIN_EMBEDDING_URL=http://"+dead.String())

	s.diagnoses(1, []string{"--store", os.Args[0] + "/skein.db"},
		"ok config", "fail tls: matching pair", "fail store: name another store", "fail model: -> start the server",
		`fail source a: Ivnoices: no such folder -> set folders to some of ["INBOX"`, "warn source a: matches no folder",
		"fail source b: -> export it", "fail source c: -> check host and port", "fail source d: -> check username and password",
		"fail source e: nobody@example.com", "fail source f: -> check the API key", "fail webhook f: whsec_",
		"fail source g: lacks the scope channels:history", "fail source g: typo", "warn source g: #sales: the app is not in this channel",
		"fail source h: -> check the path", "warn source h: link.eml")

	s.env = append(s.env, "SKEIN_CONFIG="+filepath.Join(folder, "none.toml"))
	s.diagnoses(1, nil, "fail config: skein init")
}

func TestDoctorNoticesADisabledWebhook(t *testing.T) {
	agents := agentmailtest.New(t)
	agents.AddInbox(inbox, "pod_1")
	s := newSite(t, ownStore(t), agentMailSource(agents), embeddingServer(t, 3))
	finds := func(code int, want ...string) {
		t.Helper()
		s.diagnoses(code, nil, append([]string{"ok config", "ok store", "ok model", "ok vectors", "ok source agents"}, want...)...)
	}
	ours := agentmailtest.Webhook{ID: "ep_ours", URL: "https://skein.example/webhooks/" + s.prefix + "agents", Secret: "whsec_other"}
	agents.SetWebhook(ours)
	for i := range 120 { // Others' are disabled too, and push ours to the second page.
		agents.SetWebhook(agentmailtest.Webhook{ID: fmt.Sprint("ep_", i), URL: "https://other.example/hook", Secret: "whsec_other"})
	}
	finds(1, "fail webhook agents: ep_ours signs with another secret", "fail webhook agents: disabled webhook ep_ours")

	ours.Secret = agentmailtest.Secret
	ours.Enabled = true
	ours.Events = []string{"message.sent"}
	agents.SetWebhook(ours)
	finds(0, "ok webhook agents", "warn webhook agents: add message.received")

	for _, scope := range []agentmailtest.Scope{{Pod: "pod_1"}, {Inbox: inbox}} {
		agents.AddKey(agentmailtest.Key, scope)
		finds(0, "ok webhook agents", "warn webhook agents: sees no webhook")
		ours.Pod = scope.Pod
		ours.Inbox = scope.Inbox
		ours.Enabled = false
		ours.Events = nil
		agents.SetWebhook(ours)
		finds(1, `fail webhook agents: PATCH /webhooks/ep_ours with "enabled": true`)
	}

	agents.Fail(func(r agentmailtest.Request) agentmailtest.Fault {
		return agentmailtest.Fault{Status: map[agentmailtest.Route]int{agentmailtest.ListInboxWebhooks: http.StatusForbidden}[r.Route]}
	})
	finds(0, "ok webhook agents", "warn webhook agents: webhook_read")
}

func TestDoctorComparesTheModelWithTheVectors(t *testing.T) {
	s := newSite(t, ownStore(t), "", embeddingServer(t, 3), "SKEIN_EMBEDDING_MODEL=small")
	s.run(0, "import", "../../examples/sample.mbox", "--collection", "other")
	s.diagnoses(0, nil, "ok config", "ok store: collections: 1", "ok model: small", "ok vectors")
	s.env = append(s.env, embeddingServer(t, 4))
	s.diagnoses(1, nil, "ok config", "ok store", "ok model", "fail vectors: other: its vectors have 3 values")
	s.env = append(s.env, "SKEIN_EMBEDDING_MODEL=large")
	s.diagnoses(1, nil, "ok config", "ok store", "ok model", "fail vectors: from the model small")
}

func TestDoctorNeitherMakesAStoreNorFetchesTheModel(t *testing.T) {
	cached := embeddertest.Folder(t)
	home := t.TempDir()
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, file, _ := strings.Cut(r.URL.Path, filepath.Base(cached))
		http.ServeFile(w, r, filepath.Join(cached, file))
	}))
	defer hub.Close()
	s := newSite(t, ownStore(t), "", "HF_ENDPOINT="+hub.URL)
	s.diagnoses(0, nil, "ok config", "ok store", "ok model: 384 values", "ok thread model: mpnet", "ok vectors")

	s.env = append(s.env, "HOME="+home, "XDG_CACHE_HOME="+home, "LocalAppData="+home)
	s.diagnoses(0, []string{"--store", filepath.Join(home, "new", "skein.db")}, "ok config", "warn store: none yet", "warn model: not fetched yet")
	_ = filepath.WalkDir(home, func(path string, entry os.DirEntry, _ error) error {
		if entry.Name() == "new" || !entry.IsDir() && filepath.Ext(path) != ".lock" {
			t.Errorf("it has made %s", path)
		}
		return nil
	})
}
