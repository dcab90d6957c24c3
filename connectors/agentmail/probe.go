package agentmail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Probe lists the inboxes, and tries those that the options name, or else the first. It
// reads no body. It returns a summary, warnings, and the errors, joined.
func (c *Connector) Probe(ctx context.Context) (found string, warnings []string, _ error) {
	parts, err := c.Parts(ctx, nil, nil)
	if err != nil {
		return "", nil, err
	}
	var faults []error
	for _, part := range parts[:min(len(parts), max(1, len(c.opts.Inboxes)))] {
		if err := c.api.get(ctx, path("inboxes", part.Name, "messages"), url.Values{"limit": {"1"}}, &struct{}{}); err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", part.Name, err))
			if isThrottled(err) || ctx.Err() != nil {
				break
			}
		}
	}
	if len(parts) == 0 {
		warnings = []string{"the API key reaches no inbox; create one, or use a key with a wider scope"}
	}
	return fmt.Sprintf("inboxes: %d", len(parts)), warnings, errors.Join(faults...)
}

type webhook struct {
	ID      string   `json:"webhook_id"`
	URL     string   `json:"url"`
	Secret  string   `json:"secret"`
	Enabled bool     `json:"enabled"`
	Events  []string `json:"event_types"`
}

// ProbeWebhooks checks the webhooks at AgentMail that sign with one of the secrets, or else those
// whose URL ends in route. It returns warnings, and the errors, joined.
func (c *Connector) ProbeWebhooks(ctx context.Context, route string, secrets []string) (warnings []string, _ error) {
	hooks, err := c.api.webhooks(ctx)
	if hasStatus(err, http.StatusForbidden) {
		return []string{"the API key may not list webhooks, so a disabled one goes unseen; give it the permission webhook_read"}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("list webhooks: %w", err)
	}
	signs := func(h webhook) bool { return slices.Contains(secrets, h.Secret) }
	leadsHere := func(h webhook) bool {
		u, err := url.Parse(h.URL)
		return err == nil && strings.HasSuffix(u.Path, route)
	}
	// Where some have the secret, the others with this route are another installation's.
	ours := leadsHere
	if slices.ContainsFunc(hooks, signs) {
		ours = signs
	}
	hooks = slices.DeleteFunc(hooks, func(h webhook) bool { return !ours(h) })
	if len(hooks) == 0 {
		return []string{"the API key sees no webhook for this source; create one at AgentMail for https://YOUR-HOST" + route}, nil
	}
	var faults []error
	for _, h := range hooks {
		if !signs(h) {
			faults = append(faults, fmt.Errorf("webhook %s signs with another secret; copy its secret from AgentMail", h.ID))
		}
		if !h.Enabled {
			faults = append(faults, fmt.Errorf(`AgentMail has disabled webhook %s, as it does after five days of failures; `+
				`see that it can reach the daemon, then PATCH /webhooks/%[1]s with "enabled": true and its event_types`, h.ID))
		}
	}
	bringsMail := func(h webhook) bool { return len(h.Events) == 0 || slices.Contains(h.Events, "message.received") }
	if !slices.ContainsFunc(hooks, bringsMail) {
		warnings = []string{"no webhook brings new mail; add message.received to the event_types of " + hooks[0].ID}
	}
	return warnings, errors.Join(faults...)
}

// webhooks returns those of the key's own scope.
func (c client) webhooks(ctx context.Context) (all []webhook, _ error) {
	var s scope
	if err := c.get(ctx, "/auth/me", nil, &s); err != nil {
		return nil, err
	}
	within := ""
	switch s.Type {
	case "pod":
		within = path("pods", cmp.Or(s.Pod, s.ID))
	case "inbox":
		within = path("inboxes", cmp.Or(s.Inbox, s.ID))
	}
	for token := ""; ; {
		var page struct {
			Webhooks []webhook
			Next     string `json:"next_page_token"`
		}
		if err := c.get(ctx, within+"/webhooks", paging(token), &page); err != nil {
			return nil, err
		}
		all = append(all, page.Webhooks...)
		token = page.Next
		if token == "" {
			return all, nil
		}
	}
}
