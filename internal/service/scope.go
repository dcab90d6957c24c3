package service

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// writeForUser is the role write, in a use case that keeps to a bound key's user. Every other use case
// that needs the role write refuses such a key, since it changes or tells of the whole collection.
const writeForUser keys.Role = "write for a user"

// May returns the error that a call would get if it needs a role in a collection.
func (s *Session) May(role keys.Role, collection string) error {
	_, err := s.granted(role, collection)
	return err
}

// granted returns the collections in which the key has at least a role: the one asked for, or
// all of them for "". It never looks a name up in the store, so a key cannot probe for other names.
func (s *Session) granted(role keys.Role, asked string) ([]string, error) {
	if role == writeForUser {
		role = keys.Write
	} else if role == keys.Write && s.key.User != "" {
		return nil, errBoundToUser
	}
	names := s.key.Collections(role)
	hasRole := slices.Contains(names, asked)
	hasLesserRole := !hasRole && slices.Contains(s.key.Collections(keys.Read), asked)
	switch {
	case s.key.Provision != nil:
		return nil, usererr.New(usererr.Forbidden,
			"a provisioning key only manages collections and their keys; make a key for the collection with POST /v1/keys, and use that")
	case len(names) == 0 || hasLesserRole:
		return nil, usererr.Errorf(usererr.Forbidden, "this needs a key with the role %s", role)
	case asked == "":
		return names, nil
	case !hasRole:
		return nil, usererr.Errorf(usererr.NotFound,
			"the key has no such collection; leave the name out, or use one of its own: %s", quoteAll(names))
	}
	return []string{asked}, nil
}

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	return strings.Join(quoted, ", ")
}

// collections opens those that [Session.granted] names.
func (s *Session) collections(role keys.Role, asked string) ([]store.Collection, error) {
	names, err := s.granted(role, asked)
	if err != nil {
		return nil, err
	}
	collections := make([]store.Collection, len(names))
	for i, name := range names {
		collections[i], err = s.handle().Collection(name)
		if err != nil {
			return nil, err
		}
	}
	return collections, nil
}

// oneCollection is for a call that works on one collection. A key with several has to name it.
// The collection hides nothing from the key, so read messages through [Session.viewOf].
func (s *Session) oneCollection(role keys.Role, asked string) (store.Collection, error) {
	names, err := s.granted(role, asked)
	if err != nil {
		return nil, err
	}
	if len(names) > 1 {
		return nil, usererr.Errorf(usererr.Invalid,
			"the key has the role %s in several collections; name one of %s", role, quoteAll(names))
	}
	return s.handle().Collection(names[0])
}

// views returns what the key may read of the collection asked for, or of all its collections for "".
func (s *Session) views(asked string) ([]store.View, error) {
	collections, err := s.collections(keys.Read, asked)
	if err != nil {
		return nil, err
	}
	views := make([]store.View, len(collections))
	for i, c := range collections {
		views[i] = s.viewOf(c)
	}
	return views, nil
}

// viewOf returns a collection without what the session may not see.
func (s *Session) viewOf(c store.Collection) store.View {
	users := s.users.in(c.Name())
	if s.key.Only != "" {
		narrowed := narrow(c, users, index.Party(s.key.Only))
		return withoutQuotedInstructions{withoutOthersBcc{view: narrowed, party: s.key.Only}}
	}
	var view store.View = c
	if !s.users.all {
		view = &withoutOtherUsers{whole: c, users: users}
	}
	if s.operator {
		return view
	}
	return withoutQuotedInstructions{view}
}

// agentIn returns the session's rights over the memories of a collection. A narrowed key has
// those of the address that it is narrowed to, so that no id leads it to another user's memory.
func (s *Session) agentIn(collection string) memory.Agent {
	return memory.Agent{
		Name:   s.key.Agent,
		Writer: s.actor.By,
		Trace:  s.actor.Trace,
		Trust:  s.key.TrustIn(collection),
		Admin:  s.operator || slices.Contains(s.key.Collections(keys.Admin), collection),
		Vault:  s.key.Vault,
		User:   cmp.Or(s.key.User, s.key.Only),
	}
}

// A memoryScope is one collection's memories, with the session's rights over them.
type memoryScope struct {
	*memory.Store
	collection store.Collection
	agent      memory.Agent
	users      userScope
	view       store.View
	// narrowed is the view if the key is narrowed, and otherwise nil.
	narrowed store.View
}

// recall answers a query for the session's users, and within the key's view.
func (m memoryScope) recall(ctx context.Context, q memory.Query) (*memory.Recalled, error) {
	q.Users = first(m.users.in(m.collection.Name()), memory.MaxUsers)
	q.AllUsers = m.users.all
	q.Within = m.narrowed
	agent := m.agent
	agent.User = "" // The query now says whose memories to read, and the key has allowed that.
	return m.Recall(ctx, agent, q)
}

func (s *Session) memoriesOf(c store.Collection) memoryScope {
	scope := memoryScope{
		Store:      memory.NewStore(c, s.service.Embedder),
		collection: c,
		agent:      s.agentIn(c.Name()),
		users:      s.users,
		view:       s.viewOf(c),
	}
	if s.key.Only != "" {
		scope.narrowed = scope.view
	}
	return scope
}
