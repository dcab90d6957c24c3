package service

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/store"
)

// A shelf is one collection's memories, as the session's key may use them.
type shelf struct {
	*memory.Store
	collection store.Collection
	agent      memory.Agent
	view       store.View
	// within is the view of a narrowed key, and otherwise nil.
	within store.View
}

func (s *Session) agentIn(collection string) memory.Agent {
	return memory.Agent{
		Name: s.key.Agent, Writer: s.actor.By, Trace: s.actor.Trace, Trust: s.key.TrustIn(collection),
		Admin: slices.Contains(s.key.Collections(keys.Admin), collection), Vault: s.key.Vault,
	}
}

// shelves returns those of the collections in which the key has a role: all, or the one asked for.
func (s *Session) shelves(least keys.Role, asked string) (all []shelf, _ error) {
	names, err := s.granted(least, asked)
	for _, name := range names {
		c, err := s.handle().Collection(name)
		if err != nil {
			return nil, err
		}
		all = append(all, s.shelfOf(c))
	}
	return all, err
}

func (s *Session) shelfOf(c store.Collection) shelf {
	sh := shelf{Store: memory.NewStore(s.handle(), c, s.service.Embedder), collection: c, agent: s.agentIn(c.Name()), view: s.viewOf(c)}
	if s.key.Only != "" {
		sh.within = sh.view
	}
	return sh
}

// oneShelf returns the shelf for a call that takes only one.
func (s *Session) oneShelf(least keys.Role, asked string) (shelf, error) {
	c, err := s.one(least, asked)
	if err != nil {
		return shelf{}, err
	}
	return s.shelfOf(c), nil
}

// findMemory returns a memory with the first of the key's shelves that has it.
func (s *Session) findMemory(ctx context.Context, least keys.Role, collection, id string) (shelf, memory.Memory, error) {
	shelves, err := s.shelves(least, collection)
	for _, sh := range shelves {
		var m memory.Memory
		m, err = sh.Get(ctx, sh.agent, id, sh.within)
		if !usererr.Is(err, usererr.NotFound) {
			return sh, m, err
		}
	}
	return shelf{}, memory.Memory{}, forCaller(err)
}

func (s *Session) recordMemory(sh shelf, ids ...model.ID) error {
	return s.recordIn("get memory", sh.view, model.Distinct(ids)...)
}

// withMemory calls do with the shelf that has a memory, and logs the memory as shown, with the ids that do returns.
func withMemory[T any](ctx context.Context, s *Session, least keys.Role, collection, id string, do func(shelf) (T, []model.ID, error)) (none T, _ error) {
	sh, m, err := s.findMemory(ctx, least, collection, id)
	if err != nil {
		return none, err
	}
	out, others, err := do(sh)
	if err != nil {
		return none, forCaller(err)
	}
	return out, s.recordMemory(sh, append(others, m.ID)...)
}
