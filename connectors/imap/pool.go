package imap

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
)

// maxIdle is how many parts Skein syncs at once.
const maxIdle = 4

// A pool keeps connections between calls, and what it has learnt of the server.
type pool struct {
	options              Options
	noCondStore, needsID atomic.Bool

	mu     sync.Mutex
	idle   []*conn
	closed bool
}

// take returns a connection on which first has succeeded. If first fails on an idle connection,
// take tries a new one, since the server may have dropped the old one or its token may have expired.
func (p *pool) take(ctx context.Context, first func(*conn) error) (*conn, error) {
	if c := p.pop(); c != nil {
		err := first(c)
		if err == nil {
			return c, nil
		}
		c.abort()
		if affectsAll(ctx, err) {
			return nil, err
		}
	}
	c, err := p.dial(ctx, nil)
	if err != nil {
		return nil, err
	}
	if err := first(c); err != nil {
		c.abort()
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
		c.abort()
		return nil, err
	}
	return c, nil
}

// noteQuirk reports whether err shows a quirk of the server that was not known yet.
// New connections work around it, so the caller should try again.
func (p *pool) noteQuirk(err error) bool {
	switch {
	case errors.Is(err, errModSeq):
		return p.noCondStore.CompareAndSwap(false, true)
	case errors.Is(err, errNeedsID):
		return p.needsID.CompareAndSwap(false, true)
	}
	return false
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
		c.abort()
	}
	return nil
}

func (p *pool) put(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || len(p.idle) == maxIdle || !c.alive() {
		c.abort()
		return
	}
	p.idle = append(p.idle, c)
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle {
		c.client.Logout() // Its answer is not awaited.
		c.abort()
	}
	p.idle = nil
	p.closed = true
}
