// Package llmtest is a scripted server for language models. It checks and answers requests as the vendors' documents say.
package llmtest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Key is the API key that a server demands.
const Key = "sk-test-0123456789"

// A Vendor is a kind of server.
type Vendor string

// The vendors.
const (
	// OpenAI serves a reasoning model, which refuses max_tokens and a temperature.
	OpenAI Vendor = "openai"
	// Ollama reads only max_tokens, and cuts a long prompt without saying so.
	Ollama    Vendor = "ollama"
	LlamaCPP  Vendor = "llama.cpp"
	VLLM      Vendor = "vllm"
	Anthropic Vendor = "anthropic"
)

// Vendors lists them.
var Vendors = []Vendor{OpenAI, Ollama, LlamaCPP, VLLM, Anthropic}

// API returns the name of the API that the vendor serves.
func (v Vendor) API() string {
	if v == Anthropic {
		return "anthropic"
	}
	return "openai"
}

// A Request is a prompt that the server has accepted.
type Request struct {
	// Context ends when the client has gone.
	Context      context.Context
	System, User string
	// Cap is the limit on the answer's tokens that this vendor reads, or 0.
	Cap int
	// Temperature is the one that this vendor would use.
	Temperature float64
}

// A Reply is what the script has the server say.
type Reply struct {
	// Text is the model's answer. If it is longer than the cap, it is cut off.
	Text    string
	Refuses bool
	// Stop replaces the reason for which the model stopped.
	Stop string
	// Status, if set, makes the reply this status, with Text as its body.
	Status int
	Header http.Header
}

// A Server counts a token for every four bytes.
type Server struct {
	// URL ends in /v1.
	URL string
	// ContextTokens is the size of the context, or 0 for any. Set it before the first request.
	ContextTokens int

	vendor   Vendor
	mu       sync.Mutex
	script   func(Request) Reply
	requests []Request
}

// New starts a server that lasts as long as the test.
func New(t testing.TB, vendor Vendor, script func(Request) Reply) *Server {
	s := &Server{vendor: vendor, script: script}
	path := "POST /v1/chat/completions"
	if vendor == Anthropic {
		path = "POST /v1/messages"
	}
	routes := http.NewServeMux()
	routes.HandleFunc(path, s.serve)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	s.URL = server.URL + "/v1"
	return s
}

// Always returns a script that gives one reply to everything.
func Always(reply Reply) func(Request) Reply { return func(Request) Reply { return reply } }

// SetScript replaces the script.
func (s *Server) SetScript(script func(Request) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Requests returns those that have reached the script.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func tokens(text string) int { return (len(text) + 3) / 4 }

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer "+Key {
		fail(w, http.StatusUnauthorized, "authentication_error", "Incorrect API key provided: "+r.Header.Get("Authorization"))
		return
	}
	request, err := s.vendor.read(r)
	if err != nil {
		fail(w, http.StatusBadRequest, "invalid_request_error", err.Error())
		return
	}
	read := tokens(request.System + request.User)
	if s.ContextTokens > 0 && read > s.ContextTokens {
		if s.vendor != Ollama {
			s.vendor.failTooLong(w)
			return
		}
		read = s.ContextTokens
	}

	s.mu.Lock()
	s.requests = append(s.requests, request)
	script := s.script
	s.mu.Unlock()
	reply := script(request)
	maps.Copy(w.Header(), reply.Header)
	if reply.Status != 0 {
		w.WriteHeader(reply.Status)
		fmt.Fprint(w, reply.Text)
		return
	}
	isCut := request.Cap > 0 && tokens(reply.Text) > request.Cap
	if isCut {
		reply.Text = reply.Text[:4*request.Cap]
	}
	if s.vendor == Anthropic {
		send(w, anthropicReply(reply, read, isCut))
	} else {
		send(w, openAIReply(reply, read, isCut))
	}
}

type object = map[string]any

func openAIReply(reply Reply, read int, isCut bool) object {
	message := object{"role": "assistant", "content": reply.Text, "reasoning": "Let me think {"}
	if reply.Refuses {
		message = object{"role": "assistant", "content": nil, "refusal": "I cannot help with that."}
	}
	stop := "stop"
	if isCut {
		stop = "length"
	}
	return object{
		"choices": []object{{"message": message, "finish_reason": cmp.Or(reply.Stop, stop)}},
		"usage":   object{"prompt_tokens": read, "completion_tokens": tokens(reply.Text)},
	}
}

func anthropicReply(reply Reply, read int, isCut bool) object {
	stop := "end_turn"
	switch {
	case reply.Refuses:
		stop = "refusal"
	case isCut:
		stop = "max_tokens"
	}
	cached := read / 2
	return object{
		"content":     []object{{"type": "thinking", "thinking": "Let me think {"}, {"type": "text", "text": reply.Text}},
		"stop_reason": cmp.Or(reply.Stop, stop),
		"usage":       object{"input_tokens": read - cached, "cache_read_input_tokens": cached, "output_tokens": tokens(reply.Text)},
	}
}

func (v Vendor) failTooLong(w http.ResponseWriter) {
	switch v {
	case LlamaCPP:
		fail(w, http.StatusBadRequest, "exceed_context_size_error", "the request is too large, try increasing it")
	case Anthropic:
		fail(w, http.StatusBadRequest, "invalid_request_error", "prompt is too long: 9000 tokens > 8000 maximum")
	default:
		fail(w, http.StatusBadRequest, "invalid_request_error", "This model's maximum context length is too small for max_tokens")
	}
}

func fail(w http.ResponseWriter, status int, errorType, message string) {
	w.WriteHeader(status)
	send(w, object{"error": object{"type": errorType, "message": message}})
}

func send(w http.ResponseWriter, body object) {
	_ = json.NewEncoder(w).Encode(body) // It fails only if the client has gone.
}
