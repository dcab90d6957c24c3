package people

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// An Identity is what tells one person's messages from all others.
type Identity struct {
	Handles []string
	// Names are the display names of those handles. Other people may have the same ones.
	Names []string
}

// Identify returns the identity of the person with a name, an id or an address. It accepts an
// address that no message in the graph has, since a held or a future message may have it.
func Identify(ctx context.Context, v store.View, name string) (*Identity, error) {
	if strings.HasPrefix(name, "@") { // It would match whoever happens to be the only person in that domain.
		return nil, usererr.New(usererr.Conflict, "a person is named by a whole address, not a domain")
	}
	list, err := LoadList(ctx, v)
	if err != nil {
		return nil, err
	}
	p, _, err := list.One(name)
	if errors.Is(err, ErrNotFound) && strings.IndexAny(name, "@:") > 0 {
		handle := model.FoldAddress(strings.Trim(name, " <>"))
		return &Identity{Handles: list.directory.Handles(handle)}, nil
	}
	if err != nil {
		return nil, err
	}
	handles, err := list.handlesOf(ctx, p)
	if err != nil {
		return nil, err
	}
	who := &Identity{Handles: handles}
	for _, h := range p.Handles {
		who.Names = append(who.Names, h.Name)
	}
	return who, nil
}

// Sent returns a filter that passes every message that the person has sent. It may pass a few
// others, so check each message with [Identity.Wrote].
func (who *Identity) Sent() store.Filter {
	var facets []string
	for _, handle := range who.Handles {
		facets = append(facets, index.HandleFacet("from", handle))
	}
	return store.Filter{Any: [][]string{facets}}
}

// Wrote reports whether the person is m's sender.
func (who *Identity) Wrote(m *model.Message) bool {
	return slices.Contains(who.Handles, m.Handle(m.From))
}
