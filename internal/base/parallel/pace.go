// Package parallel lets background work make room for work that someone is waiting for.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

type busyKey struct{}

// Background marks the work under ctx as able to wait whenever busy reports true.
func Background(ctx context.Context, busy func() bool) context.Context {
	return context.WithValue(ctx, busyKey{}, busy)
}

// Yielding reports whether the work under ctx is to make room now.
func Yielding(ctx context.Context) bool {
	busy, ok := ctx.Value(busyKey{}).(func() bool)
	return ok && busy()
}

// Rest waits as long as some work has taken, if that is to make room. A database server
// spends more than one core on a write, whatever its client does.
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

// Each calls do for each of 0 to n-1, on the cores that ctx allows.
func Each(ctx context.Context, n int, do func(i int)) {
	var (
		next    atomic.Int64
		workers sync.WaitGroup
	)
	for range min(n, Cores(ctx)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	workers.Wait()
}
