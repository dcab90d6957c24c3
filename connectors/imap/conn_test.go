package imap

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
)

func TestOptions(t *testing.T) {
	for want, change := range map[string]func(*Options){
		"no host":                    func(o *Options) { o.Host = "" },
		"not a bare name":            func(o *Options) { o.Host = "imap.example.com:993" },
		"out of range":               func(o *Options) { o.Port = 99999 },
		`unknown tls "ssl"`:          func(o *Options) { o.TLS = "ssl" },
		"no username":                func(o *Options) { o.Username = "" },
		"a password or OAuth":        func(o *Options) { o.Password = "" },
		"folder name is empty":       func(o *Options) { o.ExcludeFolders = []string{""} },
		"not an address or a domain": func(o *Options) { o.ExcludeSenders = []string{"*@example.com"} },
	} {
		o := Options{Host: "imap.example.com", Username: "ada", Password: "x"}
		change(&o)
		_, err := New(o)
		wantError(t, err, true, want)
	}
	for mode, want := range map[string]string{"": "[::1]:993", tlsStart: "[::1]:143", tlsNone: "[::1]:143"} {
		o, err := Options{Host: "::1", Username: "ada", Password: "x", TLS: mode}.complete()
		equal(t, "error", err, nil)
		equal(t, "address", o.address(), want)
	}
}

func TestTLS(t *testing.T) {
	f := setup(t)
	f.fill(inbox, "a")
	connect := func(mode string, port int) error {
		f.options.TLS, f.options.Port, f.memory = mode, port, newMemory()
		f.restart()
		return f.trySync()
	}
	for mode, port := range map[string]int{tlsImplicit: f.TLSPort, tlsStart: f.Port} {
		f.options.RootCAs = nil
		wantError(t, connect(mode, port), true, "set ca_file")
		f.options.RootCAs = f.RootCAs
		equal(t, "error", connect(mode, port), nil)
		f.has("a")
	}
	wantError(t, connect(tlsImplicit, f.Port), true, `set tls = "starttls"`)

	f.answer(always, "^STARTTLS", "TAG BAD Unknown command")
	wantError(t, connect(tlsStart, f.port), true, `set tls = "implicit"`)
	equal(t, "sign-ins in the clear", f.sent("LOGIN"), nil)
}

func TestWrongPassword(t *testing.T) {
	f := setup(t)
	f.options.Password = "hunter2"
	wantError(t, f.trySync(), true, "check username and password")

	f.answer(1, "^LOGIN", "TAG BAD Cannot parse: LOGIN ada hunter2")
	wantError(t, f.trySync(), true, "LOGIN ada ***")
}

func TestLoginDisabled(t *testing.T) {
	f := setup(t)
	f.edit(1, `AUTH=PLAIN`, "LOGINDISABLED")
	wantError(t, f.trySync(), true, "takes no password here")
	f.edit(1, `AUTH=PLAIN`, "LOGINDISABLED AUTH=PLAIN")
	f.sync()
	equal(t, "LOGIN commands", f.sent("^LOGIN"), nil)
}

func TestXOAUTH2(t *testing.T) {
	f := setup(t)
	f.fill(inbox, "a")
	asked := 0
	tokenErr := error(nil)
	f.options.Password, f.options.Token = "", func(context.Context) (string, error) {
		asked++
		return f.Password, tokenErr
	}
	f.sync()
	f.has("a")
	response := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "user=%s\x01auth=Bearer %s\x01\x01", f.User, f.Password))
	equal(t, "sign-ins", f.sent("^AUTH"), []string{"AUTHENTICATE XOAUTH2 " + response})

	f.answer(1, "^LIST", "TAG BAD Session invalidated - AccessTokenExpired")
	f.sync()
	equal(t, "tokens asked for", asked, 2)

	f.dropConnections()
	f.Password = "revoked"
	f.edit(1, `^(\S+ NO .*)$`, "+ eyJzdGF0dXMiOiI0MDAifQ==\r\n$1") // Gmail's challenge
	wantError(t, f.trySync(), true, "run skein login")

	tokenErr = errors.New("token endpoint is down")
	wantError(t, f.trySync(), false, "token endpoint is down")
}

func TestPassingRefusals(t *testing.T) {
	f := setup(t)
	for _, test := range []struct {
		command, reply, words string
		delay                 time.Duration
	}{
		{"LOGIN", "NO [UNAVAILABLE] Backend is down", "busy", 0},
		{"LOGIN", "NO [ALERT] Too many simultaneous connections. (Failure)", "busy", 0},
		{"LOGIN", "NO [OVERQUOTA] Account exceeded command or bandwidth limits.", "daily_megabytes", time.Hour},
		{"LIST", "BAD User is authenticated but not connected.", "OAuth scope", 5 * time.Minute},
		{"EXAMINE", "BAD Request is throttled. Suggested Backoff Time: 2500 milliseconds", "busy", 2500 * time.Millisecond},
	} {
		f.restart()
		f.answer(1, "^"+test.command, "TAG "+test.reply)
		err := f.trySync()
		wantError(t, err, false, test.words)
		equal(t, "delay", connectors.RetryDelay(err), test.delay)
	}
	f.restart()
	f.edit(1, `^\* OK \[CAPABILITY.*`, "* BYE Shutting down\r\n")
	wantError(t, f.trySync(), false, "Shutting down")
}

func TestConnectionsAreReusedUntilDropped(t *testing.T) {
	f := setup(t)
	f.fill("Work", "a")
	f.sync()
	equal(t, "sign-ins", len(f.sent("^LOGIN")), 1)
	f.sync()
	equal(t, "sign-ins", len(f.sent("^LOGIN")), 0)

	f.dropConnections()
	f.sync()
	f.answer(1, "^EXAMINE", "* BYE Autologout\r\n"+hangUp)
	f.fill(inbox, "b")
	f.sync()
	f.has("a b")
}

// impatience is a timeout for tests that wait it out. A busy machine can only
// make it strike earlier than they intend, which they allow for.
const impatience = 200 * time.Millisecond

func TestWatchdog(t *testing.T) {
	for name, silence := range map[string]func(*fixture){
		"greeting":      func(f *fixture) { f.edit(always, `.+`, "") },
		"command":       func(f *fixture) { f.answer(always, "SEARCH", "") },
		"within a body": func(f *fixture) { f.answer(always, bodyFetch, "* 1 FETCH (UID 1 BODY[] {500}\r\nFrom:") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setup(t)
			f.fill(inbox, "a")
			f.options.timeout = impatience
			silence(f)
			wantError(t, f.trySync(), false, "silent for 200ms")
			f.has("")
		})
	}
}

func TestCancelEndsACommand(t *testing.T) {
	f := setup(t)
	f.answer(always, "^EXAMINE", "")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_ = f.await(ctx, "^EXAMINE") // or the test has ended
		cancel()
	}()
	_, err := f.connector().SyncPart(ctx, connectors.Stream{Name: inbox}, f.cursor, f.emit)
	if !errors.Is(err, context.Canceled) || strings.Contains(err.Error(), "lost") {
		t.Errorf("got %v, want a cancellation", err)
	}
}
