package sink

import (
	"context"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/domain/inbox"
	"github.com/skein/skein/internal/store"
)

// planAccount keeps the batch's account as one of the collection's own addresses. It ignores what is
// not one address, such as the login "ada", and so a source can never claim a whole domain.
func (c *commit) planAccount(ctx context.Context, r store.Reader, changes *model.Changeset) error {
	address, err := gate.OwnAddress(clean(c.Account))
	isOneAddress := err == nil && !strings.HasPrefix(address, "@")
	if !isOneAddress {
		return nil
	}
	return inbox.PlanAccount(ctx, r, model.Account{Address: address, Source: c.source}, changes)
}
