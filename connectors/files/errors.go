package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"
)

// damaged adds the fix to the error of a read, such as a decompressor's.
func damaged(err error) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errCutShort
	case isSystemError(err) || errors.Is(err, errExpansion):
		return err
	}
	return fmt.Errorf("damaged (%w); copy or download it again", err)
}

var errCutShort = errors.New("cut short; copy or download it again")

// printable spells the bytes of a name that are not UTF-8 as \xNN, which keeps
// different names apart.
func printable(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	var b strings.Builder
	for name != "" {
		r, n := utf8.DecodeRuneInString(name)
		if r == utf8.RuneError && n == 1 {
			fmt.Fprintf(&b, `\x%02x`, name[0])
		} else {
			b.WriteRune(r)
		}
		name = name[n:]
	}
	return b.String()
}

// isSystemError reports whether err is the system's fault and not the content's.
func isSystemError(err error) bool {
	_, ok := errors.AsType[*fs.PathError](err)
	return ok
}

// cause returns err's text without the path, which the caller shows as the place.
func cause(err error) string {
	switch {
	case !isSystemError(err):
		return printable(err.Error())
	case errors.Is(err, errScratch):
		return printable(err.Error()) + "; set TMPDIR to a folder with room"
	case errors.Is(err, fs.ErrNotExist):
		return "no such file or folder; check the path"
	case errors.Is(err, fs.ErrPermission):
		return "permission denied; give this user read access"
	}
	pathErr, _ := errors.AsType[*fs.PathError](err)
	return pathErr.Op + ": " + pathErr.Err.Error() + "; check the path and its disk"
}
