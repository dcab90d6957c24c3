package sink

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// inParallel calls do for each of 0 to n-1, on all cores.
func inParallel(n int, do func(i int)) {
	var (
		next    atomic.Int64
		workers sync.WaitGroup
	)
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	workers.Wait()
}
