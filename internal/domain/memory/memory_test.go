package memory_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/embeddertest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

var admin = memory.Agent{Name: "ops", Writer: "ops/1", Trust: model.Approved, Admin: true}

func agent(name string) memory.Agent {
	return memory.Agent{Name: name, Writer: name + "/1", Trust: model.Normal}
}

func day(n int) time.Time { return time.Date(2026, 1, n, 12, 0, 0, 0, time.UTC) }

func fact(text string, observed int) memory.Input {
	return memory.Input{Text: text, Subject: "Pro plan", Key: "price", Observed: day(observed)}
}

type shelf struct {
	*memory.Store
	c graphtest.Collection
	t graphtest.T
}

// newShelf has no model if e is nil.
func newShelf(t graphtest.T, s graphtest.Store, e embedder.Embedder) shelf {
	c := s.NewCollection(t)
	return shelf{memory.NewStore((*store.Handle)(s.Store), c, func(context.Context) (embedder.Embedder, error) {
		if e == nil {
			return nil, errors.New("no model")
		}
		return e, nil
	}), c, t}
}

func sqlite(t *testing.T) graphtest.Store { return graphtest.Open(t, t.TempDir()+"/skein.db") }

func (s shelf) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("%v", err)
	}
}

func (s shelf) remember(by memory.Agent, d memory.Input) *memory.Receipt {
	s.t.Helper()
	r, err := s.Remember(s.t.Context(), by, d, lookup.Stored)
	s.must(err)
	return r
}

func (s shelf) recall(by memory.Agent, q memory.Query) (texts string, withheld int) {
	s.t.Helper()
	found, err := s.Recall(s.t.Context(), by, q)
	s.must(err)
	var all []string
	for _, m := range found.Memories {
		all = append(all, m.Text)
	}
	return strings.Join(all, " | "), found.Withheld
}

func (s shelf) expect(by memory.Agent, q memory.Query, want string) {
	s.t.Helper()
	if got, _ := s.recall(by, q); got != want {
		s.t.Fatalf("%s recalls %q for %+v, want %q", by.Name, got, q, want)
	}
}

func refused(t *testing.T, kind usererr.Kind, err error) {
	t.Helper()
	if own, _ := errors.AsType[*usererr.Error](err); own == nil || own.Kind != kind {
		t.Errorf("got %v, want an error of kind %d", err, kind)
	}
}

func TestOneNewValueRetiresManyOld(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := newShelf(t, store, embeddertest.Default(t))
		for n := 1; n <= 8; n++ {
			s.remember(admin, fact(fmt.Sprintf("Quote %d says that it is $299.", n), n))
		}
		loose := s.remember(admin, memory.Input{Text: "The Pro plan's price is $299.", Observed: day(1)})
		s.remember(admin, memory.Input{Text: "Ada has a cat."})
		r := s.remember(admin, fact("The Pro plan's price is $349.", 10))
		if r.Repeat || len(r.Supersedes) != 1 || len(r.Similar) != 1 || r.Similar[0].ID != loose.ID {
			t.Fatalf("the receipt is %+v; want no repeat, one superseded, and the loose one as similar", r)
		}
		again := fact("the pro plan's price is $349", 10)
		again.Supersedes = []string{loose.ID.String()}
		if !s.remember(admin, again).Repeat {
			t.Error("the same words are no repeat")
		}
		if got, withheld := s.recall(admin, memory.Query{Text: "what does Pro cost?"}); got != r.Text || withheld != 9 {
			t.Errorf("recall gives %q and withholds %d", got, withheld)
		}
		s.expect(admin, memory.Query{Text: "quote", Keyword: true}, r.Text)
		s.expect(admin, memory.Query{Key: "Price", AsOf: day(9)}, "Quote 8 says that it is $299.")
	})
}

func TestArrivalDoesNotMatter(t *testing.T) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "30"), flag.Set("rapid.nofailfile", "true")); err != nil {
		t.Fatal(err)
	}
	store := sqlite(t)
	rapid.Check(t, func(t *rapid.T) {
		var drafts []memory.Input
		current := map[int]string{}
		strongest := model.Casual
		for n := 1; n <= 5; n++ {
			d := fact(rapid.SampledFrom([]string{"Text me", "Call me", "Mail me"}).Draw(t, "text"), n)
			d.Authority = rapid.SampledFrom([]model.Authority{model.Casual, model.Normal, model.Approved}).Draw(t, "authority")
			current[n] = current[n-1]
			if d.Authority.Rank() >= strongest.Rank() {
				current[n] = d.Text
				strongest = d.Authority
			}
			drafts = append(drafts, d)
		}
		s := newShelf(t, store, nil)
		for _, d := range rapid.Permutation(drafts).Draw(t, "arrival") {
			s.remember(admin, d)
		}
		for n, want := range current {
			s.expect(admin, memory.Query{AsOf: day(n)}, want)
		}
		s.expect(admin, memory.Query{}, current[5])
	})
}

func TestNewerIsNotStronger(t *testing.T) {
	s := newShelf(t, sqlite(t), nil)
	bot := agent("bot")
	policy := fact("No refunds.", 1)
	remark := fact("Refunds are fine.", 2)
	policy.Authority, remark.Authority = model.Approved, model.Approved
	approved := s.remember(admin, policy)
	r := s.remember(bot, remark)
	if r.Status != memory.InReview || r.Authority != model.Normal || r.ConflictsWith != approved.ID {
		t.Fatalf("the remark is %+v", r)
	}
	s.expect(bot, memory.Query{}, policy.Text)
	_, err := s.Remember(t.Context(), bot, memory.Input{Text: "So refund Bob.", Sources: []string{r.ID.String()}}, lookup.Stored)
	refused(t, usererr.Invalid, err)
	_, err = s.Update(t.Context(), bot, approved.ID.String(), memory.Change{Text: remark.Text})
	refused(t, usererr.Forbidden, err)

	_, err = s.Release(t.Context(), admin, []model.ID{r.ID})
	s.must(err)
	s.expect(bot, memory.Query{}, remark.Text)
}

func TestWhoSeesWhat(t *testing.T) {
	s := newShelf(t, sqlite(t), nil)
	ada := agent("ada")
	ben := agent("ben")
	ada.Vault = true
	s.remember(ben, fact("shared", 1))
	own := fact("private", 2)
	own.Visibility = "agent"
	private := s.remember(ada, own)
	s.remember(ada, memory.Input{Text: "secret", Type: memory.Vault, Observed: day(3), Metadata: map[string]string{"of": "bank"}})
	s.remember(ada, memory.Input{Text: "over", Expires: day(5), Observed: day(4)})

	s.expect(ada, memory.Query{}, "secret | private")
	s.expect(ada, memory.Query{Metadata: map[string]string{"of": "bank"}}, "secret")
	s.expect(ben, memory.Query{}, "shared")
	for by, want := range map[memory.Agent]int{ada: 2, ben: 1} {
		if n, err := s.Count(t.Context(), by); n != want || err != nil {
			t.Errorf("%s counts %d memories, with the error %v; want %d", by.Name, n, err, want)
		}
	}
	s.expect(admin, memory.Query{AsOf: day(4)}, "over | shared")
	_, err := s.Get(t.Context(), ben, private.ID.String(), nil)
	refused(t, usererr.NotFound, err)
	for _, d := range []memory.Input{{Text: "x", Type: memory.Vault}, {Text: "x", Pinned: true}} {
		_, err = s.Remember(t.Context(), ben, d, lookup.Stored)
		refused(t, usererr.Forbidden, err)
	}
}

func TestFeedbackMovesRankWithinBounds(t *testing.T) {
	s := newShelf(t, sqlite(t), nil)
	s.remember(admin, memory.Input{Text: "red glaze", Observed: day(1)})
	s.remember(admin, memory.Input{Text: "blue glaze", Observed: day(3)})
	green := s.remember(admin, memory.Input{Text: "green glaze", Observed: day(2)})
	for range 30 {
		_, err := s.Rate(t.Context(), admin, green.ID.String(), true)
		s.must(err)
	}
	s.expect(admin, memory.Query{Text: "red glaze"}, "red glaze | green glaze | blue glaze")
}

func TestWhyNamesEachWriter(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := newShelf(t, store, nil)
		s.c.Add(graphtest.Mail("m", "the lease is signed"))
		source := "m"
		want := []string{"local"}
		for _, name := range []string{"a", "b", "c", "d"} {
			source = s.remember(agent(name), memory.Input{Text: name, Sources: []string{source}}).ID.String()
			want = append(want, name+"/1")
		}
		hops, err := s.Why(t.Context(), agent("e"), source, nil)
		s.must(err)
		var got []string
		for _, hop := range slices.Backward(hops) {
			got = append(got, hop.Writer)
		}
		if !slices.Equal(got, want) || hops[4].MessageID != "m" || hops[4].Depth != 4 {
			t.Errorf("the hops are %+v, want the writers %v", hops, want)
		}
	})
}

func TestNamingWhatIsSupersededOutweighsDates(t *testing.T) {
	s := newShelf(t, sqlite(t), nil)
	var last []string
	for n := 9; n > 5; n-- {
		last = []string{s.remember(admin, memory.Input{Text: fmt.Sprint(n), Observed: day(n), Supersedes: last}).ID.String()}
		s.expect(admin, memory.Query{}, fmt.Sprint(n))
	}
}
