package memory_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/testkit/embeddertest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func factFor(user, text string, observed int) memory.Input {
	in := fact(text, observed)
	in.User = user
	return in
}

func of(users ...string) memory.Query { return memory.Query{Users: users} }

func boundTo(user string) memory.Agent {
	a := agent("app")
	a.User = user
	return a
}

func (f fixture) periods(by memory.Agent, id model.ID) string {
	f.t.Helper()
	h, err := f.History(f.t.Context(), by, id.String(), nil)
	f.must(err)
	var lines []string
	for _, p := range h.Periods {
		value := h.Values[slices.IndexFunc(h.Values, func(m memory.Memory) bool { return m.ID == p.ID })]
		lines = append(lines, fmt.Sprint(value.Text, " from ", p.From.Day()))
	}
	return strings.Join(lines, ", ")
}

func (f fixture) expectCount(by memory.Agent, want int) {
	f.t.Helper()
	got, err := f.Count(f.t.Context(), by)
	f.must(err)
	if got != want {
		f.t.Fatalf("%s counts %d memories, want %d", by.Name, got, want)
	}
}

func TestAUsersValueShadowsTheSharedOneForThatUserAlone(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, db graphtest.Store) {
		f := newFixture(t, db, nil)
		list := f.remember(admin, fact("$299", 1))
		alice := f.remember(admin, factFor("Alice@Example.com", "$199", 2))
		f.remember(admin, factFor("Bob", "$249", 3))
		f.remember(admin, fact("$349", 4))
		if !slices.Equal(alice.Supersedes, []model.ID{list.ID}) || alice.User != "alice@example.com" {
			t.Errorf("the receipt is %+v", alice)
		}
		f.expect(admin, of(), "$349")
		f.expect(admin, of("ALICE@example.com"), "$199")
		f.expect(admin, of("Bob"), "$249")
		f.expect(admin, of("bob"), "$349")
		f.expect(admin, of("alice@example.com", "Bob"), "$249") // as one person's handles
		f.expect(admin, memory.Query{AllUsers: true}, "$349 | $249 | $199")
		f.expect(admin, memory.Query{Users: []string{"Bob"}, AsOf: day(2)}, "$299")
		f.expect(boundTo("Bob"), memory.Query{Text: "349", Limit: 5}, "$249")
		f.expectCount(admin, 3)
		f.expectCount(boundTo("Bob"), 1)

		for user, want := range map[string]bool{"ALICE@example.com": true, "Bob": true, "bob": false, "": false} {
			if got, err := memory.HasAny(t.Context(), f.c, []string{user}); err != nil || got != want {
				t.Errorf("%q has a memory: %v, %v", user, got, err)
			}
		}
		f.edit(func(e *memory.Edit) { e.Forget(e.OfUsers([]string{"ALICE@example.com", "slack:U1"})) })
		f.expect(admin, memory.Query{AllUsers: true}, "$349 | $249")
		f.c.Shape()
	})
}

func TestTheSharedValueReturnsWhenAUsersExpires(t *testing.T) {
	f := newFixture(t, sqlite(t), nil)
	f.remember(admin, fact("$299", 1))
	offer := factFor("ada", "$199", 2)
	offer.Expires = day(5)
	id := f.remember(admin, offer).ID
	f.expect(admin, of("ada"), "$299")
	f.expect(admin, memory.Query{Users: []string{"ada"}, AsOf: day(3)}, "$199")
	if got, want := f.periods(admin, id), "$299 from 1, $199 from 2, $299 from 5"; got != want {
		t.Errorf("the periods are %q, want %q", got, want)
	}
}

func TestAUsersValueShadowsNothingStronger(t *testing.T) {
	f := newFixture(t, sqlite(t), nil)
	policy := fact("No discounts.", 1)
	policy.Authority = model.Approved
	f.remember(admin, policy)
	f.remember(boundTo("ada"), fact("Half price.", 2))
	f.expect(boundTo("ada"), of(), "Half price. | No discounts.")
}

func TestWhatCrossesBetweenUsersIsRefused(t *testing.T) {
	f := newFixture(t, sqlite(t), nil)
	shared := f.remember(agent("app"), fact("$299", 1)).ID
	secret := []string{f.remember(admin, factFor("alice", "$199", 2)).ID.String()}
	bob := boundTo("bob")
	for _, c := range []struct {
		by   memory.Agent
		in   memory.Input
		want usererr.Kind
	}{
		{admin, memory.Input{Sources: secret}, usererr.Invalid},
		{admin, memory.Input{Sources: secret, User: "bob"}, usererr.Invalid},
		{admin, memory.Input{Supersedes: secret}, usererr.Invalid},
		{admin, memory.Input{User: "bob", Pinned: true}, usererr.Invalid},
		{admin, memory.Input{User: " "}, usererr.Invalid},
		{admin, memory.Input{User: strings.Repeat("x", 501)}, usererr.Invalid},
		{bob, memory.Input{User: "alice"}, usererr.Forbidden},
		{bob, memory.Input{Sources: secret}, usererr.NotFound},
		{bob, memory.Input{Supersedes: secret}, usererr.NotFound},
	} {
		c.in.Text = "x"
		_, err := f.Remember(t.Context(), c.by, c.in, lookup.Stored)
		refused(t, c.want, err)
	}
	for _, q := range []memory.Query{of("alice"), {AllUsers: true}} {
		_, err := f.Recall(t.Context(), bob, q)
		refused(t, usererr.Forbidden, err)
	}
	_, err := f.Rate(t.Context(), bob, shared.String(), false)
	refused(t, usererr.Forbidden, err)
	f.edit(func(e *memory.Edit) { e.ForgetAs(bob, e.IDs()) })
	f.expectCount(admin, 2)
}

func TestOnlyTheSameUsersMemoriesAreSimilar(t *testing.T) {
	f := newFixture(t, sqlite(t), embeddertest.Default(t))
	f.remember(admin, memory.Input{Text: "The discount is 30%.", User: "alice"})
	if r := f.remember(admin, memory.Input{Text: "The discount is 30%.", User: "bob"}); r.Repeat || len(r.Similar) > 0 {
		t.Errorf("Bob's receipt is %+v", r)
	}
	if r := f.remember(admin, memory.Input{Text: "The discount is 5%."}); len(r.Similar) > 0 {
		t.Errorf("the shared receipt is %+v", r)
	}
	if r := f.remember(admin, memory.Input{Text: "The discount is 20%.", User: "alice"}); len(r.Similar) != 2 {
		t.Errorf("Alice's receipt is %+v", r)
	}
}

// everythingFor returns all that an agent can read, starting from some ids.
func (f fixture) everythingFor(by memory.Agent, ids []model.ID) string {
	ctx := f.t.Context()
	var all []any
	add := func(value any, err error) { all = append(all, value, fmt.Sprint(err)) }
	for _, q := range []memory.Query{{}, {Past: true}, {Text: "red", Limit: 5}, {AsOf: day(3)}} {
		add(f.Recall(ctx, by, q))
	}
	add(f.Count(ctx, by))
	add(f.Waiting(ctx, by))
	for _, id := range ids {
		add(f.History(ctx, by, id.String(), nil))
		add(f.Why(ctx, by, id.String(), nil))
	}
	text, err := json.Marshal(all)
	f.must(err)
	return string(text)
}

// Nothing that is done for Alice changes anything that Bob can read, whatever his role.
func TestOneUserNeverNoticesAnother(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, db graphtest.Store) {
		graphtest.CheckProperty(t, 15, 1, func(t *rapid.T) {
			h := &history{fixture: newFixture(t, db, nil), draw: t}
			h.c.Add(graphtest.Mail("m1", "one"))
			h.messages = h.c.All()
			h.ids = []model.ID{h.remember(admin, fact("first", 1)).ID}
			write := func(by memory.Agent, user string) {
				in := h.input(by)
				in.User = user
				receipt, err := h.Remember(t.Context(), by, in, lookup.Stored)
				h.mayRefuse(receipt, err)
				if err == nil {
					h.ids = model.Distinct(append(h.ids, receipt.ID))
				}
			}
			for range 6 {
				write(oneOf(h, admin, agent("app")), oneOf(h, "", "bob"))
			}
			bob := boundTo("bob")
			alice := boundTo("alice")
			bob.Admin = h.sometimes()
			alice.Admin = h.sometimes()
			known := slices.Clone(h.ids)
			before := h.everythingFor(bob, known)
			for range 6 {
				write(oneOf(h, admin, alice), oneOf(h, "alice", "alice@example.com"))
				id := h.memory()
				oneOf(h,
					func() { h.mayRefuse(h.Rate(t.Context(), alice, id.String(), true)) },
					func() { h.mayRefuse(h.Update(t.Context(), alice, id.String(), memory.Change{Text: "red"})) },
					func() { h.mayRefuse(h.Retract(t.Context(), alice, id.String())) },
					func() { h.mayRefuse(h.Release(t.Context(), alice, []model.ID{id})) },
					func() { h.edit(func(e *memory.Edit) { e.ForgetAs(alice, []model.ID{id}) }) },
				)()
			}
			if after := h.everythingFor(bob, known); after != before {
				t.Fatalf("Bob read\n%s\nand now reads\n%s", before, after)
			}
			found, err := h.GetAll(t.Context(), bob, h.ids, nil)
			h.must(err)
			for id := range found {
				if !slices.Contains(known, id) {
					t.Fatalf("Bob gets %+v", found[id])
				}
			}
		})
	})
}

// A program's ids of users are no reason for one write to read them all.
func TestAWriteReadsNoOtherUsersValues(t *testing.T) {
	f := newFixture(t, sqlite(t), nil)
	var inputs []memory.Input
	for n := range 50 {
		inputs = append(inputs, factFor(fmt.Sprint("user", n), "$199", 2))
	}
	_, err := f.RememberAll(t.Context(), admin, inputs, lookup.Stored)
	f.must(err)
	shared := f.remember(admin, fact("$299", 1))
	read, err := memory.ClosureSize(t.Context(), f.c, shared.ID, "user7")
	f.must(err)
	if read != 2 {
		t.Errorf("the shared value comes with %d memories, want itself and the user's", read)
	}
}

func TestUsersAndStartsInAnyOrder(t *testing.T) {
	db := sqlite(t)
	graphtest.CheckProperty(t, 25, 0, func(t *rapid.T) {
		var inputs []memory.Input
		for n := 1; n <= 6; n++ {
			in := factFor(rapid.SampledFrom([]string{"", "ada", "ben"}).Draw(t, "user"), fmt.Sprint("$", n), n)
			in.Authority = rapid.SampledFrom([]model.Authority{model.Casual, model.Normal}).Draw(t, "authority")
			in.Starts = rapid.SampledFrom([]time.Time{{}, {}, day(4), day(8), farAhead}).Draw(t, "starts")
			inputs = append(inputs, in)
		}
		answers := func(inputs []memory.Input) (all []string) {
			f := newFixture(t, db, nil)
			_, err := f.RememberAll(t.Context(), admin, inputs, lookup.Stored)
			f.must(err)
			for _, asOf := range []time.Time{{}, day(3), day(7), farAhead} {
				for _, user := range []string{"", "ada", "ben"} {
					texts, withheld := f.recall(admin, memory.Query{Users: []string{user}, AsOf: asOf})
					all = append(all, fmt.Sprint(texts, withheld))
				}
			}
			return all
		}
		want := answers(inputs)
		if got := answers(rapid.Permutation(inputs).Draw(t, "arrival")); !slices.Equal(got, want) {
			t.Fatalf("the answers are %q, and in the order observed %q", got, want)
		}
	})
}

func TestAMemoryOfAUsersConversationIsThatUsers(t *testing.T) {
	f := newFixture(t, sqlite(t), nil)
	var drawn []memory.Drawn
	for n, text := range []string{"I drink tea", "I drink coffee"} {
		turn := graphtest.Line(fmt.Sprint("turn", n), n, text)
		turn.Conversation = fmt.Sprint("session", n)
		turn.From = connectors.Address{Name: "user"}
		turn.OwnText = text
		turn.User = "alice"
		turn.Role = "user"
		f.c.Add(turn)
		quotes := []memory.Quote{{f.c.All()[n].ID, text}}
		drawn = append(drawn, memory.Drawn{Text: text, Key: "drink", Quotes: quotes})
	}
	f.drawAll("run", drawn...)
	f.expect(admin, of(), "")
	f.expect(admin, of("alice"), "I drink coffee")

	drawn[0].User = "bob"
	refused(t, usererr.Invalid, f.drawAll("run", drawn[0])[0].Dropped)
	in := memory.Input{Text: "She drinks tea.", Sources: []string{f.c.All()[0].ID.String()}}
	_, err := f.Remember(t.Context(), admin, in, lookup.Stored)
	refused(t, usererr.Invalid, err)
	_, err = f.Remember(t.Context(), boundTo("bob"), in, lookup.Stored)
	refused(t, usererr.NotFound, err)
}
