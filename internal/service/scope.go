package service

import (
	"slices"
	"strconv"
	"strings"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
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
		return nil, usererr.Errorf(usererr.Forbidden, "this needs a key with the role %s", least)
	case asked == "":
		return names, nil
	case !slices.Contains(names, asked):
		return nil, usererr.Errorf(usererr.NotFound, "the key has no such collection; leave the name out, or use one of its own: %s", quoteAll(names))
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
		return nil, usererr.Errorf(usererr.Invalid, "the key has the role %s in several collections; name one of %s", least, quoteAll(names))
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
func (s *Session) searcher(v store.View) *search.Searcher {
	return s.service.searchers.get([2]string{v.Name(), s.key.Only}, func() *search.Searcher {
		searcher := search.NewSearcher(v, s.service.Embedder)
		searcher.ModelWillTakeOver = s.service.ModelWillTakeOver
		return searcher
	})
}
