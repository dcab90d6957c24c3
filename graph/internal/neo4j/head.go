package neo4j

import (
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A head is what a collection's SkeinCollection node holds.
type head struct {
	// number sets the collection's terms and vectors apart. It is 0 until the first write.
	number    int
	revision  int64
	messages  int
	embedding model.Embedding
	// sharedIndex says which kind of vector index the collection uses.
	sharedIndex bool
	// chunks are those of messages and files. Each memory has one of the memoryChunks.
	chunks, memoryChunks chunkSet
}

// A chunkSet is the chunks of one label. Each set has a vector index of its own, so that
// memories take no places in a search of messages.
type chunkSet struct {
	label string
	// The names of the set's vector label and vector index start with these.
	vectorLabel, vectorIndex string

	total, pending int
	// indexed says that the vector index has been built.
	indexed bool
}

func (s chunkSet) embedded() int { return s.total - s.pending }

func (h *head) chunkSets() []*chunkSet { return []*chunkSet{&h.chunks, &h.memoryChunks} }

// The id of each collection's SkeinCollection node, as a Cypher literal.
const headID = "'collection'"

const returnHead = ` RETURN k.number, k.revision, k.messages, k.model, k.dimensions, k.shared_index,
	k.chunks, k.pending, k.indexed, k.memories, k.pending_memories, k.memories_indexed`

func readHead(r row) head {
	return head{
		number:      r.number(0),
		revision:    int64(r.number(1)),
		messages:    r.number(2),
		embedding:   model.Embedding{Model: r.text(3), Dimensions: r.number(4)},
		sharedIndex: r.flag(5),
		chunks: chunkSet{
			label: "SkeinChunk", vectorLabel: "SkeinVector", vectorIndex: "skein_vector_",
			total: r.number(6), pending: r.number(7), indexed: r.flag(8),
		},
		memoryChunks: chunkSet{
			label: "SkeinMemoryChunk", vectorLabel: "SkeinMemoryVector", vectorIndex: "skein_memory_vector_",
			total: r.number(9), pending: r.number(10), indexed: r.flag(11),
		},
	}
}

func (h head) properties() fields {
	return fields{
		"number": h.number, "revision": h.revision, "messages": h.messages,
		"model": h.embedding.Model, "dimensions": h.embedding.Dimensions, "shared_index": h.sharedIndex,
		"chunks": h.chunks.total, "pending": h.chunks.pending, "indexed": h.chunks.indexed,
		"memories": h.memoryChunks.total, "pending_memories": h.memoryChunks.pending, "memories_indexed": h.memoryChunks.indexed,
	}
}

func (h head) state() store.State {
	return store.State{
		Revision: h.revision, Messages: h.messages, Memories: h.memoryChunks.total, Embedding: h.embedding,
		Pending: h.chunks.pending + h.memoryChunks.pending, PendingMemories: h.memoryChunks.pending,
	}
}
