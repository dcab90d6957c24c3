package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/skein/skein/internal/base/int8vec"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func (c *collection) Update(ctx context.Context, plan store.Plan) error {
	failed := func(err error) error { return fmt.Errorf("write to %s: %w", c.backend.path, explain(err)) }
	tx, err := c.backend.writer.BeginTx(ctx, nil)
	if err != nil {
		return failed(err)
	}
	defer tx.Rollback() //nolint:errcheck // It does nothing after Commit.
	r := reader{db: tx, name: c.name}
	changes, err := plan(ctx, r)
	if err != nil || changes == nil || changes.Empty() {
		return err
	}
	h, err := r.header(ctx)
	if err != nil {
		return failed(err)
	}
	w := writer{header: h, tx: tx, people: map[model.ID]person{}, tags: map[tagRow]*segment{}, sketches: map[int64]*sketchBlock{}}
	w.apply(c.name, changes)
	if w.err == nil {
		w.err = tx.Commit()
	}
	if ctx.Err() != nil && w.err != nil {
		return ctx.Err() // database/sql has rolled back, and tells only that.
	} else if w.err != nil {
		return failed(w.err)
	}
	return nil
}

// A writer applies one changeset. It keeps its first error and does nothing
// after it, so that the steps read as a list of statements.
type writer struct {
	header
	tx     *sql.Tx
	people map[model.ID]person
	// formerPeople, formerFiles and formerEntities have lost a message. They go at the end, unless one is left.
	formerPeople, formerFiles, formerEntities []int64
	// renamedPeople have lost the message that gave them their name.
	renamedPeople []int64
	// tags and sketches gather the changes to the memories' index, so that each row is written once.
	tags     map[tagRow]*segment
	sketches map[int64]*sketchBlock
	err      error
}

func (w *writer) apply(name string, c *model.Changeset) {
	if w.n == 0 {
		w.n = w.insert("INSERT INTO collection (name) VALUES (?)", name)
	}
	w.Revision++
	w.writeMessages(c.Writes)
	w.reindex(c.Reindexed)
	for _, id := range c.DropMessages {
		w.dropMessage(id)
	}
	w.dropUnmentioned()
	w.rename()
	w.dropUnattached()
	for _, m := range c.Moves {
		w.exec("UPDATE message SET thread = ?, parent = ?, parent_stored = ?, inferred = ? WHERE collection = ? AND id = ?",
			blob(m.Thread), blob(m.Parent), m.ParentStored, m.Inferred, w.n, blob(m.ID))
	}
	w.writeFindings(c)
	for _, t := range c.Threads {
		w.exec("INSERT OR REPLACE INTO thread VALUES (?, ?, ?, ?, ?)", w.n, blob(t.ID), t.Count, t.Latest.UnixMicro(), t.Subject)
	}
	for _, id := range c.DropThreads {
		w.exec("DELETE FROM thread WHERE collection = ? AND id = ?", w.n, blob(id))
	}
	for _, p := range c.Placeholders {
		w.exec("INSERT OR REPLACE INTO placeholder VALUES (?, ?, ?)", w.n, blob(p.ID), p.MessageID)
	}
	for _, id := range c.DropPlaceholders {
		w.exec("DELETE FROM placeholder WHERE collection = ? AND id = ?", w.n, blob(id))
	}
	for _, r := range c.Records {
		if r.Value == nil {
			w.exec("DELETE FROM record WHERE collection = ? AND kind = ? AND key = ?", w.n, string(r.Kind), r.Key)
		} else {
			w.exec("INSERT OR REPLACE INTO record VALUES (?, ?, ?, ?)", w.n, string(r.Kind), r.Key, r.Value)
		}
	}
	for _, m := range c.Memories {
		w.writeMemory(m.ID, m.Entry)
	}
	for _, id := range c.DropMemories {
		w.dropMemory(id)
	}
	if c.Embedding != nil {
		w.Embedding = *c.Embedding
		w.Pending += w.exec("UPDATE chunk SET vector = NULL WHERE collection = ? AND vector IS NOT NULL", w.n)
		w.exec("DELETE FROM vector WHERE collection = ?", w.n)
		w.vectorEpoch++
		w.resetMemoryVectors()
	}
	for _, v := range c.Vectors {
		w.writeVector(v)
	}
	w.flushTags()
	w.flushSketches()
	w.exec(`UPDATE collection SET revision = ?, messages = ?, pending = ?, model = ?, dimensions = ?, vector_epoch = ?,
		memories = ?, pending_memories = ?, last_memory = ? WHERE n = ?`,
		w.Revision, w.Messages, w.Pending, w.Embedding.Model, w.Embedding.Dimensions, w.vectorEpoch,
		w.Memories, w.PendingMemories, w.lastMemory, w.n)
}

func (w *writer) writeVector(v model.Vector) {
	if w.err == nil && !v.IsEmpty() {
		w.err = v.Check(w.Embedding)
	}
	if w.writeMemoryVector(v) {
		return
	}
	if v.IsEmpty() {
		const setEmpty = "UPDATE chunk SET vector = " + emptyVector + " WHERE collection = ? AND id = ? AND vector IS NULL"
		w.Pending -= w.exec(setEmpty, w.n, blob(v.Chunk))
		return
	}
	var chunk, owner int64
	const pending = "SELECT n, owner FROM chunk WHERE collection = ? AND id = ? AND vector IS NULL"
	if !w.scan([]any{&chunk, &owner}, pending, w.n, blob(v.Chunk)) {
		return
	}
	q := int8vec.Quantize(v.Values)
	n := w.insert("INSERT INTO vector (collection, owner, scale, bytes) VALUES (?, ?, ?, ?)", w.n, owner, q.Scale, q.Bytes)
	w.Pending -= w.exec("UPDATE chunk SET vector = ? WHERE n = ?", n, chunk)
}

// run executes a statement, and reads a number from its result. It passes no context: the transaction
// has one, and watching it for each row would cost a goroutine each.
func (w *writer) run(read func(sql.Result) (int64, error), query string, args []any) (n int64) {
	if w.err != nil {
		return 0
	}
	var result sql.Result
	result, w.err = w.tx.Exec(query, args...)
	if w.err == nil {
		n, w.err = read(result)
	}
	return n
}

// exec returns the number of rows changed.
func (w *writer) exec(query string, args ...any) int {
	return int(w.run(sql.Result.RowsAffected, query, args))
}

// insert returns the new row's number.
func (w *writer) insert(query string, args ...any) int64 {
	return w.run(sql.Result.LastInsertId, query, args)
}

// scan reads a query's first row, and reports whether there was one.
func (w *writer) scan(into []any, query string, args ...any) bool {
	if w.err != nil {
		return false
	}
	err := w.tx.QueryRow(query, args...).Scan(into...)
	if !errors.Is(err, sql.ErrNoRows) {
		w.err = err
	}
	return err == nil
}

// numbers returns a statement's one column.
func (w *writer) numbers(query string, args ...any) (numbers []int64) {
	if w.err != nil {
		return nil
	}
	var rows *sql.Rows
	rows, w.err = w.tx.Query(query, args...)
	if w.err != nil {
		return nil
	}
	defer rows.Close()
	for w.err == nil && rows.Next() {
		numbers = append(numbers, 0)
		w.err = rows.Scan(&numbers[len(numbers)-1])
	}
	w.err = cmp.Or(w.err, rows.Err())
	return numbers
}
