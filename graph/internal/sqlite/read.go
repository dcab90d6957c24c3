package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/segmentio/encoding/json" // Long threads are read whole, and it decodes them thrice as fast.

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A reader reads one collection, inside a transaction or outside.
type reader struct {
	db   querier
	name string
}

// thisCollection is the number of the reader's collection, in a query made with [reader.args].
const thisCollection = "(SELECT n FROM collection WHERE name = :collection)"

// args names a query's parameters, given as pairs, and adds the collection's.
func (r reader) args(pairs ...any) []any {
	args := []any{sql.Named("collection", r.name)}
	for i := 0; i < len(pairs); i += 2 {
		args = append(args, sql.Named(pairs[i].(string), pairs[i+1]))
	}
	return args
}

// A header is a collection's own row. It is zero for a collection that was never written.
// Unlike in the result of [reader.State], its Pending leaves out the memories.
type header struct {
	store.State
	n, vectorEpoch, lastMemory int64
}

func (r reader) header(ctx context.Context) (header, error) {
	var h header
	err := r.db.QueryRowContext(ctx, `
		SELECT n, revision, messages, pending, model, dimensions, vector_epoch, memories, pending_memories, last_memory
		FROM collection WHERE name = ?`, r.name,
	).Scan(&h.n, &h.Revision, &h.Messages, &h.Pending, &h.Embedding.Model, &h.Embedding.Dimensions, &h.vectorEpoch,
		&h.Memories, &h.PendingMemories, &h.lastMemory)
	if errors.Is(err, sql.ErrNoRows) {
		return h, nil
	}
	return h, explain(err)
}

func (r reader) State(ctx context.Context) (store.State, error) {
	h, err := r.header(ctx)
	h.Pending += h.PendingMemories
	return h.State, err
}

func (r reader) Messages(ctx context.Context, q store.Selection) ([]*model.Message, error) {
	where, args := filter(q.Filter, r.args("ids", idList(q.IDs), "twins", idList(q.TwinsOf), "threads", idList(q.Threads)))
	messages, err := r.messages(ctx, q.Bodies, `m.n IN (
		SELECT n FROM message WHERE collection = `+thisCollection+` AND id IN `+listed(":ids")+`
		UNION ALL SELECT n FROM message INDEXED BY message_by_twin
			WHERE collection = `+thisCollection+` AND twin_of IS NOT NULL AND twin_of IN `+listed(":twins")+`
		UNION ALL SELECT n FROM message WHERE collection = `+thisCollection+` AND thread IN `+listed(":threads")+`)`+where, args)
	if err == nil && q.Attached {
		err = r.loadFiles(ctx, messages)
	}
	return messages, err
}

func (r reader) List(ctx context.Context, p store.Page) ([]*model.Message, error) {
	beyond := ">"
	order := "m.date, m.id"
	if p.NewestFirst {
		beyond = "<"
		order = "m.date DESC, m.id DESC"
	}
	// Without terms, the index by date leads to the page, and the rest of the collection is not read.
	passing, args := filter(p.Filter, r.args("limit", p.Limit))
	passing = " FROM message m WHERE m.collection = " + thisCollection + passing
	if len(p.Filter.Terms) > 0 {
		passing, args = allPassing(p.Filter, r.args("limit", p.Limit))
	}
	if p.Resume != nil {
		passing += " AND (m.date, m.id) " + beyond + " (:date, :id)"
		args = append(args, sql.Named("date", p.Resume.Date.UnixMicro()), sql.Named("id", p.Resume.ID[:]))
	}
	// The page is chosen first, so that a sort does not carry every message's text.
	page := "SELECT m.n" + passing + " ORDER BY " + order + " " + limit(":limit")
	messages, err := r.messages(ctx, p.Bodies, "m.n IN ("+page+") ORDER BY "+order, args)
	if err == nil && p.Attached {
		err = r.loadFiles(ctx, messages)
	}
	return messages, err
}

// Entries reads each column as one value, since a row for each message takes several times as long.
func (r reader) Entries(ctx context.Context, f store.Filter, most int) ([]store.Entry, error) {
	var (
		ids, threads []byte
		dates        numbers
	)
	passing, args := allPassing(f, r.args("most", most))
	if most > 0 {
		passing = " FROM (SELECT m.id, m.thread, m.date" + passing + " " + limit(":most") + ") m"
	}
	const columns = "CAST(group_concat(m.id, '') AS BLOB), CAST(group_concat(m.thread, '') AS BLOB), group_concat(m.date)"
	if err := r.db.QueryRowContext(ctx, "SELECT "+columns+passing, args...).Scan(&ids, &threads, &dates); err != nil {
		return nil, explain(err)
	}
	const size = len(model.None)
	if len(ids) != size*len(dates) || len(threads) != len(ids) {
		return nil, errors.New("a message has an id of the wrong length")
	}
	entries := make([]store.Entry, len(dates))
	for i, date := range dates {
		entries[i] = store.Entry{
			Match: store.Match{Message: model.ID(ids[i*size:]), Thread: model.ID(threads[i*size:])},
			Date:  time.UnixMicro(date).UTC(),
		}
	}
	return entries, nil
}

func (r reader) messages(ctx context.Context, bodies bool, where string, args []any) ([]*model.Message, error) {
	from := "'', NULL FROM message m"
	if bodies {
		from = "c.own_text, c.text FROM message m CROSS JOIN content c ON c.message = m.n"
	}
	query := `SELECT m.id, m.twin_of, m.thread, m.parent, m.parent_stored, m.inferred,
		m.date, m.kind, m.message_id, m.subject, m.details, ` + from + " WHERE " + where
	return collect(ctx, r.db, query, args, func(rows *sql.Rows, into **model.Message) error {
		var (
			m             model.Message
			details, text []byte
		)
		*into = &m
		err := rows.Scan(&m.ID, &m.TwinOf, &m.Thread, &m.Parent, &m.ParentStored, &m.Inferred, (*micros)(&m.Date),
			&m.Kind, &m.MessageID, &m.Subject, &details, &m.OwnText, &text)
		if err == nil {
			err = json.Unmarshal(details, &m.Details)
		}
		if err == nil && bodies {
			m.Body, err = store.UnpackText(m.OwnText, text)
		}
		if err != nil {
			return fmt.Errorf("read message %s: %w", m.ID, err)
		}
		return nil
	})
}

func (r reader) Threads(ctx context.Context, ids []model.ID) ([]model.Thread, error) {
	return collect(ctx, r.db,
		`SELECT id, subject, count, latest FROM thread WHERE collection = `+thisCollection+` AND id IN `+listed(":ids"),
		r.args("ids", idList(ids)),
		func(rows *sql.Rows, t *model.Thread) error {
			return rows.Scan(&t.ID, &t.Subject, &t.Count, (*micros)(&t.Latest))
		})
}

func (r reader) Records(ctx context.Context, q store.RecordQuery) ([]model.Record, error) {
	keys, err := json.Marshal(q.Keys)
	if err != nil {
		return nil, err
	}
	const records = `SELECT key, value FROM record WHERE collection = ` + thisCollection + ` AND kind = :kind AND `
	query := records + `key IN (SELECT value FROM json_each(:keys))`
	switch {
	case q.Backward:
		query = records + `key >= :prefix AND key < min(iif(:after = '', char(128), :after), :prefix || char(128))
			ORDER BY key DESC `
	case q.Scan:
		query += ` UNION ` + records + `key >= max(:prefix, :after) AND key != :after
			AND key < :prefix || char(128) ORDER BY key `
	default:
		query += ` ORDER BY key `
	}
	return collect(ctx, r.db, query+limit(":limit"),
		r.args("kind", string(q.Kind), "keys", string(keys), "prefix", q.Prefix, "after", q.After, "limit", cmp.Or(q.Limit, -1)),
		func(rows *sql.Rows, record *model.Record) error {
			record.Kind = q.Kind
			return rows.Scan(&record.Key, &record.Value)
		})
}
