// Package lease lets the processes of one store divide its work, so that each job is
// done by one of them at a time and outlives it.
//
// One record, the roster, lists the processes and what each holds. A process renews all
// its leases by counting up a number there, and is struck off by whoever has watched
// that number stand still for a lease's length. No two clocks are ever compared.
package lease

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"time"

	"github.com/skein/skein/internal/base/wakeup"
	"github.com/skein/skein/internal/store"
)

const (
	// DefaultLength is how long a process may be silent before others take its work.
	DefaultLength = 30 * time.Second
	leaveTimeout  = 5 * time.Second
)

// Options describe a process to the others.
type Options struct {
	// Length defaults to [DefaultLength].
	Length time.Duration
	// Address is where a daemon listens. A process without one is a command: a user
	// waits for it, so daemons hand over what it asks for.
	Address string
	Log     *slog.Logger
}

// A Member is this process's place on the roster. It is safe for concurrent use.
type Member struct {
	system store.Collection
	id     string
	log    *slog.Logger
	leave  func()
	// hurry asks for a round before its time.
	hurry    wakeup.Set[struct{}]
	departed wakeup.Set[string]

	mu    sync.Mutex
	self  Process
	holds map[string]*hold
	// unsent holds, by lease, the words that its holder has yet to be left.
	unsent map[string][]string
	// view is the roster as of the last round, and nil before the first.
	view *roster
}

// Join keeps the process on the roster until [Member.Leave]. It does not wait for the store.
func Join(ctx context.Context, system store.Collection, o Options) *Member {
	m := &Member{
		system: system, id: rand.Text(), log: o.Log, self: thisProcess(o.Address, cmp.Or(o.Length, DefaultLength)),
		holds: map[string]*hold{}, unsent: map[string][]string{},
	}
	// The leases last while their work winds down.
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var attending sync.WaitGroup
	attending.Go(func() { m.attend(ctx) })
	m.leave = sync.OnceFunc(func() {
		stop()
		attending.Wait()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
		defer cancel()
		if _, err := amend(ctx, system, func(r *roster) { delete(r.Members, m.id); r.settle() }); err != nil {
			m.log.Warn("cannot release the leases; they will run out", "error", err)
		}
	})
	return m
}

// Leave passes the member's leases on at once. Its work must have returned.
func (m *Member) Leave() { m.leave() }

// Length is how long the member's leases outlast it.
func (m *Member) Length() time.Duration { return m.self.Length }

// Departed collects the ids of the processes that this one has struck off.
func (m *Member) Departed() *wakeup.Set[string] { return &m.departed }

// UseModel lets the others know which model this process embeds with.
func (m *Member) UseModel(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.self.Model != name {
		m.self.Model = name
		m.hurry.Add(struct{}{})
	}
}

// Peers returns the other processes. It reports false until the roster has been read.
func (m *Member) Peers() (peers []Process, known bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.view == nil {
		return nil, false
	}
	for id, e := range m.view.Members {
		if id != m.id {
			peers = append(peers, e.Process)
		}
	}
	return peers, true
}
