// Package console offers the use cases of package service to people, as web pages. The pages are
// rendered on the server, and have no script.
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
	// role is the lowest that may use it.
	role keys.Role
	// handle returns a [redirect], a file, or the data for the template with the route's name. If it returns
	// both data and an error, the page shows the error, so that the user can correct the form.
	handle func(context.Context, *visit) (any, error)
}

// A redirect is where an action leads.
type redirect string

func routes() []route {
	const get, post = http.MethodGet, http.MethodPost
	return []route{
		{get, "search", "search", keys.Read, showSearch},
		{get, "thread", "search", keys.Read, showThread},
		{get, "message", "search", keys.Read, showMessage},
		{get, "download", "search", keys.Read, download},
		{get, "people", "people", keys.Read, listPeople},
		{get, "person", "people", keys.Read, showPerson},
		{get, "threads", "people", keys.Read, listThreadsOf},
		{get, "tasks", "tasks", keys.Read, listTasks},
		{post, "close", "tasks", keys.Write, closeTask},
		{post, "reopen", "tasks", keys.Write, reopenTask},
		{get, "entities", "entities", keys.Read, listEntities},
		{get, "brief", "entities", keys.Read, showBrief},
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

// Serves reports whether a request is for the console. A browser's request for "/" is too.
func Serves(r *http.Request) bool {
	fromBrowser := r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html")
	return strings.HasPrefix(r.URL.Path+"/", root) || r.URL.Path == "/" && fromBrowser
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
		if err := hosts.Check(r); err != nil {
			// This is plain text, since a page's style sheet would be refused too.
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		if err := crossOrigin.Check(r); err != nil {
			s.renderError(w, usererr.New(usererr.Forbidden, "another site sent this form; use the console's own"))
			return
		}
		if err := r.ParseForm(); err != nil {
			s.renderError(w, invalid("the address or the form is malformed or too large; go back, and send less"))
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func (s *server) mux() *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", http.RedirectHandler(root, http.StatusSeeOther))
	for _, name := range []string{"console.css", "icon.svg"} {
		mux.HandleFunc("GET "+root+name, func(w http.ResponseWriter, r *http.Request) {
			http.ServeFileFS(w, r, assets, "static/"+name)
		})
	}
	mux.HandleFunc("GET "+root+"sign-in", func(w http.ResponseWriter, r *http.Request) { s.askForKey(w, r, nil) })
	mux.HandleFunc("POST "+root+"sign-in", s.signIn)
	mux.HandleFunc("POST "+root+"sign-out", s.signOut)
	mux.HandleFunc("POST "+root+"timezone", s.chooseZone)

	home := s.signedIn(route{role: keys.Read, handle: goToSearch})
	mux.Handle("GET "+root+"{$}", home)
	mux.Handle("GET "+root+"{collection}/{$}", home)
	for _, r := range routes() {
		mux.Handle(r.method+" "+root+"{collection}/"+r.name, s.signedIn(r))
	}
	mux.Handle(root, s.signedIn(route{role: keys.Read, handle: noSuchPage}))
	return mux
}

func goToSearch(_ context.Context, v *visit) (any, error) { return v.to("search", nil), nil }

func noSuchPage(context.Context, *visit) (any, error) {
	return nil, usererr.New(usererr.NotFound, "no such page; choose one from the menu")
}

// signedIn serves a route to a key that has its role, and sends a stranger to sign in.
func (s *server) signedIn(route route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		session, err := s.service.Resume(r.Context(), tokenOf(r))
		if errors.Is(err, service.ErrSignedOut) {
			sendToSignIn(w, r)
			return
		}
		if err != nil {
			s.renderError(w, err)
			return
		}
		f, err := route.run(session, r)
		if target, ok := f.Page.(redirect); ok {
			http.Redirect(w, r, string(target), http.StatusSeeOther)
			return
		}
		if file, ok := f.Page.(*service.File); ok {
			web.SendFile(w.Header().Set, w, file)
			return
		}
		s.render(w, route.name, f, err)
	})
}

// run returns a frame even with an error, so that the menu is shown beside the error.
func (route route) run(session *service.Session, r *http.Request) (frame, error) {
	v := newVisit(session, r)
	f := v.frame(route.section)
	if err := session.May(route.role, collectionOf(r)); err != nil {
		return f, err
	}
	warning, err := session.Notice(r.Context(), v.collection)
	if err != nil {
		return f, err
	}
	f.Warning = warning
	if err := v.chooseUsers(route.name); err != nil {
		return f, err
	}
	f.Page, err = route.handle(r.Context(), v)
	return f, err
}

// addressOf returns the path of a collection's pages. A tilde goes before a name that
// a browser could take for a step in the path, such as "..".
func addressOf(collection string) string {
	if strings.IndexAny(collection, "./~") == 0 {
		collection = "~" + collection
	}
	return root + url.PathEscape(collection) + "/"
}

func collectionOf(r *http.Request) string { return strings.TrimPrefix(r.PathValue("collection"), "~") }
