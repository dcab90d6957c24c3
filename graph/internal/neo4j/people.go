package neo4j

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/skein/skein/internal/model"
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
		MATCH (m)-[edge:SENT|TO|CC|BCC]-(p:SkeinPerson) DELETE edge RETURN DISTINCT p.id`)
	if err != nil {
		return err
	}
	w.formerPeople = each(former, func(r row) string { return r.text(0) })

	people := map[model.ID]fields{}
	for _, write := range writes {
		for _, p := range write.Content.People {
			if people[p.ID] == nil {
				people[p.ID] = fields{"id": p.ID.String(), "address": orNull(p.Address.Address)}
			}
			if people[p.ID]["name"] == nil {
				people[p.ID]["name"] = orNull(p.Name)
			}
			from, to := message(write.ID), node{"SkeinPerson", p.ID}
			if p.Role == model.Sent {
				from, to = to, from
			}
			w.link(from, string(p.Role), to)
		}
	}
	return put(ctx, w, "SkeinPerson", slices.Collect(maps.Values(people)), `
		MERGE (n:SkeinPerson {collection: $collection, id: row.id})
		ON CREATE SET n.address = row.address, n.name = row.name
		ON MATCH SET n.address = coalesce(n.address, row.address), n.name = coalesce(n.name, row.name)`)
}

// dropUnmentioned leaves a linked person, but not the name, which came from a message.
func (w *writer) dropUnmentioned(ctx context.Context) error {
	slices.Sort(w.formerPeople)
	_, err := unwind(ctx, w, slices.Compact(w.formerPeople), seek("n", "SkeinPerson", "row")+`WHERE `+unmentioned+`
		REMOVE n.name WITH n WHERE `+unlinked+` DETACH DELETE n`)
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
		merged(filterParams(q.Filter, windowOf(q.Filter)), fields{"ids": idParams(q.IDs), "named": q.Filter.IsZero(), "limit": cmp.Or(q.Limit, math.MaxInt32)}))
	if err != nil {
		return nil, fmt.Errorf("read people: %w", err)
	}
	return each(rows, func(r row) store.Presence {
		person := model.Person{ID: r.id(0), Address: model.Address{Address: r.text(1), Name: r.text(2)}}
		return store.Presence{Person: person, Messages: r.number(3), Sent: r.number(4)}
	}), nil
}
