package lease

import (
	"context"
	"errors"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// ErrLost is the error of a write behind [Lease.Fence] that came too late.
var ErrLost = errors.New("another process has taken the work over")

// Fence returns c with updates that fail once the lease has gone to another process. The check runs
// under c's write lock, so a former holder can never write after the next holder has.
func (l *Lease) Fence(c store.Collection) store.Collection { return fenced{c, l} }

type fenced struct {
	store.Collection
	lease *Lease
}

func (f fenced) Update(ctx context.Context, plan store.Plan) error {
	return f.Collection.Update(ctx, func(ctx context.Context, reader store.Reader) (*model.Changeset, error) {
		r, err := readRoster(ctx, f.lease.system)
		if err != nil {
			return nil, err
		}
		if state := r.Leases[f.lease.name]; state == nil || state.Grant != f.lease.grant {
			f.lease.end()
			return nil, ErrLost
		}
		return plan(ctx, reader)
	})
}
