package lease

import (
	"cmp"
	"context"
	"fmt"

	"github.com/skein/skein/internal/base/wakeup"
	"github.com/skein/skein/internal/store"
)

// A Lease is the right to work on something, from one grant until its end.
type Lease struct {
	// Signals collects those of [Member.Notify].
	Signals wakeup.Set[string]

	system store.Reader
	name   string
	grant  int
	ctx    context.Context
	end    context.CancelFunc
}

// A request is one call of [Member.Run].
type request struct {
	ctx     context.Context
	granted chan *Lease
	failed  chan error
	// lease is nil unless work is under way.
	lease *Lease
	// loggedWait says that the wait for another holder has been logged.
	loggedWait bool
}

// Run waits for the named lease, calls work, and releases the lease. If the lease has to go to another
// process before work returns, work's context ends, and work is called again when the lease comes back.
// A member must not have two calls with one name at a time.
//
// The error is ctx's or, for a command, that of a store in which no lease can be taken.
func (m *Member) Run(ctx context.Context, name string, work func(context.Context, *Lease)) error {
	req := &request{ctx: ctx, granted: make(chan *Lease, 1), failed: make(chan error, 1)}
	m.changeRequests(func() { m.requests[name] = req })
	defer m.changeRequests(func() { delete(m.requests, name) })
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-req.failed:
			return fmt.Errorf("take a lease: %w", err)
		case l := <-req.granted:
			work(l.ctx, l)
			finished := l.ctx.Err() == nil
			l.end()
			if finished {
				return nil
			}
			m.changeRequests(func() { req.lease = nil })
		}
	}
}

// Once waits for the named lease and runs a task, which must be safe to run in two processes at once. The lease
// only spares others the same work, and the task goes on if it is lost. On SQLite, a long transaction of
// the task keeps the renewal waiting, so stopping the task then would stop it at every try.
func (m *Member) Once(ctx context.Context, name string, task func(*Lease) error) error {
	ctx, done := context.WithCancel(ctx)
	defer done()
	var (
		ran     bool
		taskErr error
	)
	err := m.Run(ctx, name, func(_ context.Context, l *Lease) {
		if ctx.Err() == nil {
			ran = true
			taskErr = task(l)
			done()
		}
	})
	if ran {
		return taskErr
	}
	return cmp.Or(err, ctx.Err())
}

// changeRequests makes a change under the member's lock, and has the next beat come at once.
func (m *Member) changeRequests(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	m.beatNow.Add(struct{}{})
}

// running returns the named lease if work is under way here, or nil.
func (m *Member) running(name string) *Lease {
	if req := m.requests[name]; req != nil {
		return req.lease
	}
	return nil
}

// applyRoster starts the work whose lease r gives to this member, and stops the work whose lease it does not.
func (m *Member) applyRoster(r *roster) {
	m.roster = r
	for name, req := range m.requests {
		state := r.Leases[name]
		if state == nil { // The request is newer than r.
			continue
		}
		ours := state.Holder == m.id && state.Next == ""
		switch {
		case req.lease == nil && ours:
			req.lease = &Lease{system: m.system, name: name, grant: state.Grant}
			req.lease.ctx, req.lease.end = context.WithCancel(req.ctx)
			req.loggedWait = false
			req.granted <- req.lease
		case req.lease != nil && (!ours || state.Grant != req.lease.grant):
			req.lease.end()
		case req.lease == nil && state.Holder != m.id && !req.loggedWait:
			req.loggedWait = true
			m.log.Info("waiting for a lease", "lease", name, "holder", r.Members[state.Holder].String())
		}
	}
}

func (m *Member) stopAllWork() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, req := range m.requests {
		if req.lease != nil {
			req.lease.end()
		}
	}
}

// failWaiting has each call of [Member.Run] that is waiting for its lease return an error.
func (m *Member) failWaiting(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, req := range m.requests {
		if req.lease == nil && len(req.failed) == 0 {
			req.failed <- err
		}
	}
}
