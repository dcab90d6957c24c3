// Package lease lets the processes that share a store divide its work, so that one process
// at a time does each job, and another takes over if that one dies.
//
// One record, the roster, lists the processes and their leases. A process renews all of its
// leases at once by raising a counter there. Any other process that sees the counter stand still
// for a lease's length expels it from the roster. So no two machines' clocks are ever compared.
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
	// beatNow asks for a beat before its time.
	beatNow  wakeup.Set[struct{}]
	departed wakeup.Set[string]

	mu   sync.Mutex
	self Process
	// requests holds the calls of Run, by the lease's name.
	requests map[string]*request
	// unsent holds the signals that the next beat will put on the roster, by the lease's name.
	unsent map[string][]string
	// roster is as the last beat left it, and nil before the first.
	roster *roster
}

// Join keeps the process on the roster until [Member.Leave]. It does not wait for the store.
func Join(ctx context.Context, system store.Collection, o Options) *Member {
	m := &Member{
		system: system, id: rand.Text(), log: o.Log, self: thisProcess(o.Address, cmp.Or(o.Length, DefaultLength)),
		requests: map[string]*request{}, unsent: map[string][]string{},
	}
	// The heartbeat outlasts ctx, so that the leases stay while their work winds down.
	ctx = context.WithoutCancel(ctx)
	beating, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	background.Go(func() { m.runHeartbeat(beating) })
	m.leave = sync.OnceFunc(func() {
		stop()
		background.Wait()
		m.leaveRoster(ctx)
	})
	return m
}

func (m *Member) leaveRoster(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, leaveTimeout)
	defer cancel()
	_, err := updateRoster(ctx, m.system, func(r *roster) {
		delete(r.Members, m.id)
		r.assignLeases()
	})
	if err != nil {
		m.log.Warn("cannot release the leases; they will run out", "error", err)
	}
}

// Leave passes the member's leases on at once. Its work must have returned.
func (m *Member) Leave() { m.leave() }

// Length is how long the member's leases outlast it.
func (m *Member) Length() time.Duration { return m.self.Length }

// Departed collects the ids of the processes that this one has expelled for their silence.
func (m *Member) Departed() *wakeup.Set[string] { return &m.departed }

// UseModel lets the others know which model this process embeds with.
func (m *Member) UseModel(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.self.Model != name {
		m.self.Model = name
		m.beatNow.Add(struct{}{})
	}
}

// Peers returns the other processes. It reports false until the roster has been read.
func (m *Member) Peers() (peers []Process, known bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.roster == nil {
		return nil, false
	}
	for id, e := range m.roster.Members {
		if id != m.id {
			peers = append(peers, e.Process)
		}
	}
	return peers, true
}
