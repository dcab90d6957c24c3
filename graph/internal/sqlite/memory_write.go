package sqlite

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/int8vec"
	"github.com/skein/skein/internal/base/model"
)

// firstMemory and lastMemory bound the numbers of a collection's memories.
func firstMemory(collection int64) int64 { return collection << 32 }
func lastMemory(collection int64) int64  { return firstMemory(collection+1) - 1 }

// A memoryRow is what a writer needs of a stored memory.
type memoryRow struct {
	n     int64
	chunk model.ID
	tags  []string
}

func (w *writer) findMemory(id model.ID) (row memoryRow, found bool) {
	var tags string
	found = w.scan([]any{&row.n, &row.chunk, &tags}, "SELECT n, chunk, tags FROM memory WHERE collection = ? AND id = ?",
		w.n, blob(id))
	row.tags = strings.Fields(tags)
	return row, found
}

func (w *writer) writeMemory(id model.ID, e model.MemoryEntry) {
	row, stored := w.findMemory(id)
	if !stored {
		w.lastMemory++
		w.Memories++
		row.n = firstMemory(w.n) + w.lastMemory
	}
	tags := tagsOf(e)
	values := []any{e.Date.UnixMicro(), e.Chunk[:], e.ChunkText, strings.Join(tags, " "), row.n}
	if stored {
		w.exec("UPDATE memory SET date = ?, chunk = ?, chunk_text = ?, tags = ? WHERE n = ?", values...)
	} else {
		w.exec("INSERT INTO memory (date, chunk, chunk_text, tags, n, collection, id) VALUES (?, ?, ?, ?, ?, ?, ?)",
			append(values, w.n, blob(id))...)
	}
	for _, tag := range lacking(row.tags, tags) {
		w.clearTag(tag, row.n)
	}
	for _, tag := range lacking(tags, row.tags) {
		w.setTag(tag, row.n)
	}
	joinsBacklog := !stored
	if stored && row.chunk != e.Chunk {
		joinsBacklog = w.dropMemoryVector(row.n) // If it had no vector, it is there already.
	}
	if joinsBacklog {
		w.setTag(pendingTag, row.n)
		w.PendingMemories++
	}
}

// lacking returns those of the tags that others lacks.
func lacking(tags, others []string) []string {
	sorted := slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(tags), func(tag string) bool {
		_, found := slices.BinarySearch(sorted, tag)
		return found
	})
}

func (w *writer) dropMemory(id model.ID) {
	row, stored := w.findMemory(id)
	if !stored {
		return
	}
	for _, tag := range row.tags {
		w.clearTag(tag, row.n)
	}
	hadVector := w.dropMemoryVector(row.n)
	if !hadVector {
		w.clearTag(pendingTag, row.n)
		w.PendingMemories--
	}
	w.Memories -= w.exec("DELETE FROM memory WHERE n = ?", row.n)
}

// dropMemoryVector reports whether the memory had one.
func (w *writer) dropMemoryVector(memory int64) bool {
	dropped := w.exec("DELETE FROM memory_vector WHERE n = ?", memory)
	if dropped == 0 {
		return false
	}
	w.sketchBlock(memory).clear(memory)
	return true
}

// writeMemoryVector reports whether the chunk is a memory's, and was on the backlog.
func (w *writer) writeMemoryVector(v model.Vector) bool {
	const pending = `SELECT n FROM memory WHERE collection = ? AND chunk = ?
		AND NOT EXISTS (SELECT 1 FROM memory_vector v WHERE v.n = memory.n)`
	var memory int64
	if w.PendingMemories == 0 || !w.scan([]any{&memory}, pending, w.n, v.Chunk[:]) {
		return false
	}
	q := int8vec.Quantize(v.Values)
	w.exec("INSERT INTO memory_vector VALUES (?, ?, coalesce(?, x''))", memory, q.Scale, q.Bytes)
	if !v.IsEmpty() {
		w.sketchBlock(memory).set(memory, sketchOf(q))
	}
	w.clearTag(pendingTag, memory)
	w.PendingMemories--
	return true
}

// resetMemoryVectors returns all memories to the backlog.
func (w *writer) resetMemoryVectors() {
	w.flushTags()
	clear(w.sketches)
	w.exec("DELETE FROM memory_vector WHERE n BETWEEN ? AND ?", firstMemory(w.n), lastMemory(w.n))
	w.exec("UPDATE memory_sketch SET present = 0, signs = x'', revision = ? WHERE collection = ?", w.Revision, w.n)
	w.exec(`INSERT OR REPLACE INTO memory_tag SELECT collection, ?, segment, bits FROM memory_tag
		WHERE collection = ? AND tag = ?`,
		pendingTag, w.n, everyTag)
	w.PendingMemories = w.Memories
}
