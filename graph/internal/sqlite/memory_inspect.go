package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

// inspectMemories compares the tags' bitmaps and the sketches with the rows that they derive from.
func (r reader) inspectMemories(ctx context.Context) ([]string, error) {
	wrongTags, err := r.countWrongTags(ctx)
	if err != nil {
		return nil, fmt.Errorf("inspect the memories' tags: %w", err)
	}
	wrongSketches, err := r.countWrongSketches(ctx)
	if err != nil {
		return nil, fmt.Errorf("inspect the memories' sketches: %w", err)
	}
	var faults []string
	if wrongTags > 0 {
		faults = append(faults, fmt.Sprintf("entries of the memories' index that are out of step: %d", wrongTags))
	}
	if wrongSketches > 0 {
		faults = append(faults, fmt.Sprintf("sketches of memories' vectors that are out of step: %d", wrongSketches))
	}
	return faults, nil
}

func (r reader) countWrongTags(ctx context.Context) (int, error) {
	expected := map[tagWord]uint64{}
	memories := "SELECT n, tags, n NOT IN (SELECT n FROM memory_vector) FROM memory WHERE collection = " + thisCollection
	err := each(ctx, r.db, memories, r.args(), func(rows *sql.Rows) error {
		var (
			n       int64
			tags    string
			pending bool
		)
		if err := rows.Scan(&n, &tags, &pending); err != nil {
			return err
		}
		if pending {
			tags += " " + pendingTag
		}
		for tag := range strings.FieldsSeq(tags) {
			expected[tagWord{tag, blockOf(n)}] |= bitOf(n)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	wrong := 0
	stored := "SELECT tag, block, bits FROM memory_tag WHERE collection = " + thisCollection
	err = each(ctx, r.db, stored, r.args(), func(rows *sql.Rows) error {
		var (
			word tagWord
			bits int64
		)
		if err := rows.Scan(&word.tag, &word.block, &bits); err != nil {
			return err
		}
		if bits == 0 || expected[word] != uint64(bits) {
			wrong++
		}
		delete(expected, word)
		return nil
	})
	return wrong + len(expected), err
}

func (r reader) countWrongSketches(ctx context.Context) (int, error) {
	h, err := r.header(ctx)
	if err != nil {
		return 0, err
	}
	var sketches sketchCache
	if err := sketches.load(ctx, r.db, h); err != nil {
		return 0, err
	}
	unclaimed := bitmap{}
	for i, b := range sketches.blocks {
		unclaimed[blockOf(firstMemory(h.n))+int64(i)] = b.present
	}
	wrong := 0
	const vectors = "SELECT n, bytes FROM memory_vector WHERE n BETWEEN ? AND ? AND bytes != x''"
	err = each(ctx, r.db, vectors, []any{firstMemory(h.n), lastMemory(h.n)}, func(rows *sql.Rows) error {
		var (
			n     int64
			bytes sql.RawBytes
		)
		if err := rows.Scan(&n, &bytes); err != nil {
			return err
		}
		if !unclaimed.has(n) {
			wrong++
			return nil
		}
		unclaimed[blockOf(n)] &^= bitOf(n)
		stored := sketches.blocks[blockOf(n)-blockOf(firstMemory(h.n))].of(n)
		if !slices.Equal(stored, sketchOf(vector{bytes: bytes})) {
			wrong++
		}
		return nil
	})
	return wrong + unclaimed.count(), err
}
