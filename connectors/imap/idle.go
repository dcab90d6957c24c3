package imap

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/skein/skein/connectors"
)

// IDLE is renewed after idleTimeouts times the timeout, which also shows that the
// server is still there. Servers may log out after 30 minutes.
const (
	idleTimeouts = 3
	longestIdle  = 25 * time.Minute
)

// Wait watches the most urgent folder with IDLE, on a connection of its own: All
// Mail on Gmail, and otherwise INBOX if that is read. The others must be polled.
func (c *Connector) Wait(ctx context.Context, notify func(part connectors.Stream)) error {
	var watched atomic.Pointer[connectors.Stream]
	conn, err := c.pool.dial(ctx, onAnyChange(func() {
		if part := watched.Load(); part != nil {
			notify(*part)
		}
	}))
	if err != nil {
		return err
	}
	defer conn.abort()
	defer watched.Store(nil)

	name, err := c.openUrgent(ctx, conn)
	if c.pool.noteQuirk(err) {
		conn.abort()
		return c.Wait(ctx, notify)
	}
	if err != nil {
		return err
	}
	watched.Store(&connectors.Stream{Name: name})
	listening := func() { notify(connectors.Stream{}) }
	for {
		if err := conn.idle(ctx, min(idleTimeouts*c.options.timeout, longestIdle), listening); err != nil {
			return err
		}
		listening = func() {}
	}
}

func onAnyChange(signal func()) *imapclient.UnilateralDataHandler {
	return &imapclient.UnilateralDataHandler{
		Expunge: func(uint32) { signal() },
		Mailbox: func(*imapclient.UnilateralDataMailbox) { signal() },
		Fetch: func(message *imapclient.FetchMessageData) {
			_, _ = message.Collect() // the client stalls until it is read
			signal()
		},
	}
}

// openUrgent opens the most urgent of the chosen folders.
func (c *Connector) openUrgent(ctx context.Context, conn *conn) (name string, err error) {
	if !conn.caps.Has(imap.CapIdle) {
		return "", fmt.Errorf("the server has no IDLE: %w", errors.ErrUnsupported)
	}
	folders, err := conn.list(ctx)
	if err != nil {
		return "", err
	}
	if folders, err = c.options.choose(folders); err != nil {
		return "", err
	}
	if len(folders) == 0 {
		return "", fmt.Errorf("no folder to watch: %w", errors.ErrUnsupported)
	}
	_, err = conn.examine(ctx, folders[0].name, false)
	return folders[0].name, err
}

// idle runs one IDLE command for a period.
func (c *conn) idle(ctx context.Context, period time.Duration, listening func()) error {
	var command *imapclient.IdleCommand
	err := c.do(ctx, func() (err error) {
		command, err = c.client.Idle()
		return err
	})
	if err != nil {
		return err
	}
	listening()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-c.client.Closed():
		return errors.New("connection lost while waiting for mail")
	case <-time.After(period):
	}
	return c.do(ctx, func() error {
		if err := command.Close(); err != nil {
			return err
		}
		return command.Wait()
	})
}
