package console

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/testkit/embeddertest"
)

func (s *site) isSignedIn(token string) bool {
	return !strings.HasPrefix(s.send(token, http.MethodGet, root, nil).Header().Get("Location"), root+"sign-in")
}

func TestNothingIsOpenWithoutALiveSignIn(t *testing.T) {
	s := onSQLite(t)
	c := s.NewCollection(s).Name()
	_, secret := s.key(keys.Terms{}, keys.Admin, c)
	id, doomed := s.key(keys.Terms{}, keys.Admin, c)
	kept := s.signIn(secret)
	left := s.signIn(secret)
	replaced := s.signIn(secret)
	revoked := s.signIn(doomed)
	if cookie := s.cookieOf(s.send(left, http.MethodPost, root+"sign-out", nil)); cookie.MaxAge >= 0 {
		s.Errorf("signing out sets %v", cookie)
	}
	s.send(replaced, http.MethodPost, root+"sign-in", url.Values{"key": {secret}})
	s.must(keys.Revoke(s.Context(), s.system(), audit.Actor{By: audit.Local}, id))

	for _, r := range routes() {
		for what, token := range map[string]string{"none": "", "a guess": "GUESS", "the key": secret, "signed out": left, "replaced": replaced, "revoked": revoked} {
			if w := s.visit(token, c, r, nil, "Authorization", "Bearer "+secret); w.Code != http.StatusSeeOther || !strings.HasPrefix(w.Header().Get("Location"), root+"sign-in") {
				s.Errorf("%s %s with %s: %d %v", r.method, r.name, what, w.Code, w.Header())
			}
		}
	}
	if !s.isSignedIn(kept) {
		s.Error("another sign-in of the key has ended too")
	}
}

func TestASignInEndsWithTimeAndIsClearedAway(t *testing.T) {
	embeddertest.Default(t)
	synctest.Test(t, func(t *testing.T) {
		s := onSQLite(t)
		_, secret := s.key(keys.Terms{}, keys.Read, "acme")
		short := s.token(keys.Terms{Expires: time.Now().Add(time.Hour)}, keys.Read, "acme")
		long := s.signIn(secret)
		time.Sleep(2 * time.Hour)
		if s.isSignedIn(short) || !s.isSignedIn(long) {
			t.Error("a sign-in does not last as long as its key")
		}
		time.Sleep(11 * time.Hour)
		if s.isSignedIn(long) {
			t.Error("a sign-in lasts 13 hours")
		}
		var tokens []string
		for range 51 {
			time.Sleep(time.Second)
			tokens = append(tokens, s.signIn(secret))
		}
		stored, err := store.Scan[map[string]any](t.Context(), s.system(), "signin", "")
		if err != nil || len(stored) != 50 || s.isSignedIn(tokens[0]) || !s.isSignedIn(tokens[1]) || strings.Contains(fmt.Sprint(stored), tokens[1]) {
			t.Errorf("%d sign-ins are stored, want the hashes of the latest 50: %v", len(stored), err)
		}
	})
}

func TestTheCookie(t *testing.T) {
	s := onSQLite(t)
	_, secret := s.key(keys.Terms{}, keys.Read, "acme")
	for _, tc := range []struct {
		address, origin string
		secure          bool
	}{
		{"http://localhost", "http://localhost", false},
		{"https://skein.example.com", "", true},
		{"http://skein.example.com", "https://skein.example.com", true},
	} {
		w := s.send("", http.MethodPost, tc.address+root+"sign-in", url.Values{"key": {" " + secret + "\n"}}, "Origin", tc.origin)
		if c := s.cookieOf(w); !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || c.Path != root || c.Secure != tc.secure || strings.Contains(fmt.Sprint(w), secret) {
			t.Errorf("%+v: %v", tc, w.Header())
		}
	}
	for target, form := range map[string]url.Values{"sign-in?key=" + secret: nil, "sign-in": {"key": {secret + "x"}}} {
		if w := s.send("", http.MethodPost, root+target, form); w.Code != http.StatusUnauthorized || w.Header().Get("Set-Cookie") != "" || strings.Contains(w.Body.String(), secret) {
			t.Errorf("%s: %d %v", target, w.Code, w.Header())
		}
	}
}

func TestSigningInLeadsOnlyIntoTheConsole(t *testing.T) {
	s := onSQLite(t)
	_, secret := s.key(keys.Terms{}, keys.Read, "acme")
	for next, want := range map[string]string{
		"/console/a%2Fb/search?q=a+b": "/console/a%2Fb/search?q=a+b", "https://other.example/console/x": "/console/x", "": root,
		"//other.example": root, `/console/../\other.example`: root, "/v1/key": root, "javascript:alert(1)": root,
	} {
		if got := s.send("", http.MethodPost, root+"sign-in?next="+url.QueryEscape(next), url.Values{"key": {secret}}).Header().Get("Location"); got != want {
			t.Errorf("next=%s leads to %s, want %s", next, got, want)
		}
	}
}

func TestNoOtherSiteCanPostAForm(t *testing.T) {
	s := onSQLite(t)
	c := s.NewCollection(s)
	c.Add(letter("a", bob, us, "Hello."))
	_, secret := s.key(keys.Terms{}, keys.Admin, c.Name())
	token := s.signIn(secret)
	revision := c.Now().Revision
	targets := []string{root + "sign-in", root + "sign-out"}
	for _, r := range routes() {
		if r.method != http.MethodGet {
			targets = append(targets, addressOf(c.Name())+r.name)
		}
	}
	form := url.Values{"key": {secret}, "id": {"a"}, "type": {"message"}, "consent": {confirmWord}}
	for _, target := range targets {
		for _, headers := range [][]string{
			{"Sec-Fetch-Site", "cross-site"},
			{"Sec-Fetch-Site", "same-site", "Origin", "https://skein.example.com"},
			{"Sec-Fetch-Site", "", "Origin", "http://localhost:8080"},
			{"Sec-Fetch-Site", "", "Origin", "null"},
		} {
			if w := s.send(token, http.MethodPost, target, form, headers...); w.Code != http.StatusForbidden {
				t.Errorf("%s with %q: %d", target, headers, w.Code)
			}
		}
		s.send(token, http.MethodGet, target+"?"+form.Encode(), nil) // A link carries the cookie.
	}
	if c.Now().Revision != revision || !s.isSignedIn(token) {
		t.Error("something was changed")
	}
}

func TestRefusals(t *testing.T) {
	s := onSQLite(t)
	token := s.token(keys.Terms{}, keys.Admin, "acme")
	slow := s.token(keys.Terms{Rate: 1}, keys.Read, "acme")
	const get, acme = http.MethodGet, root + "acme/"
	for _, tc := range []struct {
		token, method, target string
		form                  url.Values
		status                int
		says                  string
	}{
		{token, get, "http://rebound.example" + acme + "search", nil, 403, "add the name to hosts"},
		{token, get, acme + "nothing/here", nil, 404, "No such page"},
		{token, get, root + "other/search", nil, 404, "no such collection"},
		{token, get, acme + "thread?id=x", nil, 404, "No such message"},
		{token, get, acme + "search?q=mugs&after=soon", nil, 422, `value="mugs"`},
		{token, get, acme + "search?cursor=x", nil, 422, "cursor"},
		{token, get, acme + "search?q=%zz", nil, 422, "malformed"},
		{token, get, acme + "memories?as_of=soon", nil, 422, "not a date"},
		{token, get, acme + "forget?type=person", nil, 422, "Say which person"},
		{token, http.MethodPost, acme + "release", url.Values{"id": {strings.Repeat("a", maxFormBytes)}}, 422, "too large"},
		{token, http.MethodPost, acme + "sync?source=x", nil, 404, "No such source"},
		{slow, get, acme + "search", nil, 429, "slow down"},
	} {
		w := s.send(tc.token, tc.method, tc.target, tc.form)
		if w.Code != tc.status || !strings.Contains(w.Body.String(), tc.says) || tc.status == 429 && w.Header().Get("Retry-After") != "60" {
			t.Errorf("%s: %d %v; want %d with %q", tc.target, w.Code, w.Header(), tc.status, tc.says)
		}
		for name := range headers {
			if w.Header().Get(name) == "" {
				t.Errorf("%s: no %s", tc.target, name)
			}
		}
	}
	s.must(s.Close())
	if w := s.send(token, get, acme+"search", nil); w.Code != http.StatusServiceUnavailable || !strings.Contains(w.Body.String(), "try again") {
		t.Errorf("without a store: %d %s", w.Code, w.Body)
	}
}

func TestAnyNameOfACollectionHasAnAddress(t *testing.T) {
	s := onSQLite(t)
	for _, name := range []string{"..", ".", "/", "~a", "a/../b", "sign-in", "bot+1@example.com", "<b> 100%?#"} {
		token := s.token(keys.Terms{}, keys.Read, name)
		home := s.send(token, http.MethodGet, root, nil).Header().Get("Location")
		if w := s.send(token, http.MethodGet, home, nil); w.Code != http.StatusOK {
			t.Errorf("%q at %s: %d", name, home, w.Code)
		}
	}
}

func TestAProvisioningKeyCannotSignIn(t *testing.T) {
	s := onSQLite(t)
	_, secret := s.key(keys.Terms{Provision: &keys.Provision{Prefix: "c-", MaxCollections: 1}}, "")
	w := s.send("", http.MethodPost, root+"sign-in", url.Values{"key": {secret}})
	if w.Code != http.StatusForbidden || w.Header().Get("Set-Cookie") != "" {
		t.Errorf("signing in gives %d %v", w.Code, w.Header())
	}
}
