package slack

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/checkpoint"
	"github.com/skein/skein/connectors/internal/slackjson"
	"github.com/skein/skein/internal/testkit/slacktest"
)

// answer replaces the workspace's answers to the paths that hold part.
func (f *fixture) answer(part string, with http.HandlerFunc) {
	f.workspace.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.Contains(r.URL.RequestURI(), part) {
			return false
		}
		with(w, r)
		return true
	})
}

func code(code string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { slacktest.Refuse(w, code) }
}

func status(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "30")
		}
		http.Error(w, "<html>", status)
	}
}

func signInPage(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in</html>") }

func TestErrorsAreClassedAndLoseNothing(t *testing.T) {
	for _, c := range []struct {
		at        string
		answer    http.HandlerFunc
		want      string
		permanent bool
		delay     time.Duration
	}{
		{"list", code("invalid_auth"), "refuses the token (invalid_auth)", true, 0},
		{"users.info", code("token_revoked"), "refuses the token", true, 0},
		{"history", code("missing_scope"), "lacks the scope channels:history", true, 0},
		{"list", status(http.StatusNotFound), "check the base URL", true, 0},
		{"replies", status(http.StatusTooManyRequests), "429", false, 30 * time.Second},
		{"files-pri", status(http.StatusTooManyRequests), "429", false, 30 * time.Second},
		{"files-pri", status(http.StatusBadGateway), "502", false, 0},
		{"history", signInPage, "is not Slack's", false, 0},
		{"replies?channel=C0GENERAL&cursor", code("invalid_cursor"), "invalid_cursor", false, 0},
		{"history", code(slacktest.BotToken), "(unreadable)", false, 0},
	} {
		t.Run(c.at+" "+c.want, func(t *testing.T) {
			f := newFixture(t, Options{})
			f.workspace.CapPages(1, true)
			f.reply(f.workspace.Post(post{Text: "root", Files: []slacktest.File{{Name: "a.txt", Type: "text/plain", Content: "A"}}}), "reply")
			f.answer(c.at, c.answer)
			err := f.try()
			if !strings.Contains(fmt.Sprint(err), c.want) || connectors.IsPermanent(err) != c.permanent || connectors.RetryDelay(err) != c.delay {
				t.Errorf("error %v (permanent %v, delay %v)", err, connectors.IsPermanent(err), connectors.RetryDelay(err))
			}
			f.workspace.Intercept(nil)
			f.sync()
			f.holds("root", "reply")
		})
	}
}

// Each try stands for a minute, and begins a new run, which is the worst case.
func TestOneRequestAMinuteGetsThere(t *testing.T) {
	f := newFixture(t, Options{})
	f.workspace.CapPages(15, false)
	root := f.say("root")
	for range 40 {
		f.say("line")
		f.reply(root, "reply")
	}
	for minute := 0; len(f.messages) < 81; minute++ {
		spent := map[string]bool{}
		f.workspace.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			method := path.Base(r.URL.Path)
			if spent[method] {
				status(http.StatusTooManyRequests)(w, r)
				return true
			}
			spent[method] = method == "conversations.history" || method == "conversations.replies"
			return false
		})
		if err := f.try(); err != nil && connectors.RetryDelay(err) == 0 || minute > 8 {
			t.Fatalf("minute %d: %d messages, %v", minute, len(f.messages), err)
		}
	}
	f.equal(f.emitted, 81)
}

func TestChannelsThatCannotBeReadAreNamed(t *testing.T) {
	f := newFixture(t, Options{Channels: []string{"general", "sales", "genral"}})
	f.workspace.SetChannel(slacktest.Channel{ID: "C0SALES", Name: "sales", NotJoined: true})
	f.workspace.Post(post{Channel: "C0SALES", Text: "quota"})
	parts, err := f.Parts(t.Context(), f.cursor, f.emit)
	notes := map[string]string{}
	for i := 0; i < len(parts) && err == nil; i++ {
		var turn connectors.Turn
		turn, err = f.SyncPart(t.Context(), parts[i], f.cursor, f.emit)
		notes[parts[i].Name] = turn.Paused
	}
	f.equal(err, nil)
	f.equal(notes, map[string]string{"#general": "", "#sales": notJoined, "genral": notVisible})

	f.restart(Options{Token: slacktest.UserToken})
	f.sync()
	f.holds("quota")
}

func TestFiles(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was asked") }))
	defer elsewhere.Close()
	redirect := func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere.URL, http.StatusFound) }

	for name, refusal := range map[string]http.HandlerFunc{"gone": status(http.StatusNotFound), "sign-in": signInPage, "redirect": redirect} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, Options{})
			p := f.workspace.Post(post{Files: []slacktest.File{
				{Name: "notes.txt", Type: "text/plain", Content: "Notes"},
				{Name: "photo.png", Type: "image/png", Content: "PNG"},
				{Name: "foreign.txt", Type: "text/plain", URL: elsewhere.URL + "/foreign.txt"},
				{Name: "refused.txt", Type: "text/plain", Content: "Refused"},
			}})
			f.answer("refused.txt", refusal)
			f.sync()
			f.equal(f.messages[p.ID()].Attachments, []connectors.Attachment{
				{Name: "notes.txt", Type: "text/plain", Size: 5, Content: []byte("Notes"), Checksum: connectors.Checksum([]byte("Notes"))},
				{Name: "photo.png", Type: "image/png", Size: 3},
				{Name: "foreign.txt", Type: "text/plain"},
				{Name: "refused.txt", Type: "text/plain", Size: 7},
			})
			if len(f.rejects) != 1 || f.rejects[0].Place != "#general "+p.TS+" refused.txt" {
				t.Errorf("rejects = %v", f.rejects)
			}
		})
	}
}

func TestLargeFilesAreCommittedAheadOfTheirPage(t *testing.T) {
	f := newFixture(t, Options{})
	f.workspace.Post(post{Text: "large", Files: []slacktest.File{{Name: "a.txt", Type: "text/plain", Content: strings.Repeat("a", maxBatchBytes)}}})
	f.workspace.Post(post{Text: "small", Files: []slacktest.File{{Name: "b.txt", Type: "text/plain", Content: "b"}}})
	f.answer("b.txt", status(http.StatusBadGateway))
	f.equal(f.try() != nil, true)
	f.holds("large")
	f.workspace.Intercept(nil)
	f.sync()
	f.holds("large", "small")
}

func TestWhichLinksGetTheToken(t *testing.T) {
	c, err := New(Options{}) // Nothing is sent.
	if err != nil {
		t.Fatal(err)
	}
	for link, want := range map[string]bool{
		"https://files.slack.com/files-pri/T1-F1/a.txt": true,
		"http://files.slack.com/a.txt":                  false,
		"https://files.slack.com.example.com/a.txt":     false,
		"https://files.slack.com@example.com/a.txt":     false,
		"https://slack.com/api/auth.revoke":             false,
	} {
		if got := c.api.textLink(slackjson.File{Name: "a.txt", Type: "text/plain", URL: link}) != nil; got != want {
			t.Errorf("%s: followed is %v", link, got)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for want, o := range map[string]Options{
		"base URL is malformed":            {BaseURL: "slack.example"},
		"holds a space":                    {Token: "Bearer xoxb-1"},
		`"eng-[" is no channel`:            {Token: "x", ExcludeChannels: []string{"eng-["}},
		"unknown placeholder":              {Token: "x", Routes: map[string]string{"a": "{team}"}},
		"events do not name their channel": {ExcludeChannels: []string{"random"}},
	} {
		if _, err := New(o); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("error %v, want %s", err, want)
		}
	}
}

func TestUnreadableCursorsAreReportedAndLoseNothing(t *testing.T) {
	f := newFixture(t, Options{})
	root := f.say("root")
	f.reply(root, "reply")
	f.sync()
	f.reply(root, "later reply")
	for stream := range f.cursors {
		f.cursors[stream] = "17"
	}
	f.sync()
	f.sync()
	f.holds("root", "reply", "later reply")
	f.equal(len(f.rejects), len(f.cursors))
	f.equal(f.rejects[0].Cause, checkpoint.Unreadable)
}
