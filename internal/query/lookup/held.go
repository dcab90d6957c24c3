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

// Held returns the held messages with the given id, Message-ID, provider's id or thread id.
func Held(ctx context.Context, c store.View, name string) ([]*model.Message, error) {
	name = strings.TrimSpace(name)
	found, err := heldstore.InFamilies(ctx, c, candidateIDs(c, name, wantThread))
	if err != nil || len(found) > 0 {
		return found, err
	}
	// Held messages are stored by family, so finding one by a twin's id or a provider's id takes a scan.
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
