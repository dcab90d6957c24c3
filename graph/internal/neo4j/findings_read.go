package neo4j

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// mentionsOf matches each edge x from a message m to the entity with an id, through the index that has them
// by position. It ends in a WHERE clause.
func mentionsOf(id string) string {
	return ` MATCH (m)-[x:MENTIONS {collection: $collection, entity: ` + id + `}]->()
		USING INDEX SEEK x:MENTIONS(collection, entity, position) WHERE x.position IS NOT NULL `
}

// newestMention orders by the whole key of that index, which spares a sort.
const newestMention = ` ORDER BY x.collection DESC, x.entity DESC, x.position DESC `

// findingsParams returns the parameters that all reads of findings share.
func findingsParams(within store.Filter, limit int) fields {
	return fields{"within": facetParams(within), "limit": cmp.Or(limit, math.MaxInt32)}
}

// isWithin is true if a message has the facets in [findingsParams]. Without any it reads nothing of the message.
func isWithin(message string) string {
	return ` all(facet IN $within.with WHERE facet IN ` + message + `.facets)
		AND none(facet IN $within.without WHERE facet IN ` + message + `.facets) `
}

func (c *collection) Entities(ctx context.Context, q store.EntityQuery) ([]store.EntityPresence, error) {
	rows, err := c.consistentQuery(ctx, selectEntities(q), merged(findingsParams(q.Within, q.Limit), fields{
		"ids": distinct(q.IDs), "kinds": q.Kinds(), "least": max(q.MinMessages, 1), "pattern": containsPattern(q.Contains),
		"pastRank": pastRank(q.MinMessages),
	}))
	if err != nil {
		return nil, fmt.Errorf("read entities: %w", err)
	}
	found := each(rows, func(r row) store.EntityPresence {
		return store.EntityPresence{Entity: readEntity(r), Messages: r.number(3), Threads: r.number(4), Latest: r.time(5)}
	})
	slices.SortFunc(found, func(a, b store.EntityPresence) int {
		return cmp.Or(b.Threads-a.Threads, b.Messages-a.Messages, model.CompareIDs(a.ID, b.ID))
	})
	return firstOf(found, q.Limit), nil
}

const entityColumns = `e.id, e.kind, e.name`

func readEntity(r row) model.Entity {
	return model.Entity{ID: r.id(0), Kind: r.text(1), Name: r.text(2)}
}

// firstOf returns all items for a limit of 0.
func firstOf[T any](items []T, limit int) []T {
	return items[:min(len(items), cmp.Or(limit, len(items)))]
}

// pastRank follows the [entityRank] of all entities with at least so many messages.
func pastRank(messages int) string {
	return fmt.Sprint(rankBase-1) + fmt.Sprint(rankBase-min(max(messages, 1), rankBase/2)) + pastAll
}

// containsPattern returns a regular expression for the names that contain part, or nil if all do.
// Unlike toLower, Java's (?i) folds only ASCII.
func containsPattern(part string) any {
	if part == "" {
		return nil
	}
	return `(?is).*\Q` + strings.ReplaceAll(part, `\E`, `\E\\E\Q`) + `\E.*`
}

// selectEntities returns a statement whose rows include the answer, in any order.
func selectEntities(q store.EntityQuery) string {
	const wanted = ` e.kind IN $kinds AND ($pattern IS NULL OR e.name =~ $pattern) `
	byID := `UNWIND $ids AS id` + seek("e", "SkeinEntity", "id") + `WHERE` + wanted

	if q.Within.IsZero() {
		match := byID + `AND e.message_count >= $least`
		if len(q.IDs) == 0 {
			match = `UNWIND $kinds AS kind CALL (kind) {
				MATCH (e:SkeinEntity {collection: $collection, kind: kind}) USING INDEX SEEK e:SkeinEntity(collection, kind, rank)
				WHERE e.rank < $pastRank AND e.message_count >= $least AND ($pattern IS NULL OR e.name =~ $pattern)
				RETURN e ORDER BY e.collection ASC, e.kind ASC, e.rank ASC LIMIT $limit }`
		}
		return match + `
			WITH e, e.id AS entity
			CALL (entity) {` + mentionsOf("entity") + `RETURN m` + newestMention + `LIMIT 1 }` +
			bundled(entityColumns+`, e.message_count, e.thread_count, m.date`)
	}

	// The counters include messages outside the view, so its own are counted, from the side that selects fewer.
	const mentions = ` MATCH (m:SkeinMessage)-[x:MENTIONS]->(e:SkeinEntity) WHERE `
	match := byID + `WITH e` + mentions + isWithin("m")
	if len(q.IDs) == 0 {
		match = scan("m", "SkeinMessage") + `AND` + isWithin("m") + `WITH m` + mentions + wanted
	}
	return match + `
		WITH e, count(*) AS messages, count(DISTINCT x.thread) AS threads, max(m.date) AS latest WHERE messages >= $least
		RETURN ` + entityColumns + `, messages, threads, latest ORDER BY threads DESC, messages DESC, e.id LIMIT $limit`
}

func (c *collection) Mentions(ctx context.Context, q store.MentionQuery) ([]store.Mentioned, error) {
	match := seek("e", "SkeinEntity", "$entity") + `
		CALL () {` + mentionsOf("$entity") + `AND` + isWithin("m") + `RETURN m, x` + newestMention + `LIMIT $limit }`
	if q.Entity == model.None {
		match = `UNWIND $messages AS id` + seek("m", "SkeinMessage", "id") + `WHERE` + isWithin("m") + `
			MATCH (m)-[x:MENTIONS]->(e:SkeinEntity) WITH m, x, e ORDER BY x.position DESC, e.id LIMIT $limit`
	}
	rows, err := c.consistentQuery(ctx, match+bundled(`m.id, x.thread, m.date, `+entityColumns),
		merged(findingsParams(q.Within, q.Limit), fields{"entity": q.Entity.String(), "messages": distinct(q.Messages)}))
	if err != nil {
		return nil, fmt.Errorf("read mentions: %w", err)
	}
	return each(rows, func(r row) store.Mentioned { return store.Mentioned{Entry: readEntry(r), Entity: readEntity(r[3:])} }), nil
}
