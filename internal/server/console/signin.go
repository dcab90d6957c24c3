package console

import (
	"net/http"
	"net/url"
	"path"
	"strings"
)

const cookieName = "skein_console"

func tokenOf(r *http.Request) string {
	if cookie, err := r.Cookie(cookieName); err == nil {
		return cookie.Value
	}
	return ""
}

func newCookie(r *http.Request, name, value string) *http.Cookie {
	return &http.Cookie{
		Name: name, Value: value, Path: root, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		// Behind a proxy that ends TLS, the form's Origin still tells what the browser speaks.
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	}
}

// setToken sets the cookie, which lasts until the browser closes, or for "" removes it.
func setToken(w http.ResponseWriter, r *http.Request, token string) {
	cookie := newCookie(r, cookieName, token)
	if token == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(w, cookie)
}

func sendToSignIn(w http.ResponseWriter, r *http.Request) {
	target := root + "sign-in"
	if r.Method == http.MethodGet && r.URL.Path != root {
		target += "?next=" + url.QueryEscape(r.URL.RequestURI())
	}
	http.Redirect(w, r, target, http.StatusSeeOther)
}

// destination returns the page that was asked for before signing in.
func destination(r *http.Request) string { return consolePage(r.Form.Get("next")) }

// consolePage returns the path and query of an address if it is one of the console's, and otherwise the first page.
func consolePage(address string) string {
	next, err := url.ParseRequestURI(address)
	if err != nil {
		return root
	}
	page := path.Clean(next.EscapedPath())
	if !strings.HasPrefix(page, root) {
		return root
	}
	return strings.TrimSuffix(page+"?"+next.Query().Encode(), "?")
}

func (s *server) askForKey(w http.ResponseWriter, r *http.Request, err error) {
	s.render(w, "sign-in", frame{Page: destination(r)}, err)
}

func (s *server) signIn(w http.ResponseWriter, r *http.Request) {
	token, err := s.newToken(r)
	if err != nil {
		s.askForKey(w, r, err)
		return
	}
	setToken(w, r, token)
	http.Redirect(w, r, destination(r), http.StatusSeeOther)
}

// newToken checks the key in the form, ends the browser's earlier sign-in, and starts a new one.
func (s *server) newToken(r *http.Request) (string, error) {
	session, err := s.service.Open(r.Context(), strings.TrimSpace(r.PostForm.Get("key")), "")
	if err != nil {
		return "", err
	}
	if err := s.service.SignOut(r.Context(), tokenOf(r)); err != nil {
		return "", err
	}
	return session.SignIn(r.Context())
}

func (s *server) signOut(w http.ResponseWriter, r *http.Request) {
	setToken(w, r, "")
	if err := s.service.SignOut(r.Context(), tokenOf(r)); err != nil {
		s.renderError(w, err)
		return
	}
	sendToSignIn(w, r)
}
