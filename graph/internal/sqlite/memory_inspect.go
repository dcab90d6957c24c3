package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/int8vec"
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
	// A list takes less room than a segment, since most tags have few memories.
	expected := map[tagRow][]int64{}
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
			row := tagRow{tag, segmentOf(n)}
			expected[row] = append(expected[row], n)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	wrong := 0
	stored := "SELECT tag, segment, bits FROM memory_tag WHERE collection = " + thisCollection
	err = each(ctx, r.db, stored, r.args(), func(rows *sql.Rows) error {
		var (
			row     tagRow
			encoded sql.RawBytes
		)
		if err := rows.Scan(&row.tag, &row.segment, &encoded); err != nil {
			return err
		}
		var want segment
		for _, n := range expected[row] {
			want.add(n)
		}
		if len(encoded) == 0 || !slices.Equal(want.encode(), encoded) {
			wrong++
		}
		delete(expected, row)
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
		first := firstMemory(h.n) + int64(i)*blockSize
		if len(b.signs) == 0 {
			continue
		}
		unclaimed.segment(segmentOf(first))[wordOf(first)] = b.present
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
		unclaimed[segmentOf(n)].remove(n)
		stored := sketches.blocks[blockOf(n)-blockOf(firstMemory(h.n))].of(n)
		if !slices.Equal(stored, sketchOf(int8vec.Vector{Bytes: bytes})) {
			wrong++
		}
		return nil
	})
	return wrong + unclaimed.count(), err
}
