package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func (r reader) Memories(ctx context.Context, f store.Filter, limit int) ([]model.ID, error) {
	passing, err := r.passingMemories(ctx, f)
	if err != nil {
		return nil, err
	}
	return r.latestMemories(ctx, passing, limit)
}

// maxSorted is how many memories are fetched and sorted to find the latest. Among more, it
// is quicker to walk the index by date until enough of them have come by.
const maxSorted = 1000

var errEnough = errors.New("enough rows")

// latestMemories returns the latest of some memories, or all in that order for a limit of 0.
func (r reader) latestMemories(ctx context.Context, among bitmap, limit int) ([]model.ID, error) {
	count := among.count()
	if count == 0 {
		return nil, nil
	}
	from := "memory m WHERE m.collection = " + thisCollection
	args := r.args()
	if count <= maxSorted {
		from = "json_each(?) wanted CROSS JOIN memory m ON m.n = wanted.value"
		args = []any{numberList(slices.Collect(among.all()))}
	}
	var ids []model.ID
	err := each(ctx, r.db, "SELECT m.n, m.id FROM "+from+" ORDER BY m.date DESC, m.id DESC", args, func(rows *sql.Rows) error {
		var (
			n  int64
			id model.ID
		)
		if err := rows.Scan(&n, &id); err != nil {
			return err
		}
		if !among.has(n) {
			return nil
		}
		ids = append(ids, id)
		if len(ids) == limit || len(ids) == count {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return ids, nil
	}
	return ids, err
}

func (r reader) TallyMemories(ctx context.Context, terms []string, f store.Filter) (store.MemoryTally, error) {
	passing, err := r.passingMemories(ctx, f)
	if err != nil {
		return store.MemoryTally{}, err
	}
	sets, err := r.tagged(ctx, append([]string{pendingTag}, withMark(termMark, terms)...))
	if err != nil {
		return store.MemoryTally{}, err
	}
	counts := make([]int, len(sets))
	for i, set := range sets {
		set.keepOnly(passing)
		counts[i] = set.count()
	}
	tally := store.MemoryTally{Memories: passing.count(), Pending: counts[0], Holders: counts[1:]}
	return tally, nil
}

func (r reader) MemoryEntries(ctx context.Context, ids []model.ID) (map[model.ID]model.MemoryEntry, error) {
	entries := map[model.ID]model.MemoryEntry{}
	query := `SELECT id, date, chunk, chunk_text, tags FROM memory
		WHERE collection = ` + thisCollection + " AND id IN " + listed(":ids")
	err := each(ctx, r.db, query, r.args("ids", idList(ids)), func(rows *sql.Rows) error {
		var (
			id   model.ID
			e    model.MemoryEntry
			tags string
		)
		if err := rows.Scan(&id, (*micros)(&e.Date), &e.Chunk, &e.ChunkText, &tags); err != nil {
			return err
		}
		e.Terms = withoutMark(termMark, strings.Fields(tags))
		e.Facets = withoutMark(facetMark, strings.Fields(tags))
		entries[id] = e
		return nil
	})
	return entries, err
}
