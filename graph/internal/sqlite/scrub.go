package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v4"
	codes "modernc.org/sqlite/lib"
)

const (
	// scrubPatience is how long Scrub waits for others to let go of the write-ahead log.
	scrubPatience = time.Minute
	// checkpointWait is how long one attempt at a checkpoint may keep writers out.
	checkpointWait = time.Second
)

var errLogInUse = errors.New("another reader or writer holds its write-ahead log, which may still have deleted data; " +
	"close that program and try again")

func (b *backend) Scrub(ctx context.Context) error { return b.scrub(ctx, scrubPatience) }

// scrub has a connection of its own, since it changes the settings.
func (b *backend) scrub(ctx context.Context, patience time.Duration) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("scrub %s: %w", b.path, err)
		}
	}()
	if err := b.CheckScrubRoom(ctx); err != nil {
		return err
	}
	db, err := connect(b.path, "PRAGMA synchronous = FULL")
	if err != nil {
		return err
	}
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return explain(err)
	}
	defer conn.Close()
	if err := b.rewrite(ctx, conn); err != nil {
		return err
	}
	return truncateLog(ctx, conn, patience)
}

// rewrite builds the full-text index and then the whole file anew. Until its segments
// are merged, the index only notes deletions. And secure_delete cannot stand in for
// VACUUM: a row that moves between pages may leave a copy which no deletion zeroes.
func (b *backend) rewrite(ctx context.Context, conn *sql.Conn) error {
	// This process's writers then queue, instead of timing out on the file's lock.
	writer, err := b.writer.Conn(ctx)
	if err != nil {
		return explain(err)
	}
	defer writer.Close()
	// VACUUM's copy of the store need not fit in memory.
	_, err = conn.ExecContext(ctx, `PRAGMA temp_store = FILE;
		INSERT INTO words (words) VALUES ('optimize'); INSERT INTO facet (facet) VALUES ('optimize'); VACUUM`)
	if c := code(err); c == codes.SQLITE_FULL || c == codes.SQLITE_IOERR {
		return fmt.Errorf("%w; make room for a copy of the store, both beside it and in SQLITE_TMPDIR or the temporary folder",
			err)
	}
	return explain(err)
}

// truncateLog copies the log into the file, over the old pages, and empties it.
func truncateLog(ctx context.Context, conn *sql.Conn, patience time.Duration) error {
	wait := min(patience, checkpointWait)
	if _, err := conn.ExecContext(ctx, fmt.Sprint("PRAGMA busy_timeout = ", wait.Milliseconds())); err != nil {
		return explain(err)
	}
	pauses := backoff.NewExponentialBackOff(backoff.WithInitialInterval(checkpointWait/10),
		backoff.WithMaxInterval(checkpointWait), backoff.WithMaxElapsedTime(patience))
	return backoff.Retry(func() error {
		var busy bool
		err := conn.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, new(int), new(int))
		if busy {
			return errLogInUse
		}
		return backoff.Permanent(explain(err))
	}, backoff.WithContext(pauses, ctx))
}
