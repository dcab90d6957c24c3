// Package console serves people what package api serves agents: [service], spelled as
// web pages. They are rendered here, and have no script.
//
// A page's address is /console/COLLECTION/NAME, with all else in the query. Pages can
// therefore link to each other by name alone, and a link never leaves its collection.
package console

import (
	"context"
	"embed"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/server/web"
	"github.com/skein/skein/internal/service"
)

const (
	root         = "/console/"
	maxFormBytes = 1 << 20 // The forget page sends an id for each mention that is chosen.
)

//go:embed static templates
var assets embed.FS

var headers = map[string]string{
	"Content-Security-Policy":      "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin", // Under no-referrer, a form's Origin would be null.
	"X-Content-Type-Options":       "nosniff",
}

// A route is a page or an action within a collection.
type route struct {
	method, name string
	// section is the entry of the menu that it belongs to.
	section string
	least   keys.Role
	// handle returns a [redirect], or what the template of the route's name shows. If that
	// comes with an error, the page is shown with it, so that its form can be mended.
	handle func(context.Context, *visit) (any, error)
}

// A redirect is where an action leads.
type redirect string

// only returns a page or an error, and never both.
func only[T any](page T, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return page, nil
}

func routes() []route {
	const get, post = http.MethodGet, http.MethodPost
	return []route{
		{get, "search", "search", keys.Read, showSearch},
		{get, "thread", "search", keys.Read, showThread},
		{get, "message", "search", keys.Read, showMessage},
		{get, "people", "people", keys.Read, listPeople},
		{get, "person", "people", keys.Read, showPerson},
		{get, "threads", "people", keys.Read, listThreadsOf},
		{get, "memories", "memories", keys.Read, listMemories},
		{get, "memory", "memories", keys.Read, showMemory},
		{get, "sources", "sources", keys.Write, listSources},
		{get, "rejects", "sources", keys.Write, listRejects},
		{post, "sync", "sources", keys.Write, startSync},
		{get, "review", "review", keys.Admin, listHeld},
		{get, "held", "review", keys.Admin, showHeld},
		{post, "release", "review", keys.Admin, release},
		{post, "hold", "review", keys.Admin, hold},
		{get, "forget", "forget", keys.Admin, previewForget},
		{post, "forget", "forget", keys.Admin, confirmForget},
	}
}

type server struct {
	service *service.Service
	log     *slog.Logger
}

// Serves reports whether a request is for the console, as is a browser's for the root.
func Serves(r *http.Request) bool {
	return strings.HasPrefix(r.URL.Path+"/", root) ||
		r.URL.Path == "/" && r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html")
}

// Handler answers the requests that [Serves] accepts.
func Handler(svc *service.Service, hosts web.Hosts, log *slog.Logger) http.Handler {
	s := &server{svc, log}
	mux := s.mux()
	crossOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		ctx, cancel := context.WithTimeout(r.Context(), service.Timeout)
		defer cancel()
		r = r.WithContext(ctx)
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		switch err := hosts.Check(r); {
		case err != nil:
			http.Error(w, err.Error(), http.StatusForbidden) // The style sheet would be refused too.
		case crossOrigin.Check(r) != nil:
			s.render(w, "", frame{}, usererr.New(usererr.Forbidden, "another site sent this form; use the console's own"))
		case r.ParseForm() != nil:
			s.render(w, "", frame{}, invalid("the address or the form is malformed or too large; go back, and send less"))
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

func (s *server) mux() *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", http.RedirectHandler(root, http.StatusSeeOther))
	for _, name := range []string{"console.css", "icon.svg"} {
		mux.HandleFunc("GET "+root+name, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, assets, "static/"+name) })
	}
	mux.HandleFunc("GET "+root+"sign-in", func(w http.ResponseWriter, r *http.Request) { s.askForKey(w, r, nil) })
	mux.HandleFunc("POST "+root+"sign-in", s.signIn)
	mux.HandleFunc("POST "+root+"sign-out", s.signOut)

	home := s.signedIn(route{least: keys.Read, handle: func(_ context.Context, v *visit) (any, error) { return v.to("search", nil), nil }})
	mux.Handle("GET "+root+"{$}", home)
	mux.Handle("GET "+root+"{collection}/{$}", home)
	for _, r := range routes() {
		mux.Handle(r.method+" "+root+"{collection}/"+r.name, s.signedIn(r))
	}
	mux.Handle(root, s.signedIn(route{least: keys.Read, handle: func(context.Context, *visit) (any, error) {
		return nil, usererr.New(usererr.NotFound, "no such page; choose one from the menu")
	}}))
	return mux
}

// signedIn serves a route to a key that has its role, and sends a stranger to sign in.
func (s *server) signedIn(route route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		session, err := s.service.Resume(r.Context(), tokenOf(r))
		if errors.Is(err, service.ErrSignedOut) {
			sendToSignIn(w, r)
			return
		} else if err != nil {
			s.render(w, "", frame{}, err)
			return
		}
		v, err := newVisit(session, r, route.least)
		f := v.frame(route.section)
		if err == nil {
			f.Warning, err = session.Notice(r.Context(), v.collection)
		}
		if err == nil {
			f.Page, err = route.handle(r.Context(), v)
		}
		if target, ok := f.Page.(redirect); ok {
			http.Redirect(w, r, string(target), http.StatusSeeOther)
			return
		}
		s.render(w, route.name, f, err)
	})
}

// addressOf returns that of a collection's pages. A tilde goes before a name that
// a browser could take for a step in the path, such as "..".
func addressOf(collection string) string {
	if strings.IndexAny(collection, "./~") == 0 {
		collection = "~" + collection
	}
	return root + url.PathEscape(collection) + "/"
}

func collectionOf(r *http.Request) string { return strings.TrimPrefix(r.PathValue("collection"), "~") }
