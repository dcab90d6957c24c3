package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/skein/skein/internal/followers/outgoing"
	"github.com/skein/skein/internal/store"
)

// checkOutgoing tries a webhook's settings, and says how its last attempt went.
// It posts nothing, since a receiver may act on any event.
func checkOutgoing(ctx context.Context, w outgoing.Settings, handle *store.Handle) outcome {
	address, addressErr := w.Address()
	if err := errors.Join(addressErr, w.CheckSecret()); err != nil {
		return outcome{err: err}
	}
	o := outcome{found: "it posts to " + address.Host + ", and has its secret"}
	if handle == nil {
		return o
	}
	row, err := outgoing.Row(ctx, handle.System(), w)
	switch {
	case err != nil:
		return outcome{err: err}
	case row.Error != "" && !row.Removed:
		return outcome{err: errors.New("at its last attempt, " + row.Error)}
	case !row.LastSuccess.IsZero():
		o.found += "; last delivery: " + row.LastSuccess.Format(time.RFC3339)
		return o
	}
	c, err := handle.Collection(w.Collection)
	if err != nil {
		return outcome{err: err}
	}
	isEmpty, err := store.IsEmpty(ctx, c)
	if err != nil {
		return outcome{err: err}
	}
	if isEmpty {
		o.warnings = []string{fmt.Sprintf("its collection %q is empty; check the name, unless mail is yet to come", w.Collection)}
	}
	return o
}
