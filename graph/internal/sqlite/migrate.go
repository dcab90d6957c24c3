package sqlite

import (
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v4"
	codes "modernc.org/sqlite/lib"

	"github.com/skein/skein/internal/store"
)

// migrate runs the missing steps in one transaction, so that a crash leaves the
// earlier format whole. An up-to-date store is not locked.
func (b *backend) migrate(ctx context.Context, steps []string) error {
	found, err := format(ctx, b.readers)
	if err != nil || found == len(steps) {
		return err
	}
	if found == 0 {
		if err := b.enableWAL(ctx); err != nil {
			return err
		}
	}
	tx, err := b.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It does nothing after Commit.
	// Another process may have migrated while this one waited for the lock.
	found, err = format(ctx, tx)
	if err != nil {
		return err
	}
	err = store.Migrate(found, steps, func(step string, reaches int) error {
		mark := fmt.Sprintf("; PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, reaches)
		_, err := tx.ExecContext(ctx, step+mark)
		if err != nil || backfills[reaches] == nil {
			return err
		}
		return backfills[reaches](ctx, tx)
	})
	if err != nil {
		return err
	}
	return tx.Commit()
}

// enableWAL lets readers work beside the writer. When two processes ask at once,
// SQLite fails one of them without waiting.
func (b *backend) enableWAL(ctx context.Context) error {
	retries := backoff.WithMaxRetries(backoff.NewConstantBackOff(20*time.Millisecond), 250)
	return backoff.Retry(func() error {
		_, err := b.writer.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		if code(err) == codes.SQLITE_BUSY {
			return err
		}
		return backoff.Permanent(err)
	}, backoff.WithContext(retries, ctx))
}

// format returns the store's format, which is 0 for an empty file.
func format(ctx context.Context, db querier) (int, error) {
	var application, version, tables int
	err := db.QueryRowContext(ctx, `
		SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&application, &version, &tables)
	switch {
	case err != nil:
		return 0, err
	case application == applicationID:
		return version, nil
	case tables > 0:
		return 0, errForeign
	}
	return 0, nil
}
