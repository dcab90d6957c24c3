package service

import (
	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// Shown holds the ids of the messages and memories that an answer shows, by collection.
type Shown map[string][]model.ID

// Add notes some ids of a collection.
func (s Shown) Add(collection string, ids ...model.ID) { s[collection] = append(s[collection], ids...) }

func (s Shown) addMemories(memories []memory.Memory) {
	for _, m := range memories {
		s.Add(m.Collection, m.ID)
	}
}

// shownIn starts an empty list for each view, so that a read which finds nothing is logged too.
func shownIn(views ...store.View) Shown {
	shown := Shown{}
	for _, v := range views {
		shown.Add(v.Name())
	}
	return shown
}

// logRead adds an entry to the audit log of each collection in shown. If that fails, the
// caller of the use case gets the error and must not pass the answer on.
func (s *Session) logRead(action string, shown Shown) error {
	if s.operator {
		return nil
	}
	for collection, ids := range shown {
		if s.composed != nil {
			s.composed.Add(collection)
			continue
		}
		entry := audit.Entry{Actor: s.actor, Action: action, IDs: uuid.UUIDs(ids).Strings()}
		if err := s.service.Reads.Add(collection, entry); err != nil {
			return err
		}
	}
	return nil
}

// logReadIn is [Session.logRead] for one view.
func (s *Session) logReadIn(action string, v store.View, ids ...model.ID) error {
	return s.logRead(action, Shown{v.Name(): ids})
}

// Compose lets build make one answer from several reads, and logs that answer as one read.
//
// The session that build gets has the same rights. Its reads are not cut into pages and are not
// logged one by one, since build passes on only a part of them. It returns the ids of that part.
func (s *Session) Compose(action string, build func(reads *Session) (Shown, error)) error {
	reads := *s
	reads.composed = Shown{}
	shown, err := build(&reads)
	if err != nil {
		return err
	}
	for collection, ids := range shown {
		reads.composed.Add(collection, ids...)
	}
	return s.logRead(action, reads.composed)
}
