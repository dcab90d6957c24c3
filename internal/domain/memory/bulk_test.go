package memory_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/testkit/embeddertest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func (f fixture) rememberAll(by memory.Agent, inputs []memory.Input) []*memory.Receipt {
	f.t.Helper()
	receipts, err := f.RememberAll(f.t.Context(), by, inputs, lookup.Stored)
	f.must(err)
	return receipts
}

// many returns the inputs that a function makes of the numbers below count.
func many(count int, input func(n int) memory.Input) []memory.Input {
	inputs := make([]memory.Input, count)
	for n := range inputs {
		inputs[n] = input(n)
	}
	return inputs
}

func TestABulkWriteIsLikeSingleOnes(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, db graphtest.Store) {
		inputs := []memory.Input{
			fact("$299", 2), fact("$349", 3), fact("$199", 1), fact("$299.", 4),
			{Text: "a", Key: "k"},
			{Text: "b", Key: "k"},
		}
		describe := func(r *memory.Receipt) string { return fmt.Sprint(r.Text, r.Status, r.Repeat, len(r.Supersedes)) }
		bulk := newFixture(t, db, nil)
		single := newFixture(t, db, nil)
		for i, receipt := range bulk.rememberAll(admin, inputs) {
			if got, want := describe(receipt), describe(single.remember(admin, inputs[i])); got != want {
				t.Errorf("receipt %d is %q, want %q", i, got, want)
			}
		}
		bulk.expect(admin, memory.Query{}, "b | $299")
		if commits := bulk.c.Now().Revision; commits != 1 {
			t.Errorf("it took %d commits, want 1", commits)
		}
	})
}

func TestARefusedBulkWriteLeavesNothing(t *testing.T) {
	f := newFixture(t, sqlite(t), nil)
	_, err := f.RememberAll(t.Context(), admin, []memory.Input{{Text: "a"}, {Text: "b", Sources: []string{"absent"}}},
		lookup.Stored)
	refused(t, usererr.NotFound, err)
	if bad, _ := errors.AsType[*memory.InputError](err); bad == nil || bad.Index != 1 {
		t.Errorf("the error %v does not name the second input", err)
	}
	_, err = f.RememberAll(t.Context(), admin, slices.Repeat([]memory.Input{{Text: "a"}}, memory.MaxBulk+1), lookup.Stored)
	refused(t, usererr.Invalid, err)
	f.rememberAll(admin, nil)
	if state := f.c.Now(); state.Revision != 0 {
		t.Errorf("the collection was written: %+v", state)
	}
}

func TestABulkWriteLeavesItsVectorsToTheBacklog(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, db graphtest.Store) {
		e := embeddertest.Default(t)
		f := newFixture(t, db, e)
		inputs := many(250, func(n int) memory.Input { return memory.Input{Text: fmt.Sprint("Invoice ", n, " is paid.")} })
		f.rememberAll(admin, append(inputs, memory.Input{Text: "Ada has a cat."}))
		question := memory.Query{Text: "kitten owner", Limit: 1}
		found, err := f.Recall(t.Context(), admin, question)
		if err != nil || len(found.Memories) != 0 || found.Pending != 251 {
			t.Errorf("before the backlog is done, recall gives %+v, %v", found, err)
		}
		embedded, err := embeddertest.EmbedChunks(t.Context(), f.c, e)
		if embedded != 251 || err != nil {
			t.Errorf("the backlog had %d chunks, with the error %v", embedded, err)
		}
		f.expect(admin, question, "Ada has a cat.")
	})
}
