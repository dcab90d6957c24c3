package console

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/server/web"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/testkit/embeddertest"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/sink"
)

// A site is the handler on a real store.
type site struct {
	*testing.T
	graphtest.Store
	service *service.Service
	handler http.Handler
	woken   []string
}

func newSite(t *testing.T, on graphtest.Store) *site {
	s := &site{T: t, Store: on}
	model := embeddertest.Default(t)
	s.service = &service.Service{
		Store: on.Store, Reads: &audit.ReadLog{System: s.system()},
		Embedder: func(context.Context) (embedder.Embedder, error) { return model, nil },
		Wake:     func(source, _ string) bool { s.woken = append(s.woken, source); return true },
	}
	s.handler = Handler(s.service, web.Hosts{"skein.example.com"}, slog.New(slog.NewTextHandler(t.Output(), nil)))
	return s
}

func onSQLite(t *testing.T) *site {
	return newSite(t, graphtest.Open(t, filepath.Join(t.TempDir(), "skein.db")))
}

func (s *site) handle() *store.Handle    { return (*store.Handle)(s.Store.Store) }
func (s *site) system() store.Collection { return s.handle().System() }

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) sync(collection, source string, connector connectors.Connector) {
	_, err := sink.Sync(s.Context(), s.Store.Store, sink.Source{Name: source, Collection: collection, Connector: connector})
	s.must(err)
}

func (s *site) embed(collection string) {
	c, err := s.handle().Collection(collection)
	s.must(err)
	_, err = embeddertest.EmbedChunks(s.Context(), c, embeddertest.Default(s))
	s.must(err)
}

func (s *site) key(terms keys.Terms, role keys.Role, collections ...string) (id, secret string) {
	terms.Agent = cmp.Or(terms.Agent, "ada")
	terms.Rate = cmp.Or(terms.Rate, 1<<30)
	for _, name := range collections {
		terms.Grants = append(terms.Grants, keys.Grant{Collection: name, Role: role})
	}
	s.must(terms.Check(time.Now().Add(-time.Hour)))
	key, secret, err := keys.Create(s.Context(), s.system(), audit.Actor{By: audit.Local}, terms)
	s.must(err)
	return key.ID, secret
}

func (s *site) remember(collection string, d memory.Input) string {
	receipt, err := s.service.OpenLocal(collection).Remember(s.Context(), "", d)
	s.must(err)
	return receipt.ID.String()
}

func idOf(collection, messageID string) string {
	return model.NamespaceOf(collection).Message(model.Email, messageID).String()
}

// send makes a request as a browser on the console's own page would, but for the headers given.
func (s *site) send(token, method, target string, form url.Values, headers ...string) *httptest.ResponseRecorder {
	if strings.HasPrefix(target, "/") {
		target = "http://localhost" + target
	}
	r := httptest.NewRequestWithContext(s.Context(), method, target, strings.NewReader(form.Encode()))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	r.Header.Set("Sec-Fetch-Site", "same-origin")
	r.Header.Set("Cookie", cookieName+"="+token)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return w
}

// visit asks for a route, with all its fields in the query.
func (s *site) visit(token, collection string, r route, query url.Values, headers ...string) *httptest.ResponseRecorder {
	return s.send(token, r.method, addressOf(collection)+r.name+"?"+query.Encode(), nil, headers...)
}

func (s *site) cookieOf(w *httptest.ResponseRecorder) *http.Cookie {
	s.Helper()
	cookie, err := http.ParseSetCookie(w.Header().Get("Set-Cookie"))
	if err != nil {
		s.Fatalf("no cookie: %d %s", w.Code, w.Body)
	}
	return cookie
}

func (s *site) signIn(secret string) (token string) {
	return s.cookieOf(s.send("", http.MethodPost, root+"sign-in", url.Values{"key": {secret}})).Value
}

// token signs in with a new key.
func (s *site) token(terms keys.Terms, role keys.Role, collections ...string) string {
	_, secret := s.key(terms, role, collections...)
	return s.signIn(secret)
}

func letter(id, from, to, text string, references ...string) connectors.Message {
	m := graphtest.Mail(id, text, references...)
	m.From = connectors.Address{Address: from}
	m.To = []connectors.Address{{Address: to}}
	m.Subject = "Discount"
	m.Date = time.Date(2026, 1, 5+len(references), 9, 0, 0, 0, time.UTC)
	return m
}
