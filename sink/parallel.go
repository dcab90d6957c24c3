package sink

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/skein/skein/internal/pace"
)

// inParallel calls do for each of 0 to n-1, on the cores that ctx allows.
func inParallel(ctx context.Context, n int, do func(i int)) {
	var (
		next    atomic.Int64
		workers sync.WaitGroup
	)
	for range min(n, pace.Cores(ctx)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	workers.Wait()
}
