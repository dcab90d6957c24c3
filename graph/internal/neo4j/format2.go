package neo4j

import (
	"context"
	"fmt"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// backfills hold the work besides indexes, by the format whose step they finish.
// Each is run for every collection.
var backfills = map[int]func(*collection, context.Context) error{2: (*collection).fillFormat2, 3: (*collection).fillFormat3}

// backfillBatch bounds the messages or people in one transaction of a backfill.
const backfillBatch = 1000

// backfill finishes the step that reaches a format.
func (b *backend) backfill(ctx context.Context, reaches int) error {
	fill := backfills[reaches]
	if fill == nil {
		return nil
	}
	// Each collection notes its own format, so that an interrupted step resumes.
	rows, err := b.perStatement(neo4j.AccessModeRead)(ctx,
		`MATCH (k:SkeinCollection) WHERE coalesce(k.format, 1) < $format RETURN k.collection`, fields{"format": reaches})
	if err != nil {
		return err
	}
	for _, r := range rows {
		c := newCollection(b, r.text(0))
		if err := fill(c, ctx); err != nil {
			return fmt.Errorf("collection %s: %w", c.name, err)
		}
		setFormat := seek("k", "SkeinCollection", headID) + `SET k.format = $format`
		if _, err := c.writeLocked(ctx, setFormat, fields{"format": reaches}); err != nil {
			return fmt.Errorf("collection %s: %w", c.name, err)
		}
	}
	return nil
}

func (c *collection) fillFormat2(ctx context.Context) error {
	if err := c.rankNames(ctx); err != nil {
		return err
	}
	return c.renameThreads(ctx)
}

// renameThreads follows [model.SubjectOf]. Format 1 named a thread after its earliest message,
// even if that was a reply.
func (c *collection) renameThreads(ctx context.Context) error {
	_, err := c.writeLocked(ctx, scan("t", "SkeinThread")+`AND t.message_count > 1
		WITH t, COLLECT {
			MATCH (m:SkeinMessage)-[:IN_THREAD]->(t)
			WHERE m.kind = 'email' AND m.subject <> '' AND NOT EXISTS { (m)-[:REPLY_TO]->(:SkeinMessage|SkeinPlaceholder) }
			RETURN m.subject ORDER BY m.date IS NOT NULL, m.date, m.message_id LIMIT 1
		}[0] AS subject
		WHERE subject <> t.subject SET t.subject = subject`, fields{})
	return err
}

// rankNames names everyone from their messages. Format 1 kept the first name that it met.
func (c *collection) rankNames(ctx context.Context) error {
	for page, err := range store.Pages(ctx, c, store.Page{Limit: backfillBatch}) {
		if err != nil {
			return err
		}
		if err := c.rankMentions(ctx, page); err != nil {
			return err
		}
	}
	for last := ""; ; {
		rows, err := c.writeLocked(ctx, scan("n", "SkeinPerson")+`AND n.id > $last
			WITH n ORDER BY n.collection, n.id LIMIT $limit`+chooseName+` RETURN max(n.id)`,
			fields{"last": last, "limit": backfillBatch})
		if err != nil {
			return err
		}
		last = rows[0].text(0)
		if last == "" {
			return nil
		}
	}
}

// rankMentions puts on each edge between the messages and their people the name that it offers.
func (c *collection) rankMentions(ctx context.Context, messages []*model.Message) error {
	ns := model.NamespaceOf(c.name)
	rows := each(messages, func(m *model.Message) fields {
		names := fields{}
		for _, p := range m.Participants(ns) {
			names[string(p.Role)+p.ID.String()] = orNull(p.RankedName())
		}
		return fields{"id": m.ID.String(), "names": names}
	})
	_, err := c.writeLocked(ctx, `UNWIND $rows AS row`+seek("m", "SkeinMessage", "row.id")+`
		MATCH (m)-[edge:SENT|TO|CC|BCC]-(p:SkeinPerson) SET edge.ranked_name = row.names[type(edge) + p.id]`,
		fields{"rows": rows})
	return err
}

// writeLocked runs one statement while no other writer is in the collection.
func (c *collection) writeLocked(ctx context.Context, cypher string, params fields) ([]row, error) {
	var rows []row
	err := c.locked(ctx, func(query querier, _ head) (err error) {
		rows, err = query(ctx, cypher, params)
		return err
	})
	return rows, err
}
