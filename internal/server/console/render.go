package console

import (
	"bytes"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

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
}

func (v *visit) frame(section string) frame {
	return frame{
		Key: new(v.Key()), Collection: v.collection, Section: section,
		Write: v.has(keys.Write), Admin: v.has(keys.Admin), Form: v.form, Notice: v.notice(),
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
	layout := template.Must(template.New("layout.html").Funcs(functions()).ParseFS(assets, "templates/*.html"))
	names, _ := fs.Glob(assets, "templates/pages/*.html") // The pattern is well formed.
	byName := map[string]*template.Template{}
	for _, name := range names {
		page := template.Must(layout.Clone())
		byName[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(page.ParseFS(assets, name))
	}
	return byName
})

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
	if err := pages()[name].Execute(&html, f); err != nil {
		s.log.Error("cannot render a page", "page", name, "error", err)
		http.Error(w, "the page cannot be shown; see the server's log", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(bytes.Map(visible, html.Bytes())) // It fails only if the client has gone.
}
