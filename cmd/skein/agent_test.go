package main

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/testkit/graphtest"
)

type bearer struct {
	http.RoundTripper
	key string
}

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+b.key)
	return b.RoundTripper.RoundTrip(r)
}

// tlsSettings returns config lines with a certificate, and a transport that trusts it.
func tlsSettings(t *testing.T) (string, http.RoundTripper) {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	pair := donor.TLS.Certificates[0]
	path := filepath.Join(t.TempDir(), "both.pem")
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := errors.Join(err, os.WriteFile(path, both, 0o600)); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("tls_cert_file = %q\ntls_key_file = %[1]q\n", path), donor.Client().Transport
}

func TestAnAgentAsksOverStdioAndHTTPS(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		settings, transport := tlsSettings(t)
		s := newSite(t, store, settings)
		s.run(0, "import", "../../examples/sample.mbox", "--no-embed")
		p := s.serve("--no-embed")
		var key service.NewKey
		if err := json.Unmarshal([]byte(s.run(0, "keys", "create", "replies", "--only", "ben@cafe.example", "--json")), &key); err != nil {
			t.Fatal(err)
		}
		keyed := s.command("mcp")
		keyed.Env = append(keyed.Env, "SKEIN_KEY="+key.Secret)

		for name, tc := range map[string]struct {
			mcp.Transport
			seesLease bool
		}{
			"stdio":            {&mcp.CommandTransport{Command: s.command("mcp")}, true},
			"stdio with a key": {&mcp.CommandTransport{Command: keyed}, false},
			"https":            {&mcp.StreamableClientTransport{Endpoint: "https://" + p.address + "/mcp", HTTPClient: &http.Client{Transport: bearer{transport, key.Secret}}}, false},
		} {
			session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), tc.Transport, nil)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "context", Arguments: map[string]any{"question": "regular price, or tenancy"}})
			if err := errors.Join(err, session.Close()); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if text := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(text, "15% off") || strings.Contains(text, "tenancy") != tc.seesLease {
				t.Errorf("%s: %s", name, text)
			}
		}
		p.stop()
		if log := s.run(0, "audit", "--reads", "--message", "mugs-2@pottery.example"); strings.Count(log, "replies/"+key.ID) != 2 || strings.Count(log, " mcp ") != 1 {
			t.Errorf("audit:\n%s", log)
		}
	})
}
