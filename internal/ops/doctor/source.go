package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/sources"
	"github.com/skein/skein/internal/sources/journal"
	"github.com/skein/skein/internal/store"
)

// webhookGrace is how late a delivery may be, as when the provider retries, before it counts as missing.
const webhookGrace = time.Hour

func checkSource(ctx context.Context, s sources.Source, handle *store.Handle) []Finding {
	var findings []Finding
	reached := false
	if s.Connector != nil {
		findings = run(ctx, Finding{Check: "source", Source: s.Name}, func(ctx context.Context) outcome {
			prober, ok := s.Connector.(connectors.Prober)
			if !ok {
				return outcome{warnings: []string{"its settings load, but its type cannot try them; `skein sync " + s.Name + "` does"}}
			}
			found, warnings, err := prober.Probe(ctx)
			reached = found != ""
			return outcome{found: found, warnings: warnings, err: err}
		})
	}
	if handle != nil {
		findings = append(findings, run(ctx, Finding{Check: "source", Source: s.Name}, func(ctx context.Context) outcome {
			warnings, err := s.ProvisionWarnings(ctx, handle.System())
			return outcome{warnings: warnings, err: err}
		})...)
	}
	if s.Webhook == nil {
		return findings
	}
	webhook := run(ctx, Finding{Check: "webhook", Source: s.Name}, func(ctx context.Context) outcome {
		o := checkWebhook(ctx, s, reached)
		if handle == nil || o.err != nil {
			return o
		}
		warnings, err := checkSilence(ctx, handle.System(), s.Name)
		o.warnings = append(o.warnings, warnings...)
		o.err = err
		return o
	})
	return append(findings, webhook...)
}

// checkWebhook builds the handler as the daemon would, and asks the provider if that has been reached.
func checkWebhook(ctx context.Context, s sources.Source, reached bool) outcome {
	secrets, err := s.Webhook.Secrets()
	if err != nil {
		return outcome{err: err}
	}
	if s.Webhook.Receiver == nil && s.Connector != nil {
		return outcome{} // The source could not be built, and its own finding says why.
	}
	discard := func(context.Context, connectors.Event) error { return nil }
	if _, err := s.Webhook.Handler(discard, nil); err != nil {
		return outcome{err: err}
	}
	o := outcome{found: "POST " + s.WebhookRoute() + " has its secret"}
	if len(secrets) == 0 {
		o.found = "POST " + s.WebhookRoute() + " has its verifier"
	}
	if provider, ok := s.Connector.(connectors.WebhookProber); ok && reached {
		o.warnings, o.err = provider.ProbeWebhooks(ctx, s.WebhookRoute(), secrets)
		if len(o.warnings) == 0 {
			o.found += ", and is enabled at the provider"
		}
	}
	return o
}

// checkSilence warns if deliveries have stopped while polling still finds messages.
// That is the only sign that Slack gives of having disabled them.
func checkSilence(ctx context.Context, system store.Reader, source string) (warnings []string, _ error) {
	parts, err := journal.Parts(ctx, system, source)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(parts, func(p journal.Part) bool { return p.Webhooks && !p.LastSuccess.IsZero() })
	if i < 0 {
		return nil, nil
	}
	lastDelivery := parts[i].LastSuccess
	runs, err := journal.Runs(ctx, system, source)
	if err != nil {
		return nil, err
	}
	polled := 0
	for _, r := range runs {
		if r.Trigger == "schedule" && r.Started.After(lastDelivery.Add(webhookGrace)) {
			polled += r.New
		}
	}
	if polled == 0 {
		return nil, nil
	}
	warning := fmt.Sprintf("none has come since %s, yet polling has found new messages (%d); "+
		"see that the provider can reach the daemon, and has not disabled the webhook",
		lastDelivery.Local().Format(time.RFC3339), polled)
	return []string{warning}, nil
}
