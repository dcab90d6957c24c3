package memory_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/embed/backlog"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/testkit/embeddertest"
)

// renamed is a model under another identity, which counts the questions that it is asked.
type renamed struct {
	embedder.Embedder
	questions int
}

func (*renamed) Model() string { return "another" }

func (r *renamed) EmbedQuestion(ctx context.Context, question string) ([]float32, error) {
	r.questions++
	return r.Embedder.EmbedQuestion(ctx, question)
}

func TestWordsServeWhileTheModelChanges(t *testing.T) {
	const text = "Ada has a cat."
	var (
		db      = sqlite(t)
		f       = newFixture(t, db, embeddertest.Default(t))
		other   = &renamed{Embedder: embeddertest.Default(t)}
		missing = errors.New("no model")
	)
	f.remember(admin, memory.Input{Text: text})
	f.Store = memory.NewStore(f.c, func(context.Context) (embedder.Embedder, error) {
		return other, missing
	})
	expect := func(when, question string, memories, pending int) {
		t.Helper()
		found, err := f.Recall(t.Context(), admin, memory.Query{Text: question})
		f.must(err)
		if len(found.Memories) != memories || found.Pending != pending {
			t.Errorf("%s, %q gives %+v; want %d memories and %d pending", when, question, found, memories, pending)
		}
	}
	expect("without a model", "cat", 1, 1)
	missing = nil
	expect("with another model", "cat", 1, 1)
	expect("with another model", "who owns a kitten?", 0, 1)
	f.must(backlog.Reset(t.Context(), f.c, other))
	expect("after the reset", "cat", 1, 1)
	for _, want := range []int{1, 0} {
		if n, err := embeddertest.EmbedChunks(t.Context(), f.c, other); n != want || err != nil {
			t.Fatalf("catching up embeds %d, with the error %v; want %d", n, err, want)
		}
	}
	expect("once caught up", "who owns a kitten?", 1, 0)
	if other.questions != 1 {
		t.Errorf("%d questions were embedded as questions, want the one that had vectors to meet", other.questions)
	}
}

func TestAnUpdateKeepsWhatChangedWhileItWasEmbedded(t *testing.T) {
	db := sqlite(t)
	f := newFixture(t, db, nil)
	id := f.remember(admin, memory.Input{Text: "old"}).ID.String()
	meanwhile := sync.OnceFunc(func() {
		_, err := f.Update(t.Context(), admin, id, memory.Change{Metadata: map[string]string{"team": "sales"}})
		f.must(err)
	})
	slow := memory.NewStore(f.c, func(context.Context) (embedder.Embedder, error) {
		meanwhile()
		return nil, errors.New("no model")
	})
	m, err := slow.Update(t.Context(), admin, id, memory.Change{Text: "new"})
	f.must(err)
	if m.Text != "new" || m.Metadata["team"] != "sales" {
		t.Errorf("the memory is %+v, want both changes", m)
	}
}

func TestSimilarMemoriesAreFoundBehindExpiredOnes(t *testing.T) {
	f := newFixture(t, sqlite(t), embeddertest.Default(t))
	for n := range 12 {
		f.remember(admin, memory.Input{Text: fmt.Sprintf("The shop opens at nine on day %d.", n), Expires: day(1)})
	}
	current := f.remember(admin, memory.Input{Text: "Our shop's doors open at ten."})
	similar := f.remember(admin, memory.Input{Text: "The shop opens at nine on day 12."}).Similar
	if len(similar) != 1 || similar[0].ID != current.ID {
		t.Errorf("the similar memories are %+v, want only the current one", similar)
	}
}
