package daemon

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestNewMailDoesNotWaitForTheThreadModel(t *testing.T) {
	withMailbox(t, func(m mailbox) {
		var tries atomic.Int64
		var isDownloaded atomic.Bool
		open := func(ctx context.Context) (embedder.Embedder, error) {
			if !isDownloaded.Load() {
				if !embedder.IsRequired(ctx) {
					return nil, embedder.ErrNotDownloaded
				}
				<-time.After(time.Minute)
				if tries.Add(1) == 1 {
					return nil, errors.New("the hub is down")
				}
				isDownloaded.Store(true)
			}
			return named("strong"), nil
		}
		member := join(m.T, m.c.Store)
		defer member.Leave()
		small := func(context.Context) (embedder.Embedder, error) { return named("old"), nil }
		w := newVectorWorker((*store.Handle)(m.c.Store), member, small, quiet)
		w.threadModel = newBackgroundModel(open)
		ctx, cancel := context.WithCancel(m.Context())
		defer synctest.Wait()
		defer cancel()
		go w.run(ctx)
		go w.threadModel.download(ctx, quiet)
		synctest.Wait()

		m.c.Add(graphtest.Mail("new", "New mail"))
		m.wantAfter(2*pollInterval, "old")
		m.wantAfter(3*time.Minute, "old")
		vectors, err := store.Scan[model.ThreadVector](ctx, m.c, model.ThreadVectorRecord, "")
		if err != nil || len(vectors) != 1 { // Only the new mail has prose.
			m.Errorf("%d threads have vectors after a failed and a good download: %v", len(vectors), err)
		}
	})
}
