package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// Memories are indexed by tags, each with a bitmap in the table memory_tag. Unlike a list in
// the full-text index, a tag that 100,000 memories have takes only 25 rows to read.
//
// A tag's first character says what it is.
const (
	termMark  = "t"
	facetMark = "f"
	// Every memory has everyTag, and those on the backlog have pendingTag.
	everyTag   = "*"
	pendingTag = "?"
)

func withMark(mark string, values []string) []string {
	tags := make([]string, len(values))
	for i, value := range values {
		tags[i] = mark + value
	}
	return tags
}

// withoutMark undoes [withMark] for those of the tags that have the mark.
func withoutMark(mark string, tags []string) []string {
	var values []string
	for _, tag := range tags {
		if value, found := strings.CutPrefix(tag, mark); found {
			values = append(values, value)
		}
	}
	return values
}

func tagsOf(e model.MemoryEntry) []string {
	return slices.Concat([]string{everyTag}, withMark(facetMark, e.Facets), withMark(termMark, e.Terms))
}

// A tagRow names one row of memory_tag.
type tagRow struct {
	tag     string
	segment int64
}

// tagSegment returns the segment of a tag's bitmap that a memory is in, for [writer.flushTags] to write back.
func (w *writer) tagSegment(tag string, memory int64) *segment {
	row := tagRow{tag, segmentOf(memory)}
	if w.tags[row] == nil {
		var encoded []byte
		w.scan([]any{&encoded}, "SELECT bits FROM memory_tag WHERE collection = ? AND tag = ? AND segment = ?",
			w.n, tag, row.segment)
		w.tags[row] = decodeSegment(encoded)
	}
	return w.tags[row]
}

func (w *writer) setTag(tag string, memory int64)   { w.tagSegment(tag, memory).add(memory) }
func (w *writer) clearTag(tag string, memory int64) { w.tagSegment(tag, memory).remove(memory) }

// flushTags writes the changed rows in the table's order, so that it visits each page once.
func (w *writer) flushTags() {
	rows := slices.SortedFunc(maps.Keys(w.tags), func(a, b tagRow) int {
		return cmp.Or(strings.Compare(a.tag, b.tag), cmp.Compare(a.segment, b.segment))
	})
	for _, row := range rows {
		encoded := w.tags[row].encode()
		if len(encoded) == 0 {
			w.exec("DELETE FROM memory_tag WHERE collection = ? AND tag = ? AND segment = ?", w.n, row.tag, row.segment)
		} else {
			w.exec("INSERT OR REPLACE INTO memory_tag VALUES (?, ?, ?, ?)", w.n, row.tag, row.segment, encoded)
		}
	}
	clear(w.tags)
}

// tagged returns, for each tag, the memories that have it. The caller may change the bitmaps.
func (r reader) tagged(ctx context.Context, tags []string) ([]bitmap, error) {
	if len(tags) == 0 {
		return nil, nil
	}
	list, err := json.Marshal(tags)
	if err != nil {
		return nil, err
	}
	sets := make([]bitmap, len(tags))
	for i := range sets {
		sets[i] = bitmap{}
	}
	const segments = `SELECT wanted.key, t.segment, t.bits FROM json_each(:tags) wanted
		CROSS JOIN memory_tag t ON t.collection = ` + thisCollection + ` AND t.tag = wanted.value`
	err = each(ctx, r.db, segments, r.args("tags", string(list)), func(rows *sql.Rows) error {
		var (
			tag, index int64
			encoded    sql.RawBytes
		)
		if err := rows.Scan(&tag, &index, &encoded); err != nil {
			return err
		}
		sets[tag][index] = decodeSegment(encoded)
		return nil
	})
	return sets, err
}

// passingMemories returns the memories that pass a filter.
func (r reader) passingMemories(ctx context.Context, f store.Filter) (bitmap, error) {
	// A memory must have a tag of each choice.
	var choices [][]string
	for _, facet := range f.With {
		choices = append(choices, []string{facetMark + facet})
	}
	for _, facets := range f.Any {
		choices = append(choices, withMark(facetMark, facets))
	}
	if len(choices) == 0 {
		choices = [][]string{{everyTag}}
	}
	// One statement reads all tags, so that they are of one moment.
	sets, err := r.tagged(ctx, append(slices.Concat(choices...), withMark(facetMark, f.Without)...))
	if err != nil {
		return nil, err
	}
	var passing bitmap
	for i, choice := range choices {
		chosen := union(sets[:len(choice)])
		sets = sets[len(choice):]
		if i > 0 {
			chosen.keepOnly(passing)
		}
		passing = chosen
	}
	for _, excluded := range sets {
		passing.removeAll(excluded)
	}
	return passing, nil
}

// union may change the first set, and return it.
func union(sets []bitmap) bitmap {
	if len(sets) == 0 {
		return bitmap{}
	}
	for _, other := range sets[1:] {
		sets[0].addAll(other)
	}
	return sets[0]
}
