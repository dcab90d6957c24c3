package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/server/daemon"
	"github.com/skein/skein/internal/sources/journal"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/webhook"
)

// webhookGrace is how late a delivery may be, and a provider's retries not count as silence.
const webhookGrace = time.Hour

// A Prober tries its upstream without syncing.
type Prober interface {
	Probe(ctx context.Context) (found string, warnings []string, err error)
}

// A webhookProber asks its provider how the webhooks are that lead to a route.
type webhookProber interface {
	ProbeWebhooks(ctx context.Context, route string, secrets []string) (warnings []string, err error)
}

func checkSource(ctx context.Context, s daemon.Source, handle *store.Handle) (findings []Finding) {
	var reached bool
	if connector, ok := s.Connector.(Prober); ok {
		findings = run(ctx, Finding{Check: "source", Source: s.Name}, func(ctx context.Context) (o outcome) {
			o.found, o.warnings, o.err = connector.Probe(ctx)
			reached = o.found != ""
			return o
		})
	}
	if s.WebhookSecrets == nil {
		return findings
	}
	return append(findings, run(ctx, Finding{Check: "webhook", Source: s.Name}, func(ctx context.Context) outcome {
		o := checkWebhook(ctx, s, reached)
		if handle != nil && o.err == nil {
			var more []string
			more, o.err = checkSilence(ctx, handle.System(), s.Name)
			o.warnings = append(o.warnings, more...)
		}
		return o
	})...)
}

func checkWebhook(ctx context.Context, s daemon.Source, providerAnswers bool) outcome {
	secrets, err := s.WebhookSecrets()
	if err != nil || s.Receiver == nil { // The source's own finding says why it has none.
		return outcome{err: err}
	}
	commit := func(context.Context, connectors.Event) error { return nil }
	if _, err := webhook.NewHandler(webhook.Options{Scheme: s.WebhookScheme, Secrets: secrets, Receiver: s.Receiver, Commit: commit}); err != nil {
		return outcome{err: err}
	}
	route := "/webhooks/" + s.Name
	o := outcome{found: "POST " + route + " has its secret"}
	if provider, ok := s.Connector.(webhookProber); ok && providerAnswers {
		o.warnings, o.err = provider.ProbeWebhooks(ctx, route, secrets)
		if len(o.warnings) == 0 {
			o.found += ", and is enabled at the provider"
		}
	}
	return o
}

// checkSilence notices deliveries that have stopped while polling still finds messages.
// It is the only sign that Slack gives of having disabled them.
func checkSilence(ctx context.Context, system store.Reader, source string) (warnings []string, _ error) {
	parts, err := journal.Parts(ctx, system, source)
	i := slices.IndexFunc(parts, func(p journal.Part) bool { return p.Webhooks && !p.LastSuccess.IsZero() })
	if i < 0 {
		return nil, err
	}
	runs, err := journal.Runs(ctx, system, source)
	last := parts[i].LastSuccess
	polled := 0
	for _, r := range runs {
		if r.Trigger == "schedule" && r.Started.After(last.Add(webhookGrace)) {
			polled += r.New
		}
	}
	if polled > 0 {
		warnings = []string{fmt.Sprintf("none has come since %s, yet polling has found new messages (%d); "+
			"see that the provider can reach the daemon, and has not disabled the webhook", last.Format(time.RFC3339), polled)}
	}
	return warnings, err
}
