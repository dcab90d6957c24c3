// Package parallel spreads work over the cores, and lets background work such as a backfill
// yield to requests that someone is waiting for.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

type busyKey struct{}

// Background marks the work under ctx as background work. It yields whenever busy reports true.
func Background(ctx context.Context, busy func() bool) context.Context {
	return context.WithValue(ctx, busyKey{}, busy)
}

// Yielding reports whether the work under ctx should yield now.
func Yielding(ctx context.Context) bool {
	busy, ok := ctx.Value(busyKey{}).(func() bool)
	return ok && busy()
}

// Rest sleeps for as long as the last piece of work took, if the work under ctx should yield.
// Using fewer cores is not enough for writes, since a database server spends its own cores on them.
func Rest(ctx context.Context, worked time.Duration) {
	if !Yielding(ctx) {
		return
	}
	select {
	case <-ctx.Done():
	case <-time.After(worked):
	}
}

// Cores returns how many cores the work under ctx may use now.
func Cores(ctx context.Context) int {
	if Yielding(ctx) {
		return max(1, runtime.GOMAXPROCS(0)/2)
	}
	return runtime.GOMAXPROCS(0)
}

// Each calls do for each i from 0 to n-1, on as many goroutines as [Cores] allows, and waits for all calls.
func Each(ctx context.Context, n int, do func(i int)) {
	var (
		next    atomic.Int64
		workers sync.WaitGroup
	)
	for range min(n, Cores(ctx)) {
		workers.Go(func() {
			for {
				i := int(next.Add(1)) - 1
				if i >= n {
					return
				}
				do(i)
			}
		})
	}
	workers.Wait()
}
