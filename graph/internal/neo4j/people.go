package neo4j

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// unmentioned is true if no message names person n, and unlinked if no link does.
const (
	unmentioned = `NOT EXISTS { (n)-[:SENT|TO|CC|BCC]-(:SkeinMessage) }`
	unlinked    = `NOT EXISTS { (n)-[:SAME_AS]-(:SkeinPerson) }`
)

func (w *writer) putPeople(ctx context.Context) error {
	writes, replaced := w.contents()
	former, err := unwind(ctx, w, replaced, seek("m", "SkeinMessage", "row")+`
		MATCH (m)-[edge:SENT|TO|CC|BCC]-(p:SkeinPerson) WITH p, edge, edge.ranked_name = p.ranked_name AS gaveName
		DELETE edge RETURN DISTINCT p.id, gaveName`)
	if err != nil {
		return err
	}
	for _, r := range former {
		w.formerPeople = append(w.formerPeople, r.text(0))
		if r.flag(1) {
			w.renamedPeople = append(w.renamedPeople, r.text(0))
		}
	}

	best := map[model.ID]model.Participant{}
	for _, write := range writes {
		for _, p := range write.Content.People {
			rankedName := p.RankedName()
			if rankedName >= best[p.ID].RankedName() {
				best[p.ID] = p
			}
			e := edge{from: message(write.ID), kind: string(p.Role), to: node{"SkeinPerson", p.ID}, rankedName: rankedName}
			if p.Role == model.Sent {
				e.from, e.to = e.to, e.from
			}
			w.edges = append(w.edges, e)
		}
	}
	var people []fields
	for id, p := range best {
		people = append(people,
			fields{"id": id.String(), "address": orNull(p.Address.Address), "name": p.Name, "rankedName": p.RankedName()})
	}
	return put(ctx, w, "SkeinPerson", people, `
		MERGE (n:SkeinPerson {collection: $collection, id: row.id})
		ON CREATE SET n.address = row.address
		FOREACH (better IN CASE WHEN row.rankedName > coalesce(n.ranked_name, '') THEN [row] ELSE [] END |
			SET n.name = better.name, n.ranked_name = better.rankedName)`)
}

// chooseName names person n afresh from their messages, as [model.NameIn] would.
const chooseName = `
	OPTIONAL MATCH (n)-[edge:SENT|TO|CC|BCC]-(:SkeinMessage) WITH n, max(edge.ranked_name) AS best
	SET n.ranked_name = best, n.name = substring(best, coalesce(size(split(best, ' ')[0]), 0) + 1)`

func (w *writer) rename(ctx context.Context) error {
	_, err := unwind(ctx, w, w.renamedPeople, seek("n", "SkeinPerson", "row")+chooseName)
	return err
}

// dropUnmentioned leaves a linked person.
func (w *writer) dropUnmentioned(ctx context.Context) error {
	slices.Sort(w.formerPeople)
	_, err := unwind(ctx, w, slices.Compact(w.formerPeople), seek("n", "SkeinPerson", "row")+`WHERE `+unmentioned+`
		AND `+unlinked+` DETACH DELETE n`)
	return err
}

func (c *collection) People(ctx context.Context, q store.PeopleQuery) ([]store.Presence, error) {
	const mentions = `MATCH (m:SkeinMessage)-[role:SENT|TO|CC|BCC]-(p:SkeinPerson) `
	// Mentions are reached from the side that selects fewer, and messages are read only for a filter.
	var match string
	switch {
	case len(q.IDs) > 0:
		match = `UNWIND $ids AS id WITH DISTINCT id` + seek("p", "SkeinPerson", "id") + mentions + `WHERE ` + passes
	case q.Filter.IsZero():
		match = scan("p", "SkeinPerson") + mentions
	default:
		match = scanBy("m", "SkeinMessage", "position") + `AND ` + passesInOrder + mentions
	}
	rows, err := c.query(ctx, match+`
		WITH p, count(DISTINCT m) AS messages, count(CASE type(role) WHEN 'SENT' THEN 1 END) AS sent
		ORDER BY messages DESC, p.id LIMIT $limit
		RETURN p.id, p.address, CASE WHEN $named THEN p.name END, messages, sent`,
		merged(filterParams(q.Filter, windowOf(q.Filter)),
			fields{"ids": idParams(q.IDs), "named": q.Filter.IsZero(), "limit": cmp.Or(q.Limit, math.MaxInt32)}))
	if err != nil {
		return nil, fmt.Errorf("read people: %w", err)
	}
	return each(rows, func(r row) store.Presence {
		person := model.Person{ID: r.id(0), Address: model.Address{Address: r.text(1), Name: r.text(2)}}
		return store.Presence{Person: person, Messages: r.number(3), Sent: r.number(4)}
	}), nil
}
