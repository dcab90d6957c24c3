package agentmail

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/sourcetype"
	"github.com/skein/skein/internal/base/userdate"
)

// Type is the source type "agentmail".
var Type = &sourcetype.Type{
	Name:            "agentmail",
	NewConfig:       func() sourcetype.Config { return &config{} },
	ReportsRemovals: true,
	Placeholders:    []string{"{inbox}", "{pod}"},
	FromEnvironment: fromEnvironment,
}

var _ connectors.WebhookProber = (*Connector)(nil)

type config struct {
	APIKey        sourcetype.Secret `toml:"api_key"`
	WebhookSecret sourcetype.Secret `toml:"webhook_secret"`
	BaseURL       string            `toml:"base_url"`
	Inboxes       []string          `toml:"inboxes"`
	Since         time.Time         `toml:"since"`
	WebSocket     bool              `toml:"websocket"`
	Reconcile     time.Duration     `toml:"reconcile"`
}

func (c *config) Check(t sourcetype.Table) error {
	return cmp.Or(
		t.Require("api_key_env", "api_key_file", "webhook_secret_env", "webhook_secret_file"),
		t.WebAddress("base_url"),
	)
}

// Open takes webhooks even if the key cannot be read, since most events carry their whole mail.
func (c *config) Open(env sourcetype.Env) (sourcetype.Source, error) {
	var source sourcetype.Source
	events := &sourcetype.Webhook{Secret: c.WebhookSecret}
	if c.WebhookSecret.IsSet() {
		source.Webhook = events
	}
	key, keyErr := c.APIKey.Read()
	connector, err := New(Options{
		APIKey:     key,
		BaseURL:    c.BaseURL,
		Inboxes:    c.Inboxes,
		Collection: env.Collection,
		Since:      c.Since,
		WebSocket:  c.WebSocket && keyErr == nil,
		Reconcile:  c.Reconcile,
	})
	if err != nil {
		return source, cmp.Or(keyErr, err)
	}
	if keyErr != nil {
		// The wrapper hides Fetch, so the items that events name wait until there is a key.
		events.Receiver = struct{ connectors.Receiver }{connector}
		return source, keyErr
	}
	events.Receiver = connector
	if key != "" {
		source.Connector = connector
	}
	return source, nil
}

func fromEnvironment() (sourcetype.Config, error) {
	if os.Getenv("AGENTMAIL_API_KEY") == "" {
		return nil, errors.New(`no source is called "agentmail"; set AGENTMAIL_API_KEY, or use a config file that has that source`)
	}
	c := &config{
		APIKey:  sourcetype.Secret{Name: "api_key", Variable: "AGENTMAIL_API_KEY"},
		BaseURL: os.Getenv("AGENTMAIL_BASE_URL"),
		Inboxes: strings.Fields(strings.ReplaceAll(os.Getenv("AGENTMAIL_INBOX_ID"), ",", " ")),
	}
	if os.Getenv("AGENTMAIL_WEBHOOK_SECRET") != "" {
		c.WebhookSecret = sourcetype.Secret{Name: "webhook_secret", Variable: "AGENTMAIL_WEBHOOK_SECRET"}
	}
	if after := os.Getenv("AGENTMAIL_AFTER"); after != "" {
		period, err := userdate.Parse(after, time.UTC)
		if err != nil {
			return nil, fmt.Errorf("AGENTMAIL_AFTER: %s", err.Error()) // Not wrapped: it is no mistake in the command line.
		}
		c.Since = period.Start
	}
	return c, nil
}
