package lease

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// A line is a process's connection to the store, which can be cut.
type line struct {
	store.Collection
	cut atomic.Bool
}

var errCut = errors.New("the line is cut")

func (l *line) Records(ctx context.Context, q store.RecordQuery) ([]model.Record, error) {
	if l.cut.Load() {
		return nil, errCut
	}
	return l.Collection.Records(ctx, q)
}

func (l *line) Update(ctx context.Context, plan store.Plan) error {
	if l.cut.Load() {
		return errCut
	}
	return l.Collection.Update(ctx, plan)
}

// A fleet fails its test if two processes ever work under one lease.
type fleet struct {
	*testing.T
	system graphtest.Collection

	mu      sync.Mutex
	working map[string]*process
	leases  map[string]*Lease
	starts  int
}

type process struct {
	*Member
	*line
	stop func()
}

func onFakeClock(t *testing.T, test func(*fleet)) {
	synctest.Test(t, func(t *testing.T) {
		c := graphtest.Open(t, filepath.Join(t.TempDir(), "skein.db")).NewCollection(t)
		test(&fleet{T: t, system: c, working: map[string]*process{}, leases: map[string]*Lease{}})
	})
}

// start runs a process that wants the named leases until it stops.
func (f *fleet) start(address string, names ...string) *process {
	p := &process{line: &line{Collection: f.system}}
	p.Member = Join(f.Context(), p.line, Options{Address: address, Log: slog.New(slog.DiscardHandler)})
	ctx, cancel := context.WithCancel(f.Context())
	var holding sync.WaitGroup
	for _, name := range names {
		holding.Go(func() { _ = p.Run(ctx, name, func(ctx context.Context, l *Lease) { f.work(ctx, p, l) }) })
	}
	p.stop = func() { cancel(); holding.Wait(); p.Leave() }
	f.Cleanup(p.stop)
	synctest.Wait()
	return p
}

func (f *fleet) work(ctx context.Context, p *process, l *Lease) {
	f.mu.Lock()
	if f.working[l.name] != nil {
		f.Errorf("two processes work under %s", l.name)
	}
	f.working[l.name], f.leases[l.name] = p, l
	f.starts++
	f.mu.Unlock()
	<-ctx.Done()
	<-time.After(3 * time.Second) // Work takes a while to stop.
	f.mu.Lock()
	delete(f.working, l.name)
	f.mu.Unlock()
}

func (f *fleet) pass(d time.Duration) {
	<-time.After(d)
	synctest.Wait()
}

// workers returns the process that works under each lease.
func (f *fleet) workers() map[string]*process {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.working)
}

// latestLease returns the lease under which work last began.
func (f *fleet) latestLease(name string) *Lease {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.leases[name]
}

// startCount returns how often work has begun.
func (f *fleet) startCount() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.starts
}

// wantAfter checks who works under the lease "job".
func (f *fleet) wantAfter(d time.Duration, want *process) {
	f.Helper()
	f.pass(d)
	if got := f.workers()["job"]; got != want {
		f.Fatalf("after %v, the job is with %p, want %p", d, got, want)
	}
}

func TestASilentHolderIsReplacedAndFenced(t *testing.T) {
	onFakeClock(t, func(f *fleet) {
		a := f.start("a", "job")
		b := f.start("b", "job")
		f.wantAfter(10*DefaultLength, a)
		stale := f.latestLease("job").Fence(f.system)
		write := func() error { return store.Put(f.Context(), stale, model.JSONRecord(model.RunRecord, "run", 1)) }
		if err := write(); err != nil {
			f.Fatal(err)
		}
		a.cut.Store(true)
		f.wantAfter(DefaultLength/2, a)
		f.wantAfter(DefaultLength/2+2*time.Second, b)
		a.cut.Store(false)
		f.wantAfter(DefaultLength, b)

		b.stop()
		f.wantAfter(time.Second, a)
		if err := write(); !errors.Is(err, ErrLost) {
			f.Errorf("a write under the first grant = %v, want ErrLost", err)
		}
	})
}

func TestAnOutageCostsNobodyALease(t *testing.T) {
	onFakeClock(t, func(f *fleet) {
		a := f.start("a", "job")
		b := f.start("b", "job")
		a.cut.Store(true)
		b.cut.Store(true)
		f.wantAfter(time.Hour, nil)
		b.cut.Store(false)
		f.pass(5 * time.Second)
		a.cut.Store(false)
		f.wantAfter(2*time.Second, a)
	})
}

func TestOtherClocksDoNotMatter(t *testing.T) {
	for _, skew := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		onFakeClock(t, func(f *fleet) {
			renew := func(r *roster) {
				if r.Members["far"] == nil {
					r.Members["far"] = &entry{Process: Process{Host: "far", Address: "far", Length: DefaultLength}, Wants: []string{"job"}}
				}
				r.Members["far"].Renewals++
				r.Members["far"].Seen = time.Now().Add(skew)
				r.assignLeases()
			}
			var near *process
			for range 20 {
				if _, err := updateRoster(f.Context(), f.system, renew); err != nil {
					f.Fatal(err)
				}
				if near == nil {
					near = f.start("near", "job")
				}
				f.wantAfter(DefaultLength/2, nil)
			}
			f.wantAfter(DefaultLength, near)
		})
	}
}

func TestACommandBorrowsFromADaemon(t *testing.T) {
	onFakeClock(t, func(f *fleet) {
		daemon := f.start("a", "job")
		first := f.start("", "job")
		f.wantAfter(6*time.Second, first)
		second := f.start("", "job")
		f.wantAfter(time.Minute, first)
		first.stop()
		f.wantAfter(time.Second, second)
		second.stop()
		f.wantAfter(time.Second, daemon)
	})
}

func TestACommandReportsAStoreThatFails(t *testing.T) {
	onFakeClock(t, func(f *fleet) {
		p := f.start("")
		p.cut.Store(true)
		if err := p.Run(f.Context(), "job", func(context.Context, *Lease) { f.Error("work began") }); !errors.Is(err, errCut) {
			f.Errorf("Run = %v", err)
		}
	})
}

func TestLeasesSpreadAndThenRest(t *testing.T) {
	onFakeClock(t, func(f *fleet) {
		var names []string
		for i := range 100 {
			names = append(names, fmt.Sprint("source/", i))
		}
		for _, address := range []string{"a", "b", "c"} {
			f.start(address, names...)
			f.pass(time.Minute)
		}
		load := map[*process]int{}
		for _, p := range f.workers() {
			load[p]++
		}
		if got := slices.Sorted(maps.Values(load)); !slices.Equal(got, []int{33, 33, 34}) {
			f.Errorf("loads = %v", got)
		}
		starts := f.startCount()
		before := f.system.Now().Revision
		f.pass(DefaultLength)
		if writes := f.system.Now().Revision - before; f.startCount() != starts || writes > 3*renewalsPerLease {
			f.Errorf("%d leases moved, and %d writes renewed them", f.startCount()-starts, writes)
		}
	})
}

func TestALoneDaemonWritesOnceAMinute(t *testing.T) {
	onFakeClock(t, func(f *fleet) {
		p := f.start("a", "job")
		before := f.system.Now().Revision
		f.wantAfter(10*time.Minute, p)
		if writes := f.system.Now().Revision - before; writes != 10 || f.startCount() != 1 {
			f.Errorf("%d writes and %d starts", writes, f.startCount())
		}
	})
}

func TestSignalsReachTheHolder(t *testing.T) {
	onFakeClock(t, func(f *fleet) {
		f.start("a", "job")
		other := f.start("b")
		if !other.Notify("job", "inbox") || other.Notify("no job", "inbox") {
			f.Error("Notify is wrong about who is there")
		}
		f.pass(2 * time.Second)
		if got := f.latestLease("job").Signals.Take(); !slices.Equal(got, []string{"inbox"}) {
			f.Errorf("told %q", got)
		}
		for i := range maxSignals + 1 {
			other.Notify("job", fmt.Sprint(i))
		}
		f.pass(time.Minute)
		if got := f.latestLease("job").Signals.Take(); !slices.Equal(got, []string{""}) {
			f.Errorf("told %q of many signals", got)
		}
	})
}

func TestAReservationEndsWithItsMember(t *testing.T) {
	onFakeClock(t, func(f *fleet) {
		item := model.NamespaceOf("c").File("item")
		free := func(p *process, queue string) (free bool) {
			if err := p.Reserve(f.Context(), queue, func(_ context.Context, taken map[model.ID]bool) ([]model.ID, error) {
				free = !taken[item]
				if free {
					return []model.ID{item}, nil
				}
				return nil, nil
			}); err != nil {
				f.Fatal(err)
			}
			return free
		}
		a := f.start("a")
		b := f.start("b")
		if !free(a, "queue") || !free(b, "other") || free(b, "queue") {
			f.Error("a reservation does not cover exactly its queue")
		}
		a.cut.Store(true)
		f.pass(DefaultLength + 2*time.Second)
		if !free(b, "queue") {
			f.Error("the reservation outlived its member")
		}
	})
}

func TestWhoIsKnownToHaveEnded(t *testing.T) {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^$")
	if err := child.Run(); err != nil {
		t.Fatal(err)
	}
	self := Process{Host: "here", PID: os.Getpid(), Incarnation: "now"}
	for other, want := range map[Process]bool{
		self: false,
		{Host: "here", PID: self.PID, Incarnation: "earlier"}: true,
		{Host: "here", PID: child.Process.Pid}:                true,
		{Host: "here", PID: os.Getppid()}:                     false,
		{Host: "there", PID: child.Process.Pid}:               false,
	} {
		if self.seesEnded(other) != want {
			t.Errorf("seesEnded(%#v) = %v", other, !want)
		}
	}
}
