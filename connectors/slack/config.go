package slack

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/sourcetype"
	"github.com/skein/skein/webhook"
)

// Type is the source type "slack".
var Type = &sourcetype.Type{
	Name:         "slack",
	NewConfig:    func() sourcetype.Config { return &config{} },
	Placeholders: []string{"{channel}"},
}

var _ connectors.Prober = (*Connector)(nil)

type config struct {
	Token           sourcetype.Secret `toml:"token"`
	WebhookSecret   sourcetype.Secret `toml:"webhook_secret"`
	BaseURL         string            `toml:"base_url"`
	TeamID          string            `toml:"team_id"`
	Channels        []string          `toml:"channels"`
	ExcludeChannels []string          `toml:"exclude_channels"`
	PrivateChannels bool              `toml:"private_channels"`
	DirectMessages  bool              `toml:"direct_messages"`
	Routes          map[string]string `toml:"routes"`
	Since           time.Time         `toml:"since"`
	Reconcile       time.Duration     `toml:"reconcile"`
}

func (c *config) Check(t sourcetype.Table) error {
	for _, channel := range slices.Sorted(maps.Keys(c.Routes)) {
		if err := t.Sub("routes").Collection(channel); err != nil {
			return err
		}
	}
	return cmp.Or(
		t.Require("token_env", "token_file", "webhook_secret_env", "webhook_secret_file"),
		t.WebAddress("base_url"),
	)
}

// Open takes events even if the token cannot be read, as long as they can be routed without one.
func (c *config) Open(env sourcetype.Env) (sourcetype.Source, error) {
	var source sourcetype.Source
	events := &sourcetype.Webhook{Secret: c.WebhookSecret, NewVerifier: webhook.Slack.Verifier}
	if c.WebhookSecret.IsSet() {
		source.Webhook = events
	}
	token, tokenErr := c.Token.Read()
	connector, err := New(Options{
		Token:           token,
		BaseURL:         c.BaseURL,
		TeamID:          c.TeamID,
		Channels:        c.Channels,
		ExcludeChannels: c.ExcludeChannels,
		Private:         c.PrivateChannels,
		Direct:          c.DirectMessages,
		Routes:          c.Routes,
		Collection:      env.Collection,
		Since:           c.Since,
		Reconcile:       c.Reconcile,
	})
	if err != nil {
		return source, cmp.Or(tokenErr, err)
	}
	events.Receiver = connector
	if token != "" {
		source.Connector = connector
	}
	return source, tokenErr
}
