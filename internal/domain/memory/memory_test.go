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

type fixture struct {
	*memory.Store
	c graphtest.Collection
	t graphtest.T
}

// newFixture has no model if e is nil.
func newFixture(t graphtest.T, s graphtest.Store, e embedder.Embedder) fixture {
	c := s.NewCollection(t)
	return fixture{memory.NewStore(c, func(context.Context) (embedder.Embedder, error) {
		if e == nil {
			return nil, errors.New("no model")
		}
		return e, nil
	}), c, t}
}

func sqlite(t *testing.T) graphtest.Store { return graphtest.Open(t, t.TempDir()+"/skein.db") }

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("%v", err)
	}
}

func (f fixture) remember(by memory.Agent, d memory.Input) *memory.Receipt {
	f.t.Helper()
	r, err := f.Remember(f.t.Context(), by, d, lookup.Stored)
	f.must(err)
	return r
}

func (f fixture) recall(by memory.Agent, q memory.Query) (texts string, withheld int) {
	f.t.Helper()
	found, err := f.Recall(f.t.Context(), by, q)
	f.must(err)
	var all []string
	for _, m := range found.Memories {
		all = append(all, m.Text)
	}
	return strings.Join(all, " | "), found.Withheld
}

func (f fixture) expect(by memory.Agent, q memory.Query, want string) {
	f.t.Helper()
	if got, _ := f.recall(by, q); got != want {
		f.t.Fatalf("%s recalls %q for %+v, want %q", by.Name, got, q, want)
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
		f := newFixture(t, store, embeddertest.Default(t))
		for n := 1; n <= 8; n++ {
			f.remember(admin, fact(fmt.Sprintf("Quote %d says that it is $299.", n), n))
		}
		loose := f.remember(admin, memory.Input{Text: "The Pro plan's price is $299.", Observed: day(1)})
		f.remember(admin, memory.Input{Text: "Ada has a cat."})
		r := f.remember(admin, fact("The Pro plan's price is $349.", 10))
		if r.Repeat || len(r.Supersedes) != 1 || len(r.Similar) != 1 || r.Similar[0].ID != loose.ID {
			t.Fatalf("the receipt is %+v; want no repeat, one superseded, and the loose one as similar", r)
		}
		again := fact("the pro plan's price is $349", 10)
		again.Supersedes = []string{loose.ID.String()}
		if !f.remember(admin, again).Repeat {
			t.Error("the same words are no repeat")
		}
		if got, withheld := f.recall(admin, memory.Query{Text: "what does Pro cost?"}); got != r.Text || withheld != 9 {
			t.Errorf("recall gives %q and withholds %d", got, withheld)
		}
		f.expect(admin, memory.Query{Text: "quote", Keyword: true}, r.Text)
		f.expect(admin, memory.Query{Key: "Price", AsOf: day(9)}, "Quote 8 says that it is $299.")
	})
}

func TestArrivalDoesNotMatter(t *testing.T) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "30"),
		flag.Set("rapid.nofailfile", "true")); err != nil {
		t.Fatal(err)
	}
	store := sqlite(t)
	rapid.Check(t, func(t *rapid.T) {
		var inputs []memory.Input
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
			inputs = append(inputs, d)
		}
		f := newFixture(t, store, nil)
		for _, d := range rapid.Permutation(inputs).Draw(t, "arrival") {
			f.remember(admin, d)
		}
		for n, want := range current {
			f.expect(admin, memory.Query{AsOf: day(n)}, want)
		}
		f.expect(admin, memory.Query{}, current[5])
	})
}

func TestNewerIsNotStronger(t *testing.T) {
	f := newFixture(t, sqlite(t), nil)
	bot := agent("bot")
	policy := fact("No refunds.", 1)
	remark := fact("Refunds are fine.", 2)
	policy.Authority = model.Approved
	remark.Authority = model.Approved
	approved := f.remember(admin, policy)
	r := f.remember(bot, remark)
	if r.Status != memory.InReview || r.Authority != model.Normal || r.ConflictsWith != approved.ID {
		t.Fatalf("the remark is %+v", r)
	}
	f.expect(bot, memory.Query{}, policy.Text)
	_, err := f.Remember(t.Context(), bot, memory.Input{Text: "So refund Bob.", Sources: []string{r.ID.String()}}, lookup.Stored)
	refused(t, usererr.Invalid, err)
	_, err = f.Update(t.Context(), bot, approved.ID.String(), memory.Change{Text: remark.Text})
	refused(t, usererr.Forbidden, err)

	_, err = f.Release(t.Context(), admin, []model.ID{r.ID})
	f.must(err)
	f.expect(bot, memory.Query{}, remark.Text)
}

func TestWhoSeesWhat(t *testing.T) {
	f := newFixture(t, sqlite(t), nil)
	ada := agent("ada")
	ben := agent("ben")
	ada.Vault = true
	f.remember(ben, fact("shared", 1))
	own := fact("private", 2)
	own.Visibility = "agent"
	private := f.remember(ada, own)
	f.remember(ada, memory.Input{Text: "secret", Type: memory.Vault, Observed: day(3), Metadata: map[string]string{"of": "bank"}})
	f.remember(ada, memory.Input{Text: "over", Expires: day(5), Observed: day(4)})

	f.expect(ada, memory.Query{}, "secret | private")
	f.expect(ada, memory.Query{Metadata: map[string]string{"of": "bank"}}, "secret")
	f.expect(ben, memory.Query{}, "shared")
	for by, want := range map[*memory.Agent]int{&ada: 2, &ben: 1} {
		if n, err := f.Count(t.Context(), *by); n != want || err != nil {
			t.Errorf("%s counts %d memories, with the error %v; want %d", by.Name, n, err, want)
		}
	}
	f.expect(admin, memory.Query{AsOf: day(4)}, "over | shared")
	_, err := f.Get(t.Context(), ben, private.ID.String(), nil)
	refused(t, usererr.NotFound, err)
	for _, d := range []memory.Input{{Text: "x", Type: memory.Vault}, {Text: "x", Pinned: true}} {
		_, err = f.Remember(t.Context(), ben, d, lookup.Stored)
		refused(t, usererr.Forbidden, err)
	}
}

func TestFeedbackMovesRankWithinBounds(t *testing.T) {
	f := newFixture(t, sqlite(t), nil)
	f.remember(admin, memory.Input{Text: "red glaze", Observed: day(1)})
	f.remember(admin, memory.Input{Text: "blue glaze", Observed: day(3)})
	green := f.remember(admin, memory.Input{Text: "green glaze", Observed: day(2)})
	for range 30 {
		_, err := f.Rate(t.Context(), admin, green.ID.String(), true)
		f.must(err)
	}
	f.expect(admin, memory.Query{Text: "red glaze"}, "red glaze | green glaze | blue glaze")
}

func TestWhyNamesEachWriter(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		f := newFixture(t, store, nil)
		f.c.Add(graphtest.Mail("m", "the lease is signed"))
		source := "m"
		want := []string{"local"}
		for _, name := range []string{"a", "b", "c", "d"} {
			source = f.remember(agent(name), memory.Input{Text: name, Sources: []string{source}}).ID.String()
			want = append(want, name+"/1")
		}
		hops, err := f.Why(t.Context(), agent("e"), source, nil)
		f.must(err)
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
	f := newFixture(t, sqlite(t), nil)
	var last []string
	for n := 9; n > 5; n-- {
		last = []string{f.remember(admin, memory.Input{Text: fmt.Sprint(n), Observed: day(n), Supersedes: last}).ID.String()}
		f.expect(admin, memory.Query{}, fmt.Sprint(n))
	}
}
