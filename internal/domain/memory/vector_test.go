package memory_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/store"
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
		s       = newShelf(t, db, embeddertest.Default(t))
		other   = &renamed{Embedder: embeddertest.Default(t)}
		missing = errors.New("no model")
	)
	s.remember(admin, memory.Input{Text: text})
	s.Store = memory.NewStore((*store.Handle)(db.Store), s.c, func(context.Context) (embedder.Embedder, error) { return other, missing })
	expect := func(when, question string, memories, pending int) {
		t.Helper()
		found, err := s.Recall(t.Context(), admin, memory.Query{Text: question})
		s.must(err)
		if len(found.Memories) != memories || found.Pending != pending {
			t.Errorf("%s, %q gives %+v; want %d memories and %d pending", when, question, found, memories, pending)
		}
	}
	expect("without a model", "cat", 1, 1)
	missing = nil
	expect("with another model", "cat", 1, 1)
	expect("with another model", "who owns a kitten?", 0, 1)
	for _, want := range []int{1, 0} {
		if n, err := s.CatchUp(t.Context()); n != want || err != nil {
			t.Fatalf("catching up embeds %d, with the error %v; want %d", n, err, want)
		}
	}
	expect("once caught up", "who owns a kitten?", 1, 0)
	if other.questions != 3 {
		t.Errorf("%d of 3 questions were embedded as questions", other.questions)
	}
}

func TestAnUpdateKeepsWhatChangedWhileItWasEmbedded(t *testing.T) {
	db := sqlite(t)
	s := newShelf(t, db, nil)
	id := s.remember(admin, memory.Input{Text: "old"}).ID.String()
	meanwhile := sync.OnceFunc(func() {
		_, err := s.Update(t.Context(), admin, id, memory.Change{Metadata: map[string]string{"team": "sales"}})
		s.must(err)
	})
	slow := memory.NewStore((*store.Handle)(db.Store), s.c, func(context.Context) (embedder.Embedder, error) {
		meanwhile()
		return nil, errors.New("no model")
	})
	m, err := slow.Update(t.Context(), admin, id, memory.Change{Text: "new"})
	s.must(err)
	if m.Text != "new" || m.Metadata["team"] != "sales" {
		t.Errorf("the memory is %+v, want both changes", m)
	}
}
