// Package pace lets background work make room for work that someone is waiting for.
package pace

import (
	"context"
	"runtime"
)

type busyKey struct{}

// Background marks the work under ctx as able to wait whenever busy reports true.
func Background(ctx context.Context, busy func() bool) context.Context {
	return context.WithValue(ctx, busyKey{}, busy)
}

// Cores returns how many cores the work under ctx may use now.
func Cores(ctx context.Context) int {
	if busy, ok := ctx.Value(busyKey{}).(func() bool); ok && busy() {
		return max(1, runtime.GOMAXPROCS(0)/2)
	}
	return runtime.GOMAXPROCS(0)
}
