package agentmailtest

import (
	"net/http"
	"slices"
	"time"
)

// A Webhook is a subscription of the organization, or of a pod or an inbox. The server lists it,
// and leaves its deliveries to the test.
type Webhook struct {
	ID      string    `json:"webhook_id"`
	URL     string    `json:"url"`
	Secret  string    `json:"secret"`
	Enabled bool      `json:"enabled"`
	Events  []string  `json:"event_types,omitempty"`
	Created time.Time `json:"created_at"`
	Updated time.Time `json:"updated_at"`

	Pod   string `json:"-"`
	Inbox string `json:"-"`
}

// SetWebhook adds a webhook, or replaces the one with its id.
func (s *Server) SetWebhook(h Webhook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h.Created = s.tick()
	h.Updated = h.Created
	s.webhooks = append(slices.DeleteFunc(s.webhooks, func(old Webhook) bool { return old.ID == h.ID }), h)
}

// listWebhooks serves those of the path's scope alone, to a key of that scope or a wider one.
func (s *Server) listWebhooks(c call) (any, *refusal) {
	pod := c.PathValue("pod")
	inbox := c.PathValue("inbox")
	if inbox == "" && (c.scope.Inbox != "" || c.scope.Pod != "" && c.scope.Pod != pod) {
		return nil, &refusal{http.StatusForbidden, "forbidden"}
	}
	hooks := slices.DeleteFunc(slices.Clone(s.webhooks), func(h Webhook) bool { return h.Pod != pod || h.Inbox != inbox })
	return page(s, c, "webhooks", hooks, func(h Webhook) string { return h.Created.Format(sortable) })
}
