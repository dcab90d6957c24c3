package imap

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-sasl"

	"github.com/skein/skein/connectors"
)

// A conn is a connection that has signed in. It runs one command at a time.
type conn struct {
	*socket
	client *imapclient.Client
	caps   imap.CapSet
	// condStore says that CONDSTORE was enabled, which cannot be undone on a connection.
	condStore bool
}

// dial connects and signs in. The handler, if any, gets the server's unsolicited responses.
func dial(ctx context.Context, o Options, handler *imapclient.UnilateralDataHandler) (*conn, error) {
	secret := o.Password
	if o.Token != nil {
		token, err := o.Token(ctx)
		if err != nil {
			return nil, err
		}
		secret = token
	}
	raw, err := (&net.Dialer{Timeout: o.timeout}).DialContext(ctx, "tcp", o.address())
	if err != nil {
		return nil, fmt.Errorf("%w; check host and port", err)
	}
	c := &conn{socket: newSocket(raw, o.timeout)}
	if err := c.start(ctx, o, secret, handler); err != nil {
		c.abort()
		return nil, err
	}
	return c, nil
}

func (c *conn) start(ctx context.Context, o Options, secret string, handler *imapclient.UnilateralDataHandler) error {
	if err := c.do(ctx, func() error { return c.greet(o, handler) }); err != nil {
		return explainGreeting(err, o)
	}
	if err := c.do(ctx, func() error { return c.signIn(o, secret) }); err != nil {
		return explainSignIn(err, o)
	}
	// A server has more capabilities after sign-in, and go-imap's copy may be out of date.
	return c.do(ctx, func() (err error) {
		c.caps, err = c.client.Capability().Wait()
		return err
	})
}

func (c *conn) greet(o Options, handler *imapclient.UnilateralDataHandler) (err error) {
	options := &imapclient.Options{
		TLSConfig:             &tls.Config{ServerName: o.Host, RootCAs: o.RootCAs},
		UnilateralDataHandler: handler,
	}
	switch o.TLS {
	case tlsStart:
		c.client, err = imapclient.NewStartTLS(c.socket, options)
		return err
	case tlsImplicit:
		secured := tls.Client(c.socket, options.TLSConfig)
		if err := secured.Handshake(); err != nil {
			return err
		}
		c.client = imapclient.New(secured, options)
	default:
		c.client = imapclient.New(c.socket, options)
	}
	return c.client.WaitGreeting()
}

func (c *conn) signIn(o Options, secret string) (err error) {
	switch caps := c.client.Caps(); {
	case c.client.State() == imap.ConnStateAuthenticated: // PREAUTH
	case o.Token != nil:
		err = c.client.Authenticate(xoauth2{o.Username, secret})
	case !caps.Has(imap.CapLoginDisabled):
		err = c.client.Login(o.Username, secret).Wait()
	case caps.Has(imap.AuthCap(sasl.Plain)):
		err = c.client.Authenticate(sasl.NewPlainClient("", o.Username, secret))
	default:
		err = connectors.Permanent(errors.New(`the server takes no password here; set tls = "starttls" or "implicit", or use OAuth`))
	}
	if refusal, ok := errors.AsType[*imap.Error](err); ok && secret != "" {
		refusal.Text = strings.ReplaceAll(refusal.Text, secret, "***") // some servers quote the command
	}
	return err
}

// xoauth2 is the mechanism that both Gmail and Microsoft take. go-sasl lacks it.
type xoauth2 struct{ user, token string }

func (x xoauth2) Start() (mechanism string, response []byte, err error) {
	return "XOAUTH2", fmt.Appendf(nil, "user=%s\x01auth=Bearer %s\x01\x01", x.user, x.token), nil
}

// Next acknowledges a challenge, which only ever describes a failure. The refusal follows.
func (xoauth2) Next([]byte) ([]byte, error) { return nil, nil }

// do runs a command under the watchdog and ctx. After any error but a refusal,
// the connection is closed.
func (c *conn) do(ctx context.Context, command func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	stopOnCancel := context.AfterFunc(ctx, c.abort)
	defer stopOnCancel()
	stopWatchdog := c.watch()
	defer stopWatchdog()

	err := command()
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*imap.Error](err); ok {
		return explainRefusal(refusal)
	}
	c.abort()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case c.silent.Load():
		return fmt.Errorf("%w for %v; check the network, port and tls", errSilent, c.timeout)
	}
	return explainLoss(err)
}

func (c *conn) alive() bool {
	select {
	case <-c.client.Closed():
		return false
	default:
		return !c.closed.Load()
	}
}

func (c *conn) isGmail() bool { return c.caps.Has("X-GM-EXT-1") }
