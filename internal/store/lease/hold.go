package lease

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/wakeup"
	"github.com/skein/skein/internal/store"
)

// maxWords is how many words wait for one holder. More become the one word "".
const maxWords = 64

// ErrLost is the error of a write behind [Lease.Fence] that came too late.
var ErrLost = errors.New("another process has taken the work over")

// A Lease is the right to work on something, from one grant until its end.
type Lease struct {
	// Signals collects the words of [Member.Notify].
	Signals wakeup.Set[string]

	system store.Reader
	name   string
	grant  int
	ctx    context.Context
	end    context.CancelFunc
}

// A hold is one call of [Member.Run].
type hold struct {
	ctx     context.Context
	granted chan *Lease
	refused chan error
	// lease is nil unless work is under way.
	lease *Lease
	// announced says that the wait for another holder has been logged.
	announced bool
}

// Run waits for the named lease, calls work, and releases the lease. If that has to go to
// another process first, work's context ends, and work is called again when it comes back.
// A member holds a name once at a time.
//
// The error is ctx's or, for a command, that of a store in which no lease can be taken.
func (m *Member) Run(ctx context.Context, name string, work func(context.Context, *Lease)) error {
	h := &hold{ctx: ctx, granted: make(chan *Lease, 1), refused: make(chan error, 1)}
	m.change(func() { m.holds[name] = h })
	defer m.change(func() { delete(m.holds, name) })
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-h.refused:
			return fmt.Errorf("take a lease: %w", err)
		case l := <-h.granted:
			work(l.ctx, l)
			finished := l.ctx.Err() == nil
			l.end()
			if finished {
				return nil
			}
			m.change(func() { h.lease = nil })
		}
	}
}

// Once runs a chore under a lease that only spares other processes the same work. The chore goes
// on if the lease lapses: on SQLite, one long transaction of its own keeps the renewal
// waiting, and would be cut short at every try.
func (m *Member) Once(ctx context.Context, name string, chore func(*Lease) error) error {
	ctx, done := context.WithCancel(ctx)
	defer done()
	var (
		ran      bool
		choreErr error
	)
	err := m.Run(ctx, name, func(_ context.Context, l *Lease) {
		if ctx.Err() == nil {
			ran = true
			choreErr = chore(l)
			done()
		}
	})
	if ran {
		return choreErr
	}
	return cmp.Or(err, ctx.Err())
}

// change does something to the holds, which the roster is to learn at once.
func (m *Member) change(do func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	do()
	m.hurry.Add(struct{}{})
}

func (m *Member) running(name string) *Lease {
	if h := m.holds[name]; h != nil {
		return h.lease
	}
	return nil
}

// follow starts and stops work as r has it.
func (m *Member) follow(r *roster) {
	m.view = r
	for name, h := range m.holds {
		t := r.Leases[name]
		if t == nil { // The hold is newer than r.
			continue
		}
		switch ours := t.Holder == m.id && t.Heir == ""; {
		case h.lease == nil && ours:
			h.lease = &Lease{system: m.system, name: name, grant: t.Grant}
			h.announced = false
			h.lease.ctx, h.lease.end = context.WithCancel(h.ctx)
			h.granted <- h.lease
		case h.lease != nil && (!ours || t.Grant != h.lease.grant):
			h.lease.end()
		case h.lease == nil && t.Holder != m.id && !h.announced:
			h.announced = true
			m.log.Info("waiting for a lease", "lease", name, "holder", r.Members[t.Holder].String())
		}
	}
}

// interrupt ends all work.
func (m *Member) interrupt() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, h := range m.holds {
		if h.lease != nil {
			h.lease.end()
		}
	}
}

// refuse fails the holds that wait.
func (m *Member) refuse(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, h := range m.holds {
		if h.lease == nil && len(h.refused) == 0 {
			h.refused <- err
		}
	}
}

// Notify passes a word to the work under a lease, in whichever process, within two seconds
// or so. It reports whether any process wants the lease. Work that starts may have missed
// words, and must take "" to stand for all.
func (m *Member) Notify(name, word string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if l := m.running(name); l != nil && l.ctx.Err() == nil {
		l.Signals.Add(word)
		return true
	}
	m.unsent[name] = withWords(m.unsent[name], word)
	return m.holds[name] != nil || m.view != nil && m.view.Leases[name] != nil
}

func withWords(words []string, more ...string) []string {
	words = slices.Compact(slices.Sorted(slices.Values(slices.Concat(words, more))))
	if len(words) > maxWords {
		return []string{""}
	}
	return words
}

// Fence returns c with updates that fail once the lease has gone to another. The check runs
// under c's write lock, so no write of this holder's can follow one of the next.
func (l *Lease) Fence(c store.Collection) store.Collection { return fenced{c, l} }

type fenced struct {
	store.Collection
	lease *Lease
}

func (f fenced) Update(ctx context.Context, plan store.Plan) error {
	return f.Collection.Update(ctx, func(ctx context.Context, reader store.Reader) (*model.Changeset, error) {
		r, err := readRoster(ctx, f.lease.system)
		if err != nil {
			return nil, err
		}
		if t := r.Leases[f.lease.name]; t == nil || t.Grant != f.lease.grant {
			f.lease.end()
			return nil, ErrLost
		}
		return plan(ctx, reader)
	})
}
