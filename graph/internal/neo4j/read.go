package neo4j

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A reader reads one collection, within a transaction or without.
type reader struct{ query querier }

func (r reader) head(ctx context.Context) (head, error) {
	rows, err := r.query(ctx, seek("k", "SkeinCollection", headID)+returnHead, nil)
	if err != nil || len(rows) == 0 {
		return head{}, err
	}
	return readHead(rows[0]), nil
}

func (r reader) State(ctx context.Context) (store.State, error) {
	h, err := r.head(ctx)
	return h.state(), err
}

// threadID is the id of the thread of message m.
const threadID = `head([(m)-[:IN_THREAD]->(thread:SkeinThread) | thread.id])`

const placementColumns = `m.id, ` + threadID + `,
	head([(m)-[reply:REPLY_TO]->(parent:SkeinMessage|SkeinPlaceholder) | [parent.id, parent:SkeinMessage, reply.inferred]])`

func readPlacement(r row) model.Placement {
	p := model.Placement{Thread: r.id(1)}
	if parent := r.list(2); parent != nil {
		p.Parent = parent.id(0)
		p.ParentStored = parent.flag(1)
		p.Inferred = parent.flag(2)
	}
	return p
}

const messageColumns = placementColumns + `, m.twin_of, m.kind, m.message_id, m.subject, m.date, m.details,
	CASE WHEN $bodies THEN [m.own_text, m.packed_text] END`

func (r reader) readMessages(ctx context.Context, rows []row, attached bool) ([]*model.Message, error) {
	messages := make([]*model.Message, len(rows))
	for i, r := range rows {
		m := &model.Message{
			ID: r.id(0), Placement: readPlacement(r),
			TwinOf: r.id(3), Kind: r.text(4), MessageID: r.text(5), Subject: r.text(6), Date: r.time(7),
		}
		body := r.list(9)
		err := json.Unmarshal([]byte(r.text(8)), &m.Details)
		if err == nil && body != nil {
			m.Body, err = store.UnpackText(body.text(0), body.bytes(1))
		}
		if err != nil {
			return nil, fmt.Errorf("read message %s: %w", m.ID, err)
		}
		messages[i] = m
	}
	if attached {
		return messages, r.loadFiles(ctx, messages)
	}
	return messages, nil
}

var selectMessages = `
	CALL () {
		UNWIND $ids AS id` + seek("m", "SkeinMessage", "id") + `RETURN m
		UNION
		UNWIND $twinsOf AS id` + scanBy("m", "SkeinMessage", "twin_of") + `AND m.twin_of = id RETURN m
		UNION
		UNWIND $threads AS id` + seek("t", "SkeinThread", "id") + `MATCH (m:SkeinMessage)-[:IN_THREAD]->(t) RETURN m
	}
	WITH m WHERE ` + passes + `
	RETURN ` + messageColumns

func (r reader) Messages(ctx context.Context, q store.Selection) ([]*model.Message, error) {
	if len(q.IDs)+len(q.TwinsOf)+len(q.Threads) == 0 {
		return nil, nil
	}
	rows, err := r.query(ctx, selectMessages, merged(filterParams(q.Filter, windowOf(q.Filter)), fields{
		"ids": idParams(q.IDs), "twinsOf": idParams(q.TwinsOf), "threads": idParams(q.Threads), "bodies": q.Bodies,
	}))
	if err != nil {
		return nil, fmt.Errorf("read messages: %w", err)
	}
	return r.readMessages(ctx, rows, q.Attached)
}

func (c *collection) List(ctx context.Context, p store.Page) ([]*model.Message, error) {
	window := windowOf(p.Filter)
	order := "ASC"
	if p.NewestFirst {
		order = "DESC"
	}
	if p.Resume != nil {
		window = window.past(position(p.Resume.Date, p.Resume.ID), p.NewestFirst)
	}
	// Ordering by the whole key of the index spares a sort.
	rows, err := c.consistentQuery(ctx, scanPassing(p.Filter)+`
		WITH m ORDER BY m.collection `+order+`, m.position `+order+` LIMIT $limit
		RETURN `+messageColumns,
		merged(filterParams(p.Filter, window), fields{"limit": p.Limit, "bodies": p.Bodies}))
	if err != nil {
		return nil, fmt.Errorf("list messages: %w", err)
	}
	return reader{c.consistentQuery}.readMessages(ctx, rows, p.Attached)
}

func (c *collection) Entries(ctx context.Context, f store.Filter, most int) ([]store.Entry, error) {
	rows, err := c.consistentQuery(ctx, scanPassing(f)+`WITH m LIMIT $most`+bundled(`m.id, `+threadID+`, m.date`),
		merged(filterParams(f, windowOf(f)), fields{"most": cmp.Or(most, math.MaxInt32)}))
	if err != nil {
		return nil, fmt.Errorf("list messages: %w", err)
	}
	return each(rows, readEntry), nil
}

func readEntry(r row) store.Entry {
	return store.Entry{Match: store.Match{Message: r.id(0), Thread: r.id(1)}, Date: r.time(2)}
}

func (c *collection) Threads(ctx context.Context, ids []model.ID) ([]model.Thread, error) {
	rows, err := c.query(ctx, `UNWIND $ids AS id WITH DISTINCT id`+seek("t", "SkeinThread", "id")+`
		RETURN t.id, t.subject, t.message_count, t.latest`, fields{"ids": idParams(ids)})
	if err != nil {
		return nil, fmt.Errorf("read threads: %w", err)
	}
	return each(rows, func(r row) model.Thread {
		return model.Thread{ID: r.id(0), Subject: r.text(1), Count: r.number(2), Latest: r.time(3)}
	}), nil
}

func (c *collection) Tally(ctx context.Context, f store.Filter) (messages, pending int, _ error) {
	rows, err := c.query(ctx, scanPassing(f)+`
		WITH count(m) AS messages, sum(COUNT { (m)-[:HAS_CHUNK]->(c:SkeinChunk) WHERE c.backlog IS NOT NULL }) AS pending
		RETURN messages, pending + COUNT {`+scanFiles+`AND EXISTS {`+holders+`}
			MATCH (a)-[:HAS_CHUNK]->(c:SkeinChunk) WHERE c.backlog IS NOT NULL }`, filterParams(f, windowOf(f)))
	if err != nil {
		return 0, 0, fmt.Errorf("count messages: %w", err)
	}
	return rows[0].number(0), rows[0].number(1), nil
}

func recordID(kind model.RecordKind, key string) string { return string(kind) + "/" + key }

var selectRecords = `
	UNWIND $ids AS id` + seek("r", "SkeinRecord", "id") + `RETURN r.id AS id, r.value AS value
	UNION
	UNWIND $prefixes AS prefix` + scan("r", "SkeinRecord") + `AND r.id STARTS WITH prefix RETURN r.id AS id, r.value AS value`

// recordPage returns the statement and the parameters for one page of a scan.
func recordPage(q store.RecordQuery) (string, fields) {
	first := recordID(q.Kind, q.Prefix)
	end := recordID(q.Kind, q.Prefix+"\x7f")
	after := recordID(q.Kind, q.After)
	order := "ASC"
	if q.Backward {
		order = "DESC"
		if q.After != "" {
			end = min(end, after)
		}
	} else {
		first = max(first, after)
	}
	cypher := scan("r", "SkeinRecord") + `AND r.id >= $first AND r.id < $end AND r.id <> $after
		WITH r ORDER BY r.collection ` + order + `, r.id ` + order + ` LIMIT $limit RETURN r.id, r.value`
	return cypher, fields{"first": first, "end": end, "after": after, "limit": cmp.Or(q.Limit, math.MaxInt32)}
}

func (r reader) Records(ctx context.Context, q store.RecordQuery) ([]model.Record, error) {
	var prefixes []string
	if q.Scan {
		prefixes = append(prefixes, recordID(q.Kind, q.Prefix))
	}
	ids := each(q.Keys, func(key string) string { return recordID(q.Kind, key) })
	if len(ids)+len(prefixes) == 0 {
		return nil, nil
	}
	cypher := selectRecords
	params := fields{"ids": ids, "prefixes": prefixes}
	if q.Limit > 0 || q.After != "" || q.Backward {
		cypher, params = recordPage(q)
	}
	rows, err := r.query(ctx, cypher, params)
	if err != nil {
		return nil, fmt.Errorf("read %s records: %w", q.Kind, err)
	}
	records := each(rows, func(r row) model.Record {
		return model.Record{Kind: q.Kind, Key: strings.TrimPrefix(r.text(0), recordID(q.Kind, "")), Value: []byte(r.text(1))}
	})
	slices.SortFunc(records, func(a, b model.Record) int { return strings.Compare(a.Key, b.Key) })
	if q.Backward {
		slices.Reverse(records)
	}
	return records, nil
}
