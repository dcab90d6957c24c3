// Package storetest is the contract of package store as a test suite.
package storetest

import (
	"testing"

	"github.com/skein/skein/internal/store"
)

// Run tests a back end. Each test takes collections of its own, with random
// names, so the store may be shared and need not be empty. Every collection
// must pass Inspect when its test ends.
func Run(t *testing.T, backend store.Backend) {
	for _, test := range []struct {
		name string
		run  func(*fixture)
	}{
		{"an unwritten collection reads as empty", testUnwritten},
		{"an empty changeset writes nothing", testEmptyChangeset},
		{"a failed plan writes nothing", testFailedPlan},
		{"a failed changeset rolls back", testRollback},
		{"a plan reads what is stored", testPlanReads},
		{"concurrent updates lose nothing", testConcurrentUpdates},
		{"readers see whole messages during updates", testConcurrentReads},
		{"records", testRecords},
		{"records come in pages", testRecordPages},
		{"records are paged backward too", testRecordsBackward},

		{"a message comes back as it was written", testRoundTrip},
		{"awkward strings survive", testAwkwardStrings},
		{"a selection is the union of its parts", testSelection},
		{"a write without content keeps the content", testWriteDetails},
		{"a write with content replaces it", testWriteContent},
		{"people come and go with their mentions", testPeople},
		{"people are counted by message", testPresence},
		{"a person bears the best name on offer", testNames},
		{"links and memories change no read", testDrawings},

		{"an edge may end at a later write", testForwardEdge},
		{"a placeholder turns into its message", testParentArrives},
		{"a dropped message takes its derivations along", testDropMessage},
		{"threads merge and split", testMoves},
		{"inspect finds what has no message", testInspect},

		{"pages cover equal and missing dates", testPaging},
		{"filters", testFilters},
		{"entries have a thread and a date", testEntries},
		{"a reindex changes only the index", testReindex},
		{"filters come before limits", testFiltersBeforeLimits},
		{"terms are counted by message", testCountTerms},
		{"each term has a holder, unless all are excepted", testHolders},
		{"terms match by BM25", testMatchTerms},
		{"terms are taken as they are", testAwkwardTerms},
		{"evidence covers messages and the heads of threads", testEvidence},
		{"evidence covers the lines around a chat message", testEvidenceAround},

		{"the backlog rises by priority", testBacklog},
		{"stray vectors are ignored", testStrayVectors},
		{"stored chunks keep their vector or place", testChunksSurvive},
		{"vectors match nearest first", testMatchVector},
		{"evidence names the nearest chunk", testEvidenceVector},
		{"vectors are read by chunk, and survive being written back", testReadVectors},
		{"an empty vector leaves the backlog and matches nothing", testEmptyVectors},
		{"a new embedding drops all vectors", testNewEmbedding},

		{"a file's text comes on request", testFileText},
		{"a file is stored once and goes with its last message", testFileLifetime},
		{"a file's chunks wait once", testFileBacklog},
		{"evidence names the nearest file", testFileEvidence},
		{"a file matches its earliest message that passes", testFileMatches},

		{"a memory's entry is written, replaced and dropped", testMemoryEntries},
		{"memories are filtered before limits, and listed by date", testMemoryFilters},
		{"memories match by their weightiest terms", testMemoryTerms},
		{"memories match by vector, among those that pass", testMemoryVectors},
		{"a memory's score adds its terms' weights and its cosine", testMemoryScores},
		{"memories share the backlog and the embedding", testMemoryBacklog},
		{"memories take no part in searches of messages", testMemoriesApart},
		{"collections share no memory", testForeignMemories},

		{"entities are counted, ranked and selected", testEntities},
		{"mentions come newest first", testMentions},
		{"a task comes back as it was written, and takes new states", testTaskRoundTrip},
		{"findings go with their message or its content", testFindingsLifetime},
		{"a memory's mentions change no read", testMemoryMentions},
		{"collections share no findings", testForeignFindings},
		{"findings follow random changes to their messages", testRandomFindings},

		{"a narrowed view has nothing of the rest", testNarrow},
		{"foreign ids read nothing", testForeignReads},
		{"foreign ids write nothing", testForeignWrites},
		{"collections share no file", testForeignFiles},
		{"similar names are different collections", testCollectionNames},
		{"a small collection is not starved by a large one", testSmallBesideLarge},
		{"written collections are listed, and survive a scrub", testCollections},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(newFixture(t, backend, RandomName())) })
	}
}
