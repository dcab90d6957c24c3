package service

import (
	"slices"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
)

// Users says whose own memories and conversations a read has, beside all that is shared.
// The zero value means nobody's, or for a bound key its user's.
type Users struct {
	User string
	All  bool
}

// A userScope is a [Users] that the session's key allows.
type userScope struct {
	all bool
	// user is in its stored form, or empty.
	user string
	// linked has all handles of the user's person, by collection. Without an entry, only user itself counts.
	linked map[string][]string
}

// in returns the users whose own items are read in a collection, unless all users' are.
func (u userScope) in(collection string) []string {
	if handles := u.linked[collection]; handles != nil {
		return handles
	}
	if u.user == "" {
		return nil
	}
	return []string{u.user}
}

// admits reports whether an item of a collection is in the scope. A shared item has the user "".
func (u userScope) admits(collection, user string) bool {
	return user == "" || u.all || slices.Contains(u.in(collection), user)
}

// label differs from one scope to another, and is empty for that of shared items alone.
func (u userScope) label() string {
	switch {
	case u.all:
		return "\x00all users"
	case u.user != "":
		return "\x00user " + u.user
	}
	return ""
}

// ErrEmptyUser refuses a write whose user is given but empty, so that an unset variable does not make private data shared.
var ErrEmptyUser = usererr.New(usererr.Invalid,
	"the user is empty; give an address or an id, or leave it out to share with everyone")

var (
	errBoundToUser = usererr.New(usererr.Forbidden,
		"the key is bound to a user, and writes only that user's memories and conversations; use a key without a user")
	errOtherUser = usererr.New(usererr.Forbidden,
		"the key is bound to a user, and reaches no other; leave the user out, or use a key without one")
	errNarrowedUser = usererr.New(usererr.Forbidden,
		"a narrowed key can name only the address that it is narrowed to as its user; leave the user out, or bind the key to one")
)

// For returns a copy of the session whose every read has what belongs to some users, and to no others.
func (s *Session) For(asked Users) (*Session, error) {
	if asked.All && asked.User != "" {
		return nil, usererr.New(usererr.Invalid, "both a user and all users are asked for; choose one")
	}
	user, err := s.userNamed(asked.User)
	switch {
	case err != nil:
		return nil, err
	case asked.All && s.key.User != "":
		return nil, errOtherUser
	case asked.All && s.key.Only != "":
		return nil, errNarrowedUser
	}
	return s.with(userScope{all: asked.All, user: user}), nil
}

func (s *Session) with(users userScope) *Session {
	session := *s
	session.users = users
	return &session
}

// userNamed returns the stored form of a user, if the key may name them. For "" it returns the key's own, if any.
func (s *Session) userNamed(name string) (string, error) {
	if name == "" {
		return s.key.User, nil
	}
	if err := memory.CheckUser(name); err != nil {
		return "", err
	}
	user := memory.FoldUser(name)
	switch {
	case s.key.User != "" && user != s.key.User:
		return "", errOtherUser
	case s.key.User == "" && s.key.Only != "" && user != s.key.Only:
		return "", errNarrowedUser
	}
	return user, nil
}

// widest returns the session with all the users that its key could ask for. It is for
// the calls that take no user, such as the look-up of a memory by its id.
func (s *Session) widest() *Session {
	switch {
	case s.key.User != "":
		return s.with(userScope{user: s.key.User})
	case s.key.Only != "":
		return s.with(userScope{user: s.key.Only})
	}
	return s.with(userScope{all: true})
}
