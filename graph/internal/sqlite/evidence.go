package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/skein/skein/internal/base/int8vec"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func (c *collection) Evidence(ctx context.Context, q store.EvidenceQuery) ([]store.Evidence, error) {
	where, args := filter(q.Filter,
		c.args("messages", idList(q.Messages), "threads", idList(q.Threads), "most", q.PerThread, "around", q.Around))
	named := `SELECT n FROM message m WHERE collection = ` + thisCollection + ` AND id IN ` + listed(":messages") + where
	members := `SELECT n FROM message m INDEXED BY message_by_thread
		WHERE collection = ` + thisCollection + where + ` AND thread = `
	selected := named + ` UNION ALL SELECT member.n FROM json_each(:threads) wanted CROSS JOIN message member
		WHERE member.n IN (` + members + `unhex(wanted.value) ORDER BY date, id ` + limit(":most") + `)`
	beside := func(side string) string {
		return ` UNION ALL SELECT near.n FROM message line CROSS JOIN message near
			WHERE line.n IN (` + named + `) AND line.kind = 'chat'
			AND near.n IN (` + members + `line.thread AND (date, id) ` + side + ` ` + limit(":around") + `)`
	}
	if q.Around > 0 {
		selected += beside("< (line.date, line.id) ORDER BY date DESC, id DESC") +
			beside("> (line.date, line.id) ORDER BY date, id")
	}
	var numbers []int64
	evidence, err := collect(ctx, c.db, `
		SELECT found.n, found.id, found.thread, found.kind, found.date, content.profile
		FROM message found CROSS JOIN content ON content.message = found.n WHERE found.n IN (`+selected+`)`,
		args, func(rows *sql.Rows, e *store.Evidence) error {
			numbers = append(numbers, 0)
			return rows.Scan(&numbers[len(numbers)-1], &e.Message, &e.Thread, &e.Kind, (*micros)(&e.Date), &e.Profile)
		})
	if err != nil || q.Vector == nil {
		return evidence, err
	}
	return evidence, c.compareChunks(ctx, evidence, numbers, int8vec.Quantize(q.Vector))
}

// A holder is the evidence of a message that has some text: its own, or a file's.
type holder struct {
	*store.Evidence
	digest string
}

// compareChunks finds the nearest chunk for each evidence, whose message has the
// row number at the same index. It reads a shared file's vectors once.
func (c *collection) compareChunks(ctx context.Context, evidence []store.Evidence, numbers []int64, query int8vec.Vector) error {
	owners, holders, err := c.holders(ctx, evidence, numbers)
	if err != nil {
		return err
	}
	h, err := c.header(ctx)
	if err != nil {
		return err
	}
	vectors, err := c.loadVectors(ctx, h)
	if err != nil {
		return err
	}
	return each(ctx, c.db, `
		SELECT chunk.owner, chunk.start, chunk.stop, chunk.vector
		FROM json_each(?) wanted CROSS JOIN chunk ON chunk.owner = wanted.value WHERE chunk.vector != `+emptyVector,
		[]any{numberList(owners)}, func(rows *sql.Rows) error {
			var owner, start, end, n int64
			if err := rows.Scan(&owner, &start, &end, &n); err != nil {
				return err
			}
			i, loaded := slices.BinarySearchFunc(vectors, n, func(v storedVector, n int64) int { return cmp.Compare(v.n, n) })
			if !loaded { // It was written a moment ago.
				return nil
			}
			span := model.Span{Start: int(start), End: int(end)}
			cosine := float64(query.Cosine(vectors[i].Vector))
			for _, h := range holders[owner] {
				if !h.Embedded || cosine > h.Cosine {
					h.Embedded = true
					h.Nearest = span
					h.File = h.digest
					h.Cosine = cosine
				}
			}
			return nil
		})
}

// holders returns the owners of the evidence's chunks, messages before files, and who holds each.
func (c *collection) holders(
	ctx context.Context, evidence []store.Evidence, numbers []int64,
) ([]int64, map[int64][]holder, error) {
	owners := numbers
	holders := make(map[int64][]holder, len(numbers))
	for i, n := range numbers {
		holders[n] = []holder{{Evidence: &evidence[i]}}
	}
	err := each(ctx, c.db, `
		SELECT wanted.key, -file.n, file.digest
		FROM json_each(?) wanted CROSS JOIN attachment a ON a.message = wanted.value CROSS JOIN file ON file.n = a.file`,
		[]any{numberList(numbers)}, func(rows *sql.Rows) error {
			var (
				i, owner int64
				digest   string
			)
			if err := rows.Scan(&i, &owner, &digest); err != nil {
				return err
			}
			if holders[owner] == nil {
				owners = append(owners, owner)
			}
			holders[owner] = append(holders[owner], holder{&evidence[i], digest})
			return nil
		})
	return owners, holders, err
}
