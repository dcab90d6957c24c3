package catchup_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/backlog"
	"github.com/skein/skein/internal/embed/catchup"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/embeddertest"
	"github.com/skein/skein/internal/testkit/governtest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// threadModel is the default model under another name. It notes the texts that it embeds, apart from a calibration's.
type threadModel struct {
	embedder.Embedder
	name   string
	texts  []string
	during func()
}

func (m *threadModel) Model() string { return m.name }

func (m *threadModel) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if !strings.HasPrefix(texts[0], "Your order") {
		m.texts = append(m.texts, texts...)
		if during := m.during; during != nil {
			m.during = nil
			during()
		}
	}
	return m.Embedder.Embed(ctx, texts)
}

type mailbox struct {
	governtest.Collection
	t       graphtest.T
	model   embedder.Embedder
	threads *threadModel
}

func newMailbox(t graphtest.T, s graphtest.Store, e embedder.Embedder) mailbox {
	return mailbox{governtest.NewCollection(t, s), t, e, &threadModel{Embedder: e, name: "strong"}}
}

func (b mailbox) worker() catchup.Worker {
	open := func(context.Context) (embedder.Embedder, error) { return b.threads, nil }
	return catchup.Worker{Worker: backlog.Worker{Model: b.model}, Handle: b.Handle(), ThreadModel: open}
}

func (b mailbox) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatalf("%v", err)
	}
}

// catchUp returns the texts that were embedded for threads, sorted.
func (b mailbox) catchUp() []string {
	b.t.Helper()
	b.threads.texts = nil
	b.must(b.worker().DrainChunks(b.t.Context(), b, func(catchup.Step) {}))
	b.must(b.worker().DrainThreads(b.t.Context(), b, func(catchup.Step) {}))
	return slices.Sorted(slices.Values(b.threads.texts))
}

// terms returns the vocabulary, sorted.
func (b mailbox) terms() (terms []string) {
	groups, err := store.Scan[model.WordGroup](b.t.Context(), b, model.VocabularyRecord, "")
	b.must(err)
	for _, group := range groups {
		terms = append(terms, group.Terms...)
	}
	return slices.Sorted(slices.Values(terms))
}

// vectors returns the digest of each thread's embedded text, sorted.
func (b mailbox) vectors() (digests []string) {
	vectors, err := store.Scan[model.ThreadVector](b.t.Context(), b, model.ThreadVectorRecord, "")
	b.must(err)
	for _, v := range vectors {
		digests = append(digests, v.Digest)
	}
	return slices.Sorted(slices.Values(digests))
}

func mail(minute int, id, text string, references ...string) connectors.Message {
	m := graphtest.Mail(id, text, references...)
	m.Date = time.Date(2026, 1, 5, 9, minute, 0, 0, time.UTC)
	m.Editable = true
	return m
}

func expect(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func TestAVectorFollowsItsThread(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		b := newMailbox(t, s, embeddertest.Default(t))
		letter := mail(0, "letter", "sale")
		letter.Bulk = true
		b.Add(mail(1, "a", "kiln"), letter, graphtest.Line("chat", 0, "hello"))
		expect(t, "at first", b.catchUp(), "kiln")

		b.Add(mail(2, "b", "glaze", "a"), mail(3, "c", "clay", "b"), mail(4, "d", "wheel", "c"))
		expect(t, "while the longer thread waits", b.vectors(), model.Digest("kiln"))
		expect(t, "after replies", b.catchUp(), "kiln glaze clay wheel")

		b.Add(mail(5, "e", "slip", "d"))
		expect(t, "after a fifth message", b.catchUp())

		b.Forget("message", "a")
		expect(t, "in the transaction that forgets a message", b.vectors())
		expect(t, "after forgetting", b.catchUp(), "glaze clay wheel slip")

		b.Hold("c")
		expect(t, "in the transaction that holds a message", b.vectors())
		expect(t, "after the split", b.catchUp(), "glaze", "wheel slip")
		if pending, err := catchup.PendingThreads(t.Context(), b); err != nil || pending != (catchup.Pending{}) {
			t.Errorf("pending: %+v, %v", pending, err)
		}
	})
}

func TestABackdatedReplyDoesNotDisplaceTheOpening(t *testing.T) {
	b := newMailbox(t, graphtest.Open(t, t.TempDir()+"/skein.db"), embeddertest.Default(t))
	opening := mail(30, "a", "kiln")
	opening.Subject = "Help"
	b.Add(opening, mail(31, "b", "glaze", "a"))
	for n := range 45 { // These are more than are read at first.
		b.Add(mail(n%29, fmt.Sprint("early", n), "football", "a"))
	}
	expect(t, "embedded", b.catchUp(), "Help\nkiln glaze")
}

func TestAWordStaysAsLongAsAMessageHasIt(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		b := newMailbox(t, s, embeddertest.Default(t))
		b.Add(mail(1, "a", "the kiln and zorblat"), mail(2, "b", "a kiln for 4 mugs"))
		b.catchUp()
		expect(t, "at first", b.terms(), "kiln", "mug", "zorblat")
		b.Forget("message", "a")
		expect(t, "after forgetting", b.terms(), "kiln", "mug")
		b.Add(mail(2, "b", "bowls"))
		expect(t, "after an edit", b.terms())
		b.catchUp()
		expect(t, "after catching up", b.terms(), "bowl")
	})
}

func TestATermsVectorDoesNotTellWhichWordCameFirst(t *testing.T) {
	s := graphtest.Open(t, t.TempDir()+"/skein.db")
	signs := func(text string) string {
		b := newMailbox(t, s, embeddertest.Default(t))
		b.Add(mail(1, "a", text))
		b.catchUp()
		groups, err := store.Scan[model.WordGroup](t.Context(), b, model.VocabularyRecord, "")
		b.must(err)
		return string(groups[0].Signs)
	}
	if signs("university") != signs("universe") || signs("universe") == signs("bakery") {
		t.Error("the signs do not depend on the term alone")
	}
}

func TestAPieceOfAWordIsNotLearnt(t *testing.T) {
	b := newMailbox(t, graphtest.Open(t, t.TempDir()+"/skein.db"), embeddertest.Default(t))
	b.Add(mail(1, "a", strings.Repeat("1234567\n", 1023)+"a refrigerator")) // The text that is read ends within that word.
	b.catchUp()
	expect(t, "the vocabulary", b.terms())
}

func TestWhatIsForgottenWhileTheModelRunsIsNotStored(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		b := newMailbox(t, s, embeddertest.Default(t))
		b.Add(mail(1, "a", "kiln"), mail(2, "b", "secret", "a"))
		b.must(b.worker().DrainChunks(t.Context(), b, func(catchup.Step) {}))
		b.threads.during = func() { b.Forget("message", "b") }
		for len(b.threads.texts) == 0 {
			_, err := b.worker().StepThreads(t.Context(), b, 10)
			b.must(err)
		}
		expect(t, "after that step", b.vectors())
		expect(t, "after the next", b.catchUp(), "kiln")
	})
}

func TestAnotherThreadModelNeedsAReset(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		b := newMailbox(t, s, embeddertest.Default(t))
		b.Add(mail(1, "a", "kiln"))
		b.catchUp()
		b.Add(mail(2, "b", "glaze"))
		b.threads.name = "stronger"
		err := b.worker().DrainThreads(t.Context(), b, func(catchup.Step) {})
		if _, mismatch := errors.AsType[*backlog.MismatchError](err); !mismatch || !catchup.IsThreadModelError(err) {
			t.Fatalf("DrainThreads = %v", err)
		}
		b.must(backlog.Reset(t.Context(), b, b.model))
		expect(t, "after the reset", b.catchUp(), "glaze", "kiln")
		expect(t, "the vocabulary", b.terms(), "glaze", "kiln")
	})
}

func TestACopyGetsOnlyWhatItsMessagesBearOut(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		from := newMailbox(t, s, embeddertest.Default(t))
		from.Add(mail(1, "a", "kiln"), mail(2, "b", "glaze zorblat"), mail(3, "c", "clay"))
		from.catchUp()
		to := from
		to.Collection = from.In(graphtest.Open(t, t.TempDir()+"/copy.db"))
		to.Add(mail(1, "a", "kiln"), mail(2, "b", "glaze"))
		_, err := embeddertest.EmbedChunks(t.Context(), to, to.model)
		to.must(err)

		to.must(catchup.Copy(t.Context(), from, to))
		expect(t, "the vocabulary", to.terms(), "glaze", "kiln")
		expect(t, "the vectors", to.vectors(), model.Digest("kiln"))
		expect(t, "left to embed", to.catchUp(), "glaze")
	})
}

func TestAnyHistoryEndsAsIfItsLastStateHadComeAtOnce(t *testing.T) {
	e := embeddertest.Default(t)
	words := rapid.SampledFrom(strings.Fields("kiln glaze clay wheel slip mug"))
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		graphtest.CheckProperty(t, 25, 3, func(t *rapid.T) {
			b := newMailbox(t, s, e)
			stored := map[int]connectors.Message{}
			gone := map[int]bool{}
			for range 10 {
				n := rapid.IntRange(0, 5).Draw(t, "message")
				switch action := rapid.IntRange(0, 5).Draw(t, "action"); {
				case action == 0:
					b.catchUp()
				case gone[n]:
				case action == 1 && stored[n].ID != "":
					b.Hold(stored[n].ID)
					delete(stored, n)
					gone[n] = true
				default:
					m := mail(n, fmt.Sprint("m", n), words.Draw(t, "word")+" "+words.Draw(t, "word"))
					if n%3 > 0 {
						m.References = []string{fmt.Sprint("m", n-1)}
					}
					stored[n] = m
					b.Add(m)
				}
				b.Shape() // It checks that nothing derived has outlived its message.
			}
			b.catchUp()
			fresh := newMailbox(t, s, e)
			fresh.Add(slices.Collect(maps.Values(stored))...)
			fresh.catchUp()
			if !slices.Equal(b.vectors(), fresh.vectors()) || !slices.Equal(b.terms(), fresh.terms()) {
				t.Fatalf("got %q and %q, want %q and %q", b.vectors(), b.terms(), fresh.vectors(), fresh.terms())
			}
		})
	})
}
