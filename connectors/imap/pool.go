package imap

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
)

// maxIdle is as many connections as there can be turns at once.
const maxIdle = 4

// A pool keeps connections between calls, and what it has learnt of the server.
type pool struct {
	options              Options
	noCondStore, needsID atomic.Bool

	mu     sync.Mutex
	idle   []*conn
	closed bool
}

// take returns a connection on which first has succeeded. A kept connection may
// have been dropped, or its token expired, so a failure there does not count.
func (p *pool) take(ctx context.Context, first func(*conn) error) (*conn, error) {
	if c := p.pop(); c != nil {
		err := first(c)
		if err == nil {
			return c, nil
		}
		c.cut()
		if isGeneral(ctx, err) {
			return nil, err
		}
	}
	c, err := p.dial(ctx, nil)
	if err != nil {
		return nil, err
	}
	if err := first(c); err != nil {
		c.cut()
		return nil, err
	}
	return c, nil
}

// dial makes a new connection. It sends ID only to a server that insists, since
// go-imap hangs up on some answers to it, and misreports errors after any.
func (p *pool) dial(ctx context.Context, handler *imapclient.UnilateralDataHandler) (*conn, error) {
	c, err := dial(ctx, p.options, handler)
	if err != nil || !p.needsID.Load() {
		return c, err
	}
	err = c.do(ctx, func() error {
		_, err := c.client.ID(&imap.IDData{Name: "Skein"}).Wait()
		return err
	})
	if err != nil {
		c.cut()
		return nil, err
	}
	return c, nil
}

// learn reports whether err shows a quirk that new connections will now avoid.
func (p *pool) learn(err error) bool {
	return errors.Is(err, errModSeq) && !p.noCondStore.Swap(true) || errors.Is(err, errNeedsID) && !p.needsID.Swap(true)
}

func (p *pool) pop() *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		c := p.idle[len(p.idle)-1]
		p.idle = p.idle[:len(p.idle)-1]
		if c.alive() && (!c.condStore || !p.noCondStore.Load()) {
			return c
		}
		c.cut()
	}
	return nil
}

func (p *pool) put(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || len(p.idle) == maxIdle || !c.alive() {
		c.cut()
		return
	}
	p.idle = append(p.idle, c)
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle {
		c.client.Logout() // a courtesy, whose answer is not worth a wait
		c.cut()
	}
	p.idle = nil
	p.closed = true
}
