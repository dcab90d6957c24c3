package push

import "github.com/skein/skein/connectors/sourcetype"

// Type is the source type "webhook".
var Type = &sourcetype.Type{
	Name:         "webhook",
	NewConfig:    func() sourcetype.Config { return &config{} },
	WebhooksOnly: true,
}

type config struct {
	WebhookSecret sourcetype.Secret `toml:"webhook_secret"`
}

func (c *config) Check(t sourcetype.Table) error {
	return t.Require("webhook_secret_env", "webhook_secret_file")
}

func (c *config) Open(sourcetype.Env) (sourcetype.Source, error) {
	return sourcetype.Source{Webhook: &sourcetype.Webhook{Receiver: Receiver{}, Secret: c.WebhookSecret}}, nil
}
