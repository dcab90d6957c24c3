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
	// Names are those that their handles bear. Others may bear them too.
	Names []string
}

// Identify returns the person with a name, an id or an address. An address will do even
// if no message of the graph has it, since held ones and later ones may.
func Identify(ctx context.Context, v store.View, name string) (*Identity, error) {
	census, err := LoadList(ctx, v)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(name, "@") { // It would fit anyone who is alone in that domain.
		return nil, usererr.New(usererr.Conflict, "a person is named by a whole address, not a domain")
	}
	p, _, err := census.One(name)
	if errors.Is(err, ErrNotFound) && strings.IndexAny(name, "@:") > 0 {
		return &Identity{Handles: census.directory.Handles(model.FoldAddress(strings.Trim(name, " <>")))}, nil
	} else if err != nil {
		return nil, err
	}
	who := &Identity{}
	for _, h := range p.Handles {
		who.Names = append(who.Names, h.Name)
	}
	who.Handles, err = census.handlesOf(ctx, p)
	return who, err
}

// Sent returns a filter that the person's messages pass, and few others.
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
