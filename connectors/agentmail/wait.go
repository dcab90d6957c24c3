package agentmail

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/httpclient"
)

const (
	// pingInterval is the time between pings, and the time that each may take.
	pingInterval = 30 * time.Second
	maxFrame     = 4 << 20 // bytes; AgentMail caps an event at 1 MB
)

// Wait listens on the WebSocket. Its events only prompt a sync, which also makes
// up for those that were missed while it was down.
func (c *Connector) Wait(ctx context.Context, notify func(part connectors.Stream)) error {
	if !c.opts.WebSocket {
		return errors.ErrUnsupported
	}
	conn, err := c.dial(ctx)
	if err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("WebSocket: %w", err))
	}
	defer func() { _ = conn.CloseNow() }()
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return keepAlive(groupCtx, conn) })
	group.Go(func() error { return c.listen(groupCtx, conn, notify) })
	err = group.Wait()
	return cmp.Or(ctx.Err(), fmt.Errorf("WebSocket: %w", err))
}

func (c *Connector) dial(ctx context.Context) (*websocket.Conn, error) {
	header := http.Header{"Authorization": {"Bearer " + c.api.key}}
	options := &websocket.DialOptions{HTTPClient: c.api.http.HTTP, HTTPHeader: header}
	conn, response, err := websocket.Dial(ctx, socketURL(c.opts.BaseURL), options) //nolint:bodyclose // Dial closes it.
	if err != nil && response != nil && response.StatusCode != http.StatusSwitchingProtocols {
		return nil, classify(explain(httpclient.NewStatusError(response)))
	}
	return conn, err
}

// socketURL turns https://api.HOST into wss://ws.HOST. Any other host stays.
func socketURL(baseURL string) string {
	return strings.Replace(strings.Replace(baseURL, "http", "ws", 1), "://api.", "://ws.", 1)
}

// listen subscribes to all that the key can reach, because a subscription may
// name ten inboxes at most.
func (c *Connector) listen(ctx context.Context, conn *websocket.Conn, notify func(connectors.Stream)) error {
	conn.SetReadLimit(maxFrame)
	if err := conn.Write(ctx, websocket.MessageText, []byte(`{"type":"subscribe"}`)); err != nil {
		return err
	}
	for {
		_, data, err := conn.Read(ctx)
		if err != nil {
			return err
		}
		var frame struct {
			event
			Kind string `json:"type"`
			Name string `json:"name"`
		}
		_ = json.Unmarshal(data, &frame) // The next scheduled sync makes up for a frame that cannot be read.
		switch inbox := cmp.Or(frame.Message.Inbox, frame.Send.Inbox); {
		case frame.Kind == "error":
			return fmt.Errorf("AgentMail answered %.40q", frame.Name)
		case frame.Kind == "subscribed":
			notify(connectors.Stream{})
		case inbox != "" && c.opts.chosen(inbox):
			notify(c.knownPart(inbox))
		}
	}
}

// keepAlive returns when the other end has gone silent.
func keepAlive(ctx context.Context, conn *websocket.Conn) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pingInterval):
		}
		short, cancel := context.WithTimeout(ctx, pingInterval)
		err := conn.Ping(short)
		cancel()
		if err != nil {
			return err
		}
	}
}
