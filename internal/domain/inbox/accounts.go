package inbox

import (
	"cmp"
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// An Account is an own address that a source has given, such as the login of a mailbox.
type Account struct {
	Address string `json:"address"`
	Source  string `json:"source"`
}

// Accounts returns the own addresses that a collection's sources have given, by address.
func Accounts(ctx context.Context, r store.Reader) ([]Account, error) {
	accounts, err := store.Scan[Account](ctx, r, model.AccountRecord, "")
	if err != nil {
		return nil, err
	}
	slices.SortFunc(accounts, func(a, b Account) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Source, b.Source))
	})
	return accounts, nil
}
