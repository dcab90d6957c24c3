package sqlite

import (
	"errors"
	"fmt"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// code returns SQLite's primary result code for err, or 0.
func code(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

// explain adds the fix to the errors that a user can mend.
func explain(err error) error {
	var fix string
	switch code(err) {
	case codes.SQLITE_NOTADB:
		return errForeign
	case codes.SQLITE_FULL, codes.SQLITE_IOERR:
		fix = "free some space on the store's disk and run the command again; what was committed is kept"
	case codes.SQLITE_BUSY:
		fix = "another process has been writing to the store for a minute; try again when it is done"
	case codes.SQLITE_READONLY, codes.SQLITE_CANTOPEN, codes.SQLITE_PERM:
		fix = "make the file and its folder writable, or name another store"
	case codes.SQLITE_CORRUPT:
		fix = "restore the file from a backup, or import into a new one"
	default:
		return err
	}
	return fmt.Errorf("%w; %s", err, fix)
}
