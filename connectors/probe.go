package connectors

import "context"

// A Prober tries its upstream for `skein doctor`, without syncing anything.
//
// Each warning and each error gives a cause, a semicolon and the fix. Several faults
// are joined with [errors.Join].
type Prober interface {
	// Probe returns a line about what it found, such as "inboxes: 3". The line is empty
	// if the upstream could not be reached.
	Probe(ctx context.Context) (found string, warnings []string, err error)
}

// A WebhookProber asks its provider whether the source's webhooks are set up and enabled.
// It is called only after its Probe has reached the upstream, and reports as a [Prober] does.
type WebhookProber interface {
	Prober
	// ProbeWebhooks looks at the webhooks whose URL ends in route, or that use one of the secrets.
	ProbeWebhooks(ctx context.Context, route string, secrets []string) (warnings []string, err error)
}
