package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/query/about"
	"github.com/skein/skein/internal/query/match"
)

// factsAbout returns up to limit of the current memories about a subject, the latest first, and never nil.
func (s *Session) factsAbout(ctx context.Context, subject about.Subject, limit int) ([]memory.Memory, error) {
	collection := subject.View.Name()
	reads := s
	if p := subject.Person; p != nil {
		var err error
		reads, _, err = s.ForAnswering(ctx, collection, Exchange{Correspondent: p.Handles[0].Address})
		if err != nil {
			return nil, err
		}
	}
	facts := []memory.Memory{}
	for _, q := range queriesAbout(subject) {
		q.Limit = limit
		_, found, err := reads.recall(ctx, collection, q)
		if err != nil {
			return nil, err
		}
		for _, m := range found.Memories {
			if !q.OwnOnly || subject.Includes(about.Party{ID: model.NamespaceOf(collection).Person(m.User)}) {
				facts = append(facts, m)
			}
		}
	}
	for i := range facts {
		facts[i].Score = 0 // Those of different recalls do not compare.
	}
	slices.SortFunc(facts, func(a, b memory.Memory) int {
		return cmp.Or(b.Observed.Compare(a.Observed), model.CompareIDs(a.ID, b.ID))
	})
	return first(slices.CompactFunc(facts, func(a, b memory.Memory) bool { return a.ID == b.ID }), limit), nil
}

// queriesAbout returns those for the memories that name a subject, and for a person's own.
func queriesAbout(subject about.Subject) []memory.Query {
	queries := []memory.Query{{OwnOnly: true}}
	if subject.Entity != nil {
		queries = []memory.Query{{Entity: subject.Entity.ID}}
	}
	for _, name := range subject.Names() {
		phrase, err := match.Memories(memory.Query{Text: `"` + strings.ReplaceAll(name, `"`, " ") + `"`, Keyword: true})
		if err == nil && phrase.Matches != nil { // Otherwise the name has no word to look for.
			queries = append(queries, phrase)
		}
	}
	return queries
}
