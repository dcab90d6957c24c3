package inbox

import (
	"cmp"
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// Accounts returns the own addresses that a collection's sources have given, by address.
func Accounts(ctx context.Context, r store.Reader) ([]model.Account, error) {
	accounts, err := store.Scan[model.Account](ctx, r, model.AccountRecord, "")
	if err != nil {
		return nil, err
	}
	slices.SortFunc(accounts, func(a, b model.Account) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Source, b.Source))
	})
	return accounts, nil
}

// PlanAccount adds an account to changes, unless the collection has it.
func PlanAccount(ctx context.Context, r store.Reader, account model.Account, changes *model.Changeset) error {
	key := model.Digest(account.Source, account.Address)
	stored, err := store.Get[model.Account](ctx, r, model.AccountRecord, key)
	if err != nil {
		return err
	}
	if stored != account {
		changes.Records = append(changes.Records, model.JSONRecord(model.AccountRecord, key, account))
	}
	return nil
}
