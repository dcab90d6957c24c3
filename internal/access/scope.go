package access

import (
	"slices"
	"strconv"
	"strings"

	"github.com/skein/skein/internal/index"
	"github.com/skein/skein/internal/keys"
	"github.com/skein/skein/internal/recall"
	"github.com/skein/skein/internal/store"
)

// May returns the error that a call would get which needs a role in a collection.
func (s *Session) May(least keys.Role, collection string) error {
	_, err := s.granted(least, collection)
	return err
}

// granted returns the collections in which the key has a role: all, or the one asked
// for. A name is only ever compared with the key's own.
func (s *Session) granted(least keys.Role, asked string) ([]string, error) {
	names := s.key.Collections(least)
	switch {
	case len(names) == 0 || slices.Contains(s.key.Collections(keys.Read), asked) && !slices.Contains(names, asked):
		return nil, errorf(Forbidden, "this needs a key with the role %s", least)
	case asked == "":
		return names, nil
	case !slices.Contains(names, asked):
		return nil, errorf(NotFound, "the key has no such collection; leave the name out, or use one of its own: %s", quoteAll(names))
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

// one returns the collection for a call that takes only one.
func (s *Session) one(least keys.Role, asked string) (store.Collection, error) {
	names, err := s.granted(least, asked)
	if err != nil {
		return nil, err
	} else if len(names) > 1 {
		return nil, errorf(Invalid, "the key has the role %s in several collections; name one of %s", least, quoteAll(names))
	}
	return s.handle().Collection(names[0])
}

// views returns what the key may read: of all its collections, or of the one asked for.
func (s *Session) views(asked string) ([]store.View, error) {
	names, err := s.granted(keys.Read, asked)
	views := make([]store.View, len(names))
	for i, name := range names {
		c, err := s.handle().Collection(name)
		if err != nil {
			return nil, err
		}
		views[i] = s.viewOf(c)
	}
	return views, err
}

func (s *Session) viewOf(c store.Collection) store.View {
	var v store.View = c
	if s.key.Only != "" {
		v = withoutOthersBcc{store.Narrow(c, index.Party(s.key.Only)), s.key.Only}
	}
	return withoutQuotedInstructions{v}
}

// searcher returns the one searcher of a view's scope, whose statistics are that
// scope's alone.
func (s *Session) searcher(v store.View) *recall.Searcher {
	return s.service.searchers.get([2]string{v.Name(), s.key.Only}, func() *recall.Searcher { return recall.NewSearcher(v, s.service.Embedder) })
}
