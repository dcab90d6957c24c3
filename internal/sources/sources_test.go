package sources_test

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/ops/config"
	"github.com/skein/skein/internal/sources"
	"github.com/skein/skein/internal/testkit/agentmailtest"
)

// load returns the settings of a source with the given keys.
func load(t *testing.T, keys string) *sources.Settings {
	t.Helper()
	path := filepath.Join(t.TempDir(), "skein.toml")
	if err := os.WriteFile(path, []byte("[sources.a]\n"+keys), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return c.Sources["a"]
}

// A prompt keeps the address of the sign-in page, and then gives the sign-in up.
type prompt struct {
	page   string
	giveUp context.CancelFunc
}

func (p *prompt) Write(text []byte) (int, error) {
	p.page = string(regexp.MustCompile(`https://\S+`).Find(text))
	p.giveUp()
	return len(text), nil
}

func TestLoginAsksForTheScopesOfTheType(t *testing.T) {
	for provider, want := range map[string]struct{ scope, hint string }{
		"google":    {"https://mail.google.com/", "ada@example.com"},
		"microsoft": {"https://outlook.office.com/IMAP.AccessAsUser.All offline_access", ""},
	} {
		settings := load(t, "type = 'imap'\nhost = 'h'\nusername = 'ada@example.com'\n"+
			"oauth = { client_id = 'c', token_file = 'a.json', provider = '"+provider+"' }")
		ctx, cancel := context.WithCancel(t.Context())
		p := &prompt{giveUp: cancel}
		err := sources.Login(ctx, settings, sources.LoginOptions{Prompt: p, Typed: strings.NewReader("")})
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("%s: %v", provider, err)
		}
		page, err := url.Parse(p.page)
		if err != nil {
			t.Fatal(err)
		}
		if query := page.Query(); query.Get("scope") != want.scope || query.Get("login_hint") != want.hint {
			t.Errorf("%s: the page is %s", provider, page)
		}
	}
}

func TestWhatStillWorksWithoutASecret(t *testing.T) {
	t.Setenv("SET", agentmailtest.Secret)
	const (
		absent = "absent"
		works  = "works"
		unset  = "_env names a variable that is not set"
	)
	for _, tt := range []struct{ keys, connector, webhook string }{
		{"type = 'agentmail'\napi_key_env = 'SET'", works, absent},
		{"type = 'agentmail'\nwebhook_secret_env = 'SET'", absent, works},
		{"type = 'agentmail'\napi_key_env = 'UNSET'\nwebhook_secret_env = 'SET'", "api_key" + unset, works},
		{"type = 'agentmail'\napi_key_env = 'SET'\nwebhook_secret_env = 'UNSET'", works, "webhook_secret" + unset},
		{"type = 'slack'\ntoken_env = 'UNSET'\nwebhook_secret_env = 'SET'", "token" + unset, works},
		// Events name a channel only by its id, so they cannot be chosen by name without a token.
		{"type = 'slack'\ntoken_env = 'UNSET'\nwebhook_secret_env = 'SET'\nchannels = ['general']", "token" + unset, "token" + unset},
		{"type = 'imap'\nhost = 'h'\nusername = 'u'\noauth = { provider = 'google', client_id = 'c', client_secret_env = 'UNSET' }", "oauth.client_secret" + unset, absent},
	} {
		set := sources.Open([]*sources.Settings{load(t, tt.keys)}, sources.Options{Collection: "default", Log: slog.New(slog.DiscardHandler)})
		source := set[0]

		connector := absent
		if _, isReal := source.Connector.(connectors.Divided); isReal {
			connector = works
		} else if source.Connector != nil {
			connector = source.Connector.Sync(t.Context(), nil, nil).Error()
		}
		webhook := absent
		if source.Webhook != nil {
			webhook = works
			if _, err := source.Webhook.Handler(func(context.Context, connectors.Event) error { return nil }, nil); err != nil {
				webhook = err.Error()
			}
		}
		if !strings.HasPrefix(connector, tt.connector) || !strings.HasPrefix(webhook, tt.webhook) {
			t.Errorf("%s\nconnector: %s\nwebhook: %s", tt.keys, connector, webhook)
		}
		set.Close()
	}
}
