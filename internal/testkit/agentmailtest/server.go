// Package agentmailtest is a fake AgentMail for tests. It follows the service's
// published documentation, and takes the less helpful reading where that is silent.
package agentmailtest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

// Key is an API key for the whole organization, with every permission.
const Key = "am_example_key"

// A Server is one organization. It is safe for concurrent use.
type Server struct {
	// URL is the base URL of the API, and also the WebSocket's address.
	URL string

	origin string

	mu       sync.Mutex
	keys     map[string]Scope
	inboxes  []*inbox // newest first
	webhooks []Webhook
	sockets  map[*socket]bool
	clock    time.Time
	events   int
	epoch    int // Page tokens and links of an earlier one have expired.
	fault    func(Request) Fault
	requests map[Route]int
}

// A Scope limits an API key to a pod or an inbox, or else to the organization.
type Scope struct {
	Pod, Inbox string
	// Hidden are the labels, such as "spam", whose mail the key may not read.
	Hidden []string
	// RefusesFlags answers 403 to a list that asks for hidden mail, as with include_spam.
	// Otherwise that mail is just left out. AgentMail's documentation allows both readings.
	RefusesFlags bool
}

// A Route is a kind of request.
type Route string

// The routes.
const (
	Me                 Route = "GET /v0/auth/me"
	ListInboxes        Route = "GET /v0/inboxes"
	ListPod            Route = "GET /v0/pods/{pod}/inboxes"
	GetInbox           Route = "GET /v0/inboxes/{inbox}"
	ListMessages       Route = "GET /v0/inboxes/{inbox}/messages"
	GetMessage         Route = "GET /v0/inboxes/{inbox}/messages/{message}"
	BatchGet           Route = "POST /v0/inboxes/{inbox}/messages/batch-get"
	ListEvents         Route = "GET /v0/inboxes/{inbox}/events"
	ListWebhooks       Route = "GET /v0/webhooks"
	ListPodWebhooks    Route = "GET /v0/pods/{pod}/webhooks"
	ListInboxWebhooks  Route = "GET /v0/inboxes/{inbox}/webhooks"
	Socket             Route = "GET /v0"
	Download           Route = "GET /cdn/{inbox}/{message}"
	GetAttachment      Route = "GET /v0/inboxes/{inbox}/messages/{message}/attachments/{attachment}"
	DownloadAttachment Route = "GET /cdn/{inbox}/{message}/{attachment}"
	GetRaw             Route = "GET /v0/inboxes/{inbox}/messages/{message}/raw"
	DownloadRaw        Route = "GET /cdn/{inbox}/{message}/raw"
)

// A Request is what a fault may depend on.
type Request struct {
	// N counts all requests, from 1.
	N                         int
	Route                     Route
	Inbox, Message, PageToken string
}

// A Fault replaces an answer. The zero Fault lets the request through.
type Fault struct {
	Status int
	// RetryAfter is the header of that name, if any.
	RetryAfter string
	// Body is the usual error for Status if empty.
	Body string
}

// New starts a server on the loopback interface, until the test ends.
func New(t testing.TB) *Server {
	s := &Server{keys: map[string]Scope{Key: {}}, sockets: map[*socket]bool{}, requests: map[Route]int{}}
	mux := http.NewServeMux()
	for route, answer := range map[Route]func(call) (any, *refusal){
		Me: s.me, ListInboxes: s.listInboxes, ListPod: s.listInboxes, GetInbox: s.getInbox, ListMessages: s.listMessages,
		GetMessage: s.getMessage, BatchGet: s.batchGet, ListEvents: s.listEvents, Download: s.download,
		GetAttachment: s.getAttachment, DownloadAttachment: s.downloadAttachment, GetRaw: s.getRaw, DownloadRaw: s.downloadRaw,
		ListWebhooks: s.listWebhooks, ListPodWebhooks: s.listWebhooks, ListInboxWebhooks: s.listWebhooks,
	} {
		mux.Handle(string(route), s.faulty(route, s.answering(answer)))
	}
	mux.Handle(string(Socket), s.faulty(Socket, s.serveSocket))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	t.Cleanup(s.DropSockets)
	s.origin = server.URL
	s.URL = server.URL + "/v0"
	return s
}

// AddKey makes a key valid, or changes its scope.
func (s *Server) AddKey(key string, scope Scope) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keys[key] = scope
}

// Fail has fault decide on each request, one at a time; nil ends that. fault must
// not call the server's methods.
func (s *Server) Fail(fault func(Request) Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

// Count returns how many requests a route has had, failed ones included.
func (s *Server) Count(route Route) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[route]
}

// Expire invalidates the page tokens and the links to bodies given out so far.
func (s *Server) Expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.epoch++
}

func (s *Server) faulty(route Route, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		fault := s.count(Request{
			Route: route, Inbox: r.PathValue("inbox"), Message: r.PathValue("message"), PageToken: r.FormValue("page_token"),
		})
		if fault.RetryAfter != "" {
			w.Header().Set("Retry-After", fault.RetryAfter)
		}
		switch {
		case fault.Status == 0:
			next(w, r)
		case fault.Body == "":
			(&refusal{fault.Status, codes[fault.Status]}).write(w)
		default:
			w.WriteHeader(fault.Status)
			_, _ = w.Write([]byte(fault.Body))
		}
	}
}

func (s *Server) count(r Request) Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests[r.Route]++
	for _, n := range s.requests {
		r.N += n
	}
	if s.fault == nil {
		return Fault{}
	}
	return s.fault(r)
}

// A call is a request with the scope of its key and the inbox in its path.
type call struct {
	*http.Request
	scope Scope
	inbox *inbox
}

func (s *Server) answering(answer func(call) (any, *refusal)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		var reply any
		c, refused := s.authorize(r)
		if refused == nil {
			reply, refused = answer(c)
		}
		body := encode(reply)
		s.mu.Unlock()
		if refused != nil {
			refused.write(w)
			return
		}
		if file, ok := reply.([]byte); ok {
			body = file
		} else {
			w.Header().Set("Content-Type", "application/json")
		}
		_, _ = w.Write(body)
	}
}

func (s *Server) authorize(r *http.Request) (call, *refusal) {
	authorization := r.Header.Get("Authorization")
	key, bearer := strings.CutPrefix(authorization, "Bearer ")
	scope, known := s.keys[key]
	switch download := strings.HasPrefix(r.URL.Path, "/cdn/"); {
	case download && authorization != "":
		return call{}, &refusal{http.StatusBadRequest, "the key was sent to the CDN"}
	case download:
	case !bearer:
		return call{}, &refusal{http.StatusUnauthorized, "missing_authorization"}
	case !known:
		return call{}, &refusal{status: http.StatusForbidden}
	}
	c := call{Request: r, scope: scope}
	if id := r.PathValue("inbox"); id != "" {
		c.inbox = s.inbox(id)
		if c.inbox == nil || !scope.reaches(c.inbox) {
			return call{}, notFound
		}
	}
	return c, nil
}

func (s Scope) reaches(i *inbox) bool {
	return (s.Pod == "" || s.Pod == i.Pod) && (s.Inbox == "" || s.Inbox == i.ID)
}

type object = map[string]any

func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// A refusal without a code is the gateway's.
type refusal struct {
	status int
	code   string
}

var (
	codes = map[int]string{
		400: "validation_error", 401: "unknown_api_key", 403: "missing_permission", 404: "not_found",
		422: "unprocessable", 429: "rate_limit_exceeded", 500: "internal_error", 503: "service_unavailable",
	}
	invalid  = &refusal{400, codes[400]}
	notFound = &refusal{404, codes[404]}
)

func (r *refusal) write(w http.ResponseWriter) {
	reply := object{"message": http.StatusText(r.status)}
	if r.code != "" {
		reply["name"] = "Error"
		reply["code"] = r.code
	}
	w.WriteHeader(r.status)
	_, _ = w.Write(encode(reply))
}
