// Package agentmail reads AgentMail's inboxes through its REST API, its webhook
// events and its WebSocket. It changes nothing there.
//
// Mail that AgentMail holds, blocks or calls spam is never emitted. Mail that
// its scan does not clear gets a verdict, for the write gate.
// docs/agentmail.md gives the rules and the limits.
package agentmail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/httpclient"
)

const (
	defaultBaseURL   = "https://api.agentmail.to/v0"
	defaultReconcile = 24 * time.Hour
)

// Options configure a [Connector].
type Options struct {
	// APIKey may be scoped to an organization, a pod or an inbox. Without one the
	// connector takes webhook events alone.
	APIKey string
	// BaseURL is "https://api.agentmail.to/v0" if empty.
	BaseURL string
	// Inboxes chooses inboxes by address. Empty means all, new ones included.
	Inboxes []string
	// Collection routes each inbox's mail. It may hold "{inbox}" and "{pod}", which
	// stand for their ids. Empty means the source's own collection.
	Collection string
	// Since leaves out mail that was sent earlier.
	Since time.Time
	// WebSocket lets Wait listen for new mail, at the address that goes with BaseURL.
	WebSocket bool
	// Reconcile is how often each inbox is listed in full, which alone shows what
	// was deleted. Zero means daily.
	Reconcile time.Duration
}

// A Connector reads the inboxes of one API key. It has a part for each.
type Connector struct {
	opts   Options
	api    client
	finder inboxFinder
	// reconciliations holds each unfinished *reconciliation between two passes, by part.
	reconciliations sync.Map
	// includeRefused says that the key may not ask for restricted mail.
	includeRefused atomic.Bool
}

var _ interface {
	connectors.Divided
	connectors.Waiter
	connectors.Receiver
	connectors.Fetcher
} = (*Connector)(nil)

// New checks the options, without any I/O.
func New(o Options) (*Connector, error) {
	o.APIKey = strings.TrimSpace(o.APIKey)
	o.BaseURL = strings.TrimRight(cmp.Or(o.BaseURL, defaultBaseURL), "/")
	o.Inboxes = slices.Clone(o.Inboxes)
	o.Reconcile = cmp.Or(o.Reconcile, defaultReconcile)
	if err := o.check(); err != nil {
		return nil, err
	}
	return &Connector{opts: o, api: newClient(o.BaseURL, o.APIKey)}, nil
}

// Sync syncs every inbox.
func (c *Connector) Sync(ctx context.Context, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
	return connectors.SyncParts(ctx, c, cursor, emit)
}

// Close closes the connections that are idle.
func (c *Connector) Close() error {
	c.api.http.HTTP.CloseIdleConnections()
	return nil
}

func (o *Options) check() error {
	_, isBase := httpclient.ParseBaseURL(o.BaseURL)
	switch {
	case !httpclient.IsToken(o.APIKey):
		return errors.New("the API key holds a space or a character that no key has; copy it again")
	case !isBase:
		return fmt.Errorf("the base URL is malformed; want one like %s", defaultBaseURL)
	case slices.Contains(o.Inboxes, ""):
		return errors.New("one of the inboxes is empty; give its address")
	case strings.ContainsAny(o.collection(inbox{}), "{}"):
		return fmt.Errorf("collection %q has an unknown placeholder; use {inbox} or {pod}", o.Collection)
	case o.byPod() && o.APIKey == "":
		return errors.New("events do not name their pod; give an API key, or take {pod} out of the collection")
	case o.WebSocket && o.APIKey == "":
		return errors.New("the WebSocket needs an API key; give one, or turn it off")
	case o.Reconcile < 0:
		return fmt.Errorf("reconcile is %v; want a positive interval", o.Reconcile)
	}
	return nil
}

func (o *Options) byPod() bool { return strings.Contains(o.Collection, "{pod}") }

func (o *Options) collection(i inbox) string {
	return strings.ReplaceAll(strings.ReplaceAll(o.Collection, "{pod}", i.Pod), "{inbox}", i.ID)
}

func (o *Options) chosen(inbox string) bool {
	return len(o.Inboxes) == 0 || slices.ContainsFunc(o.Inboxes, func(id string) bool { return strings.EqualFold(id, inbox) })
}

func (o *Options) tooOld(m *message) bool {
	return !m.Timestamp.IsZero() && m.Timestamp.Before(o.Since)
}
