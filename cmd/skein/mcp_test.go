package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skein/skein/internal/testkit/graphtest"
)

// stdio starts `skein mcp`, and returns a function that calls its tools.
func (s *site) stdio(env []string, flags ...string) func(tool string, arguments map[string]any) (text string, failed bool) {
	cmd := s.command(append([]string{"mcp"}, flags...)...)
	cmd.Env = append(cmd.Env, env...)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(s.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { session.Close() })
	return func(tool string, arguments map[string]any) (string, bool) {
		result, err := session.CallTool(s.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
		if err != nil {
			s.Fatal(err)
		}
		return result.Content[0].(*mcp.TextContent).Text, result.IsError
	}
}

func TestAnAgentIsToldOfAMistypedCollection(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := newSite(t, store, "")
		s.c.Add(graphtest.Mail("a", "The lease is signed."))
		other := store.NewCollection(t)
		other.Add(graphtest.Mail("b", "Another customer's."))

		call := s.stdio(nil, "--collection", s.c.Name()+"x")
		text, failed := call("search", map[string]any{"query": "lease"})
		if !failed || !strings.Contains(text, `the store has "`+s.c.Name()+`"`) || strings.Contains(text, other.Name()) {
			t.Errorf("search = %s", text)
		}
	})
}

func TestAnAgentCreatesANamedStoreOnlyByRemembering(t *testing.T) {
	s := newSite(t, ownStore(t), "")
	path := filepath.Join(t.TempDir(), "new.db")
	call := s.stdio(nil, "--store", path)
	if text, failed := call("context", map[string]any{"question": "rent"}); !failed || !strings.Contains(text, "no store at "+path) {
		t.Errorf("context = %s", text)
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("a read created the store")
	}
	call("remember", map[string]any{"text": "The rent is 900."})
	if text, failed := call("recall", nil); failed || !strings.Contains(text, "900") {
		t.Errorf("recall = %s", text)
	}
}

func TestAnAgentCanBeTheFirstToUseTheDefaultStore(t *testing.T) {
	s := newSite(t, ownStore(t), "")
	call := s.stdio([]string{"SKEIN_STORE=", "SKEIN_CONFIG=" + os.DevNull, "XDG_DATA_HOME=" + t.TempDir()}, "--collection", "acme")
	if text, failed := call("context", map[string]any{"question": "rent"}); failed {
		t.Errorf("context = %s", text)
	}
}
