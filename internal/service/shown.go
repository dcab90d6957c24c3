package service

import (
	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// shown notes the messages and memories that a request returns, by collection.
type shown map[string][]string

func (s shown) add(collection string, ids ...model.ID) {
	s[collection] = append(s[collection], uuid.UUIDs(ids).Strings()...)
}

func shownMemories(ids shown, memories []memory.Memory) shown {
	for _, m := range memories {
		ids.add(m.Collection, m.ID)
	}
	return ids
}

// record logs a read of the views. An answer is withheld if that fails.
func (s *Session) record(action string, views []store.View, ids shown) error {
	for _, v := range views {
		if err := s.service.Reads.Add(v.Name(), audit.Entry{Actor: s.actor, Action: action, IDs: ids[v.Name()]}); err != nil {
			return err
		}
	}
	return nil
}

// recordIn is record for a read of one view.
func (s *Session) recordIn(action string, v store.View, ids ...model.ID) error {
	return s.record(action, []store.View{v}, shown{v.Name(): uuid.UUIDs(ids).Strings()})
}
