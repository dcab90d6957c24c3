package daemon

import (
	"context"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/lease"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestAJobOutlastsTheLeaseThatItKeepsFromRenewal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := graphtest.Open(t, filepath.Join(t.TempDir(), "skein.db")).NewCollection(t)
		runs := 0
		err := join(t, c.Store).Once(t.Context(), "job", func(*lease.Lease) error {
			runs++
			return c.Update(t.Context(), func(context.Context, store.Reader) (*model.Changeset, error) {
				<-time.After(10 * lease.DefaultLength)
				return nil, nil
			})
		})
		if err != nil || runs != 1 {
			t.Errorf("%d runs, and the error %v", runs, err)
		}
	})
}
