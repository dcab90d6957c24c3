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
// the full-text index, a tag that 100,000 memories have takes only 1,563 rows to read.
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

// A tagWord names one row of memory_tag.
type tagWord struct {
	tag   string
	block int64
}

// A tagChange holds the bits that a transaction sets and clears in one row.
type tagChange struct{ set, cleared uint64 }

func (w *writer) setTag(tag string, memory int64) {
	word := tagWord{tag, blockOf(memory)}
	change := w.tags[word]
	w.tags[word] = tagChange{set: change.set | bitOf(memory), cleared: change.cleared &^ bitOf(memory)}
}

func (w *writer) clearTag(tag string, memory int64) {
	word := tagWord{tag, blockOf(memory)}
	change := w.tags[word]
	w.tags[word] = tagChange{set: change.set &^ bitOf(memory), cleared: change.cleared | bitOf(memory)}
}

// flushTags writes the changed rows in the table's order, so that it visits each page once.
func (w *writer) flushTags() {
	words := slices.SortedFunc(maps.Keys(w.tags), func(a, b tagWord) int {
		return cmp.Or(strings.Compare(a.tag, b.tag), cmp.Compare(a.block, b.block))
	})
	for _, word := range words {
		change := w.tags[word]
		if change.cleared != 0 {
			const row = "collection = ?1 AND tag = ?2 AND block = ?3"
			args := []any{w.n, word.tag, word.block, int64(change.cleared)}
			if w.exec("DELETE FROM memory_tag WHERE "+row+" AND bits & ~?4 = 0", args...) == 0 {
				w.exec("UPDATE memory_tag SET bits = bits & ~?4 WHERE "+row, args...)
			}
		}
		if change.set != 0 {
			w.exec("INSERT INTO memory_tag VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET bits = bits | excluded.bits",
				w.n, word.tag, word.block, int64(change.set))
		}
	}
	clear(w.tags)
}

// tagged returns, for each tag, the memories that have it.
func (r reader) tagged(ctx context.Context, tags []string) ([]bitmap, error) {
	if len(tags) == 0 {
		return nil, nil
	}
	list, err := json.Marshal(tags)
	if err != nil {
		return nil, err
	}
	return collect(ctx, r.db, `
		SELECT group_concat(t.block), group_concat(t.bits)
		FROM json_each(:tags) wanted LEFT JOIN memory_tag t ON t.collection = `+thisCollection+` AND t.tag = wanted.value
		GROUP BY wanted.rowid ORDER BY wanted.rowid`,
		r.args("tags", string(list)), func(rows *sql.Rows, into *bitmap) error {
			var blocks, words numbers
			if err := rows.Scan(&blocks, &words); err != nil {
				return err
			}
			*into = make(bitmap, len(blocks))
			for i, block := range blocks {
				(*into)[block] = uint64(words[i])
			}
			return nil
		})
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
			chosen = chosen.and(passing)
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
