package console

import (
	"bytes"
	"cmp"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/server/web"
)

// A frame is what every template gets: a page's own data, and that of the layout around it.
type frame struct {
	// Key is nil where nobody is signed in.
	Key                 *keys.Key
	Collection, Section string
	Write, Admin        bool
	Form                url.Values
	Notice              *notice
	Problem             *problem
	Page                any
	// Warning is shown on every page while a restore or a migration into the collection is unfinished.
	Warning string

	// zone is the viewer's. It is nil where nobody is signed in.
	zone *time.Location
}

func (v *visit) frame(section string) frame {
	return frame{
		Key: new(v.Key()), Collection: v.collection, Section: section,
		Write: v.has(keys.Write), Admin: v.has(keys.Admin), Form: v.form, Notice: v.notice(), zone: v.zone,
	}
}

// Offers reports whether the key has the role for a section, which has a page of its own name.
func (f frame) Offers(section string) bool {
	return slices.ContainsFunc(routes(), func(r route) bool {
		return r.name == section && slices.Contains(f.Key.Collections(r.role), f.Collection)
	})
}

// pages holds each page's template within the layout. Only a daemon pays for parsing them.
var pages = sync.OnceValue(func() map[string]*template.Template {
	layout := template.New("layout.html").Funcs(functions()).Funcs(dateFunctions(time.UTC))
	layout = template.Must(layout.ParseFS(assets, "templates/*.html"))
	names, _ := fs.Glob(assets, "templates/pages/*.html") // The pattern is well formed.
	byName := map[string]*template.Template{}
	for _, name := range names {
		page := template.Must(layout.Clone())
		byName[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(page.ParseFS(assets, name))
	}
	return byName
})

type zonedPage struct{ name, zone string }

// zonedPages holds the copies that [pageIn] has made lately.
var zonedPages, _ = lru.New[zonedPage, *template.Template](128) // Only a size below 1 fails.

// pageIn returns a copy of a page's template that shows dates in a zone.
func pageIn(name string, zone *time.Location) *template.Template {
	key := zonedPage{name: name, zone: zone.String()}
	page, ok := zonedPages.Get(key)
	if !ok {
		// Clone fails only for a template that has run, and only the copies do.
		page = template.Must(pages()[name].Clone()).Funcs(dateFunctions(zone))
		zonedPages.Add(key, page)
	}
	return page
}

// renderError writes a page with only an error, and no menu.
func (s *server) renderError(w http.ResponseWriter, err error) { s.render(w, "", frame{}, err) }

// render writes the named page, with the error if there is one. If f has no Page, it shows only the error.
func (s *server) render(w http.ResponseWriter, name string, f frame, err error) {
	status := http.StatusOK
	if err != nil {
		f.Problem = problemOf(web.Explain(err, s.log))
		status = f.Problem.Status
		web.SetRetryAfter(w.Header(), err)
	}
	if f.Page == nil {
		name = "problem"
	}
	var html bytes.Buffer
	if err := pageIn(name, cmp.Or(f.zone, time.UTC)).Execute(&html, f); err != nil {
		s.log.Error("cannot render a page", "page", name, "error", err)
		http.Error(w, "the page cannot be shown; see the server's log", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(bytes.Map(visible, html.Bytes())) // It fails only if the client has gone.
}
