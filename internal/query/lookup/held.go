package lookup

import (
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/heldstore"
	"github.com/skein/skein/internal/store"
)

// HeldParents returns the held messages that messages of t answer.
func HeldParents(ctx context.Context, c store.View, t *Thread) ([]*model.Message, error) {
	ns := model.NamespaceOf(c.Name())
	var parents []model.ID
	for _, m := range t.Messages {
		if m.MissingParent != "" {
			parents = append(parents, ns.Message(m.Kind, m.MissingParent))
		}
	}
	if len(parents) == 0 {
		return nil, nil
	}
	return heldstore.InFamilies(ctx, c, model.Distinct(parents))
}

// Held returns the held messages that a name stands for, by any name that [ThreadOf] takes.
func Held(ctx context.Context, c store.View, name string) ([]*model.Message, error) {
	name = strings.TrimSpace(name)
	found, err := heldstore.InFamilies(ctx, c, candidateIDs(c, name, true))
	if err != nil || len(found) > 0 {
		return found, err
	}
	// A twin's id and a provider's id are no key of a record.
	for m, err := range heldstore.All(ctx, c) {
		if err != nil {
			return nil, err
		}
		provided := slices.ContainsFunc(m.Sightings, func(s model.Sighting) bool { return s.ProviderID == name })
		if name != "" && (provided || m.ID.String() == strings.ToLower(name)) {
			found = append(found, m)
		}
	}
	return found, nil
}
