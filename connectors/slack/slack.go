// Package slack reads a Slack workspace through the Web API and the Events API.
// It changes nothing there.
//
// docs/slack.md says what polling finds, and at what cost.
package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/slackjson"
	"github.com/skein/skein/internal/base/httpclient"
)

const (
	defaultBaseURL   = "https://slack.com/api"
	defaultReconcile = 24 * time.Hour
)

// Options configure a [Connector]. A channel is given by its id, or by its name,
// which may hold the wildcards of [path.Match].
type Options struct {
	// Token is a bot's or a user's. Without one the connector takes events alone,
	// and knows channels and people only by their ids.
	Token string
	// BaseURL is "https://slack.com/api" if empty.
	BaseURL string
	// TeamID keeps an org-wide token to one workspace. Empty means all that the token reaches.
	TeamID string
	// Channels are those to read. Empty means all, new ones included. ExcludeChannels wins.
	Channels, ExcludeChannels []string
	// Private and Direct admit private channels and direct messages, which Channels alone does not.
	Private, Direct bool
	// Routes gives channels their collections. An id or a whole name wins, and then
	// the longest pattern. Other channels go to Collection, or else to the source's
	// own. In both, "{channel}" stands for the channel's name.
	Routes     map[string]string
	Collection string
	// Since leaves out earlier messages.
	Since time.Time
	// Reconcile is how often each channel's whole history is listed, which alone
	// shows edits of old messages and replies to old threads. Zero means daily.
	Reconcile time.Duration
}

// A Connector reads one workspace, or those of one organization. It has a part for each channel.
type Connector struct {
	api       client
	teamID    string
	router    router
	names     directory
	since     slackjson.TS
	reconcile time.Duration
	// schedules holds a *schedule for each channel's id.
	schedules sync.Map
	// self is the handle of the user or bot that the token belongs to, once Slack has told it.
	self atomic.Pointer[string]
}

var _ interface {
	connectors.Divided
	connectors.Receiver
	connectors.Fetcher
} = (*Connector)(nil)

// New checks the options, without any I/O.
func New(o Options) (*Connector, error) {
	o.Token = strings.TrimSpace(o.Token)
	o.BaseURL = strings.TrimRight(cmp.Or(o.BaseURL, defaultBaseURL), "/")
	router, err := newRouter(o)
	if err != nil {
		return nil, err
	}
	base, isBase := httpclient.ParseBaseURL(o.BaseURL)
	switch {
	case !isBase:
		return nil, fmt.Errorf("the base URL is malformed; want one like %s", defaultBaseURL)
	case !httpclient.IsToken(o.Token):
		return nil, errors.New("the token holds a space or a character that no token has; copy it again")
	case o.Token == "" && o.TeamID != "":
		return nil, errors.New("only a token can tell which workspace a channel is in; give one, or remove team_id")
	case o.Token == "" && router.needsNames:
		return nil, errors.New("events do not name their channel; give a token, or choose and route channels by id, as in C024BE91L")
	case o.Reconcile < 0:
		return nil, fmt.Errorf("reconcile is %v; want a positive interval", o.Reconcile)
	}
	return &Connector{
		api:       newClient(base, o.Token),
		teamID:    o.TeamID,
		router:    router,
		since:     slackjson.At(o.Since),
		reconcile: cmp.Or(o.Reconcile, defaultReconcile),
	}, nil
}

// Sync syncs every channel.
func (c *Connector) Sync(ctx context.Context, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
	return connectors.SyncParts(ctx, c, cursor, emit)
}

// Parts lists the chosen channels by name, as in "#general". An entry of Options.Channels
// that matches no channel gets a part too, whose sync tells the user so.
func (c *Connector) Parts(ctx context.Context, _ connectors.CursorFunc, _ connectors.EmitFunc) ([]connectors.Stream, error) {
	if c.api.token == "" {
		return nil, connectors.Permanent(errors.New("the source has no token; give it one to read history"))
	}
	channels, err := c.listChannels(ctx)
	if err != nil {
		return nil, err
	}
	c.identify(ctx)
	var parts []connectors.Stream
	for _, channel := range channels {
		if collection, chosen := c.router.route(channel); chosen {
			parts = append(parts, connectors.Stream{Name: c.names.channels().partName(channel), Collection: collection})
			c.scheduleOf(channel).checkedNewest.Store(false)
		}
	}
	for _, pattern := range slices.Compact(slices.Sorted(slices.Values(c.router.chosen.Include))) {
		if !slices.ContainsFunc(channels, func(c slackjson.Channel) bool { return c.Matches(pattern) }) {
			parts = append(parts, connectors.Stream{Name: pattern})
		}
	}
	return parts, nil
}

// identify asks Slack whose token this is. A sync can do without that, so after a failure the next one asks again.
func (c *Connector) identify(ctx context.Context) {
	if c.self.Load() != nil {
		return
	}
	answer, err := c.api.call(ctx, "auth.test", url.Values{})
	if err == nil && answer.UserID != "" {
		c.self.Store(new("slack:" + answer.UserID))
	}
}

// Close closes the connections that are idle.
func (c *Connector) Close() error {
	c.api.http.HTTP.CloseIdleConnections()
	return nil
}
