package console

import (
	"bytes"
	"context"
	"errors"
	"html/template"
	"io/fs"
	"math"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/access"
	"github.com/skein/skein/internal/keys"
)

// A frame is what every template gets: a page, and what stands around it.
type frame struct {
	// Key is nil where nobody is signed in.
	Key                 *keys.Key
	Collection, Section string
	Write, Admin        bool
	Form                url.Values
	Notice              string
	Problem             *problem
	Page                any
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
		return r.name == section && slices.Contains(f.Key.Collections(r.least), f.Collection)
	})
}

// noticeFields tell a page what the action before it did. They hold no prose, so a
// link cannot put words in the console's mouth.
var noticeFields = []string{"done", "messages", "memories"}

func (v *visit) notice() string {
	messages, _ := strconv.Atoi(v.field("messages")) // What is no number counts as none.
	memories, _ := strconv.Atoi(v.field("memories"))
	what := count(messages, "message")
	if memories > 0 {
		what = strings.TrimPrefix(what+" and "+count(memories, "memory"), "0 messages and ")
	}
	return map[string]string{
		"release": "Released " + what + ".",
		"hold":    "Put " + what + " on hold.",
		"sync":    "The sync has started. Reload this page to follow it.",
	}[v.field("done")]
}

// A problem is an error as a page shows it.
type problem struct {
	Status      int
	Title, Text string
}

var problems = map[access.Kind]problem{
	access.Invalid:      {Status: http.StatusUnprocessableEntity, Title: "That cannot be done"},
	access.Unauthorized: {Status: http.StatusUnauthorized, Title: "Not signed in"},
	access.Forbidden:    {Status: http.StatusForbidden, Title: "Not allowed"},
	access.NotFound:     {Status: http.StatusNotFound, Title: "Not found"},
	access.Conflict:     {Status: http.StatusConflict, Title: "That cannot be done"},
	access.TooFast:      {Status: http.StatusTooManyRequests, Title: "Too many requests"},
}

func invalid(message string) error { return &access.Error{Kind: access.Invalid, Message: message} }

func isKind(err error, kind access.Kind) bool {
	own, ok := errors.AsType[*access.Error](err)
	return ok && own.Kind == kind
}

// problemOf sends Skein's own errors to the log alone.
func (s *server) problemOf(err error) *problem {
	if own, ok := errors.AsType[*access.Error](err); ok {
		p := problems[own.Kind]
		p.Text = own.Message
		return &p
	}
	if !errors.Is(err, context.Canceled) {
		s.log.Error("a request failed", "error", err)
	}
	return &problem{http.StatusServiceUnavailable, "Not available", access.Unavailable}
}

// pages holds each page's template within the layout. Only a daemon pays for parsing them.
var pages = sync.OnceValue(func() map[string]*template.Template {
	layout := template.Must(template.New("layout.html").Funcs(functions()).ParseFS(assets, "templates/*.html"))
	names, _ := fs.Glob(assets, "templates/pages/*.html") // The pattern is well formed.
	byName := map[string]*template.Template{}
	for _, name := range names {
		byName[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(layout.Clone()).ParseFS(assets, name))
	}
	return byName
})

// render writes a page, or without one, the error alone.
func (s *server) render(w http.ResponseWriter, name string, f frame, err error) {
	status := http.StatusOK
	if err != nil {
		f.Problem = s.problemOf(err)
		status = f.Problem.Status
	}
	if f.Page == nil {
		name = "problem"
	}
	if delay := connectors.RetryDelay(err); delay > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(delay.Seconds()))))
	}
	var html bytes.Buffer
	if err := pages()[name].Execute(&html, f); err != nil {
		s.log.Error("cannot render a page", "page", name, "error", err)
		http.Error(w, "the page cannot be shown; see the server's log", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(bytes.Map(visible, html.Bytes())) // The client has gone.
}
