package model

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skein/skein/internal/base/usererr"
)

const maxUserBytes = 500

// ParseUser returns a user as it is stored. A user is an address, a chat id or an application's own id.
func ParseUser(name string) (string, error) {
	user := FoldAddress(strings.TrimSpace(name))
	if user == "" || len(user) > maxUserBytes || !utf8.ValidString(name) || strings.ContainsFunc(user, unicode.IsControl) {
		return "", usererr.Errorf(usererr.Invalid,
			"the user is blank, too long or not plain text; give an address or an id of at most %d bytes", maxUserBytes)
	}
	return user, nil
}
