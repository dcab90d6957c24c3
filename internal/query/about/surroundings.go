package about

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/entities"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/store"
)

const (
	// recentMentions is how many of the latest messages that mention an entity its surroundings are based on.
	recentMentions = 200
	// maxListed bounds each list.
	maxListed = 10
)

// Surroundings are what lies around a subject in its latest messages.
type Surroundings struct {
	Threads []Thread         `json:"threads" nullable:"false" doc:"The latest first."`
	People  []people.Contact `json:"people" nullable:"false" doc:"Those in the most recent threads first. For an organisation, its own people."`
	Related []Related        `json:"related" nullable:"false" doc:"The entities that the recent threads mention most."`
}

// A Thread is one with the subject, and its latest message that has the subject.
type Thread struct {
	people.Thread
	Evidence string `json:"evidence,omitempty" doc:"The words around the mention of an entity."`
}

// Related is an entity that shares recent threads with a subject.
type Related struct {
	model.Entity
	Threads int `json:"threads"`
}

// Surroundings gathers those of the subject.
func (s Subject) Surroundings(ctx context.Context) (*Surroundings, error) {
	if s.Person != nil {
		return s.aroundPerson(ctx)
	}
	return s.aroundEntity(ctx)
}

func (s Subject) aroundPerson(ctx context.Context) (*Surroundings, error) {
	overview, err := s.people.Overview(ctx, s.Person)
	if err != nil {
		return nil, err
	}
	around := &Surroundings{Threads: []Thread{}, People: overview.Contacts}
	var latest []model.ID
	for _, t := range overview.Threads {
		around.Threads = append(around.Threads, Thread{Thread: t})
		latest = append(latest, t.LatestID)
	}
	around.Related, err = s.related(ctx, latest)
	return around, err
}

func (s Subject) aroundEntity(ctx context.Context) (*Surroundings, error) {
	mentions, err := s.View.Mentions(ctx, store.MentionQuery{Entity: s.Entity.ID, Limit: recentMentions})
	if err != nil {
		return nil, err
	}
	var ids []model.ID
	for _, mention := range mentions {
		ids = append(ids, mention.Message)
	}
	messages, err := s.View.Messages(ctx, store.Selection{IDs: ids})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(messages, store.NewHorizon().Compare)
	slices.Reverse(messages)

	around := &Surroundings{People: s.involved(messages)}
	var latest []model.ID
	seen := map[model.ID]bool{}
	for _, m := range messages {
		if !seen[m.Thread] {
			seen[m.Thread] = true
			latest = append(latest, m.ID)
		}
	}
	around.Threads, err = s.withEvidence(ctx, first(latest))
	if err != nil {
		return nil, err
	}
	around.Related, err = s.related(ctx, ids)
	return around, err
}

// withEvidence returns the threads of some messages that mention the entity, in their order.
func (s Subject) withEvidence(ctx context.Context, ids []model.ID) ([]Thread, error) {
	messages, err := s.View.Messages(ctx, store.Selection{IDs: ids, Bodies: true, Attached: true})
	if err != nil {
		return nil, err
	}
	byID := model.ByID(messages)
	threads := []Thread{}
	for _, id := range ids {
		if m := byID[id]; m != nil {
			threads = append(threads, Thread{Thread: people.ThreadOf(m), Evidence: entities.Evidence(m, s.Entity.Entity)})
		}
	}
	return threads, nil
}

// involved returns the people of the entity's messages, which come latest first.
func (s Subject) involved(messages []*model.Message) []people.Contact {
	ns := model.NamespaceOf(s.View.Name())
	addresses := map[model.ID]model.Address{}
	threads := threadSets{}
	for _, m := range messages {
		for _, party := range s.partiesIn(ns, m) {
			threads.add(party.ID, m.Thread)
			if addresses[party.ID].Name == "" {
				addresses[party.ID] = party.Address
			}
		}
	}
	contacts := []people.Contact{}
	for _, id := range threads.largest() {
		contacts = append(contacts, people.Contact{ID: id, Address: addresses[id], Threads: len(threads[id])})
	}
	return contacts
}

// partiesIn returns an organisation's members among a message's people, and for another entity all of them.
func (s Subject) partiesIn(ns model.Namespace, m *model.Message) []Party {
	parties := Parties(ns, m)
	if s.Entity.Kind != model.Organization {
		return parties
	}
	var members []model.ID
	for _, mention := range entities.Find(ns, m) {
		if mention.ID == s.Entity.ID {
			members = mention.Members
		}
	}
	return slices.DeleteFunc(parties, func(p Party) bool { return !slices.Contains(members, p.ID) })
}

// related returns the other entities in some messages.
func (s Subject) related(ctx context.Context, messages []model.ID) ([]Related, error) {
	related := []Related{}
	if len(messages) == 0 {
		return related, nil
	}
	mentions, err := s.View.Mentions(ctx, store.MentionQuery{Messages: messages})
	if err != nil {
		return nil, err
	}
	byID := map[model.ID]model.Entity{}
	threads := threadSets{}
	for _, mention := range mentions {
		if s.Entity == nil || mention.Entity.ID != s.Entity.ID {
			byID[mention.Entity.ID] = mention.Entity
			threads.add(mention.Entity.ID, mention.Thread)
		}
	}
	for _, id := range threads.largest() {
		related = append(related, Related{Entity: byID[id], Threads: len(threads[id])})
	}
	return related, nil
}

// threadSets has the threads of each person or entity.
type threadSets map[model.ID]map[model.ID]bool

func (sets threadSets) add(id, thread model.ID) {
	if sets[id] == nil {
		sets[id] = map[model.ID]bool{}
	}
	sets[id][thread] = true
}

// largest returns the ids with the most threads.
func (sets threadSets) largest() []model.ID {
	return first(slices.SortedFunc(maps.Keys(sets), func(a, b model.ID) int {
		return cmp.Or(cmp.Compare(len(sets[b]), len(sets[a])), model.CompareIDs(a, b))
	}))
}

func first[T any](list []T) []T { return list[:min(len(list), maxListed)] }
