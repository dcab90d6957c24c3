package people_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/testkit/graphtest"
)

var (
	adaAtWork = connectors.Address{Address: "ada@work.example", Name: "Ada Park"}
	adaAtHome = connectors.Address{Address: "ada@home.example", Name: "Ada Park"}
	adaInChat = connectors.Address{Address: "slack:U1", Name: "Parky", Email: "ada@work.example"}
	ben       = connectors.Address{Address: "ben@work.example", Name: "Ben Okoro"}
)

// sentBy returns a message from one address to others. Each number gives another message, a day later.
func sentBy(n int, from connectors.Address, to ...connectors.Address) connectors.Message {
	m := graphtest.Mail(fmt.Sprint("m", n), "Hello.")
	if strings.HasPrefix(from.Address, "slack:") {
		m = graphtest.Line(fmt.Sprint("m", n), 0, "Hello.")
	}
	m.Date = time.Date(2026, 1, 1+n, 9, 0, 0, 0, time.UTC)
	m.From = from
	m.To = to
	return m
}

func loadList(t *testing.T, c graphtest.Collection) *people.List {
	t.Helper()
	list, err := people.LoadList(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return list
}

// joined describes the people who have several handles.
func joined(list *people.List) string {
	var all []string
	for _, p := range list.People {
		var addresses []string
		for _, h := range p.Handles {
			addresses = append(addresses, h.Address)
		}
		if len(addresses) > 1 {
			slices.Sort(addresses)
			all = append(all, strings.Join(addresses, " "))
		}
	}
	slices.Sort(all)
	return strings.Join(all, " | ")
}

func TestWhichHandlesAreOnePerson(t *testing.T) {
	const (
		work = "ada@work.example"
		home = "ada@home.example"
		chat = "slack:U1"
		// The chat's profile links these two from the start.
		byProfile = work + " " + chat
	)
	type step func(*testing.T, graphtest.Collection) error
	merge := func(names ...string) step {
		return func(t *testing.T, c graphtest.Collection) error {
			return people.MergeHandles(t.Context(), c, audit.Actor{}, names)
		}
	}
	split := func(names ...string) step {
		return func(t *testing.T, c graphtest.Collection) error {
			return people.SplitHandles(t.Context(), c, audit.Actor{}, names)
		}
	}
	chatAgain := func(_ *testing.T, c graphtest.Collection) error {
		c.Add(sentBy(9, adaInChat))
		return nil
	}
	cases := []struct {
		rule  string
		steps []step
		want  string
		// refusal is part of the last step's error, if it must fail.
		refusal string
	}{
		{rule: "a profile links handles, and an equal name does not", want: byProfile},
		{rule: "a merge brings the linked handles along", steps: []step{merge(home, chat)}, want: home + " " + byProfile},
		{rule: "a merge takes a name that fits one handle", steps: []step{merge("okoro", home)}, want: home + " ben@work.example | " + byProfile},
		{rule: "a merge needs two handles", steps: []step{merge(home, "ADA@home.example")}, want: byProfile, refusal: "name two"},
		{rule: "a merge refuses a name that two people have", steps: []step{merge("Ada Park", "okoro")}, want: byProfile, refusal: "fits 2 people"},
		{rule: "a merge refuses a name that two handles have", steps: []step{merge(home, work), merge("Ada Park", "okoro")}, want: home + " " + byProfile, refusal: "fits 2 handles"},
		{rule: "a merge refuses an unknown address", steps: []step{merge(home, "eve@example.net")}, want: byProfile, refusal: "no such person"},

		{rule: "a split of one handle undoes all its links", steps: []step{merge(home, work), split(work)}, want: ""},
		{rule: "a split of two undoes only their link", steps: []step{merge(home, work), split(home, work)}, want: byProfile},
		{rule: "a split refuses two that a third joins", steps: []step{merge(home, work), split(home, chat)}, want: home + " " + byProfile, refusal: "another handle joins these"},
		{rule: "a split needs a link", steps: []step{split(home)}, want: byProfile, refusal: "no link to undo"},
		{rule: "a split cannot be split again", steps: []step{split(chat), split(chat)}, want: "", refusal: "no link to undo"},
		{rule: "a profile does not undo a split", steps: []step{split(chat), chatAgain}, want: ""},
		{rule: "a merge undoes a split", steps: []step{split(chat), merge(chat, work)}, want: byProfile},
	}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		for _, c := range cases {
			t.Run(c.rule, func(t *testing.T) {
				collection := s.NewCollection(t)
				collection.Add(sentBy(1, adaAtWork, ben), sentBy(2, adaAtHome), sentBy(3, adaInChat))
				var err error
				for _, step := range c.steps {
					if err != nil {
						t.Fatal(err)
					}
					err = step(t, collection)
				}
				isMistake := usererr.Is(err, usererr.Conflict) || usererr.Is(err, usererr.NotFound)
				if c.refusal == "" && err != nil || c.refusal != "" && (!isMistake || !strings.Contains(err.Error(), c.refusal)) {
					t.Errorf("the error is %v, want %q", err, c.refusal)
				}
				if got := joined(loadList(t, collection)); got != c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
			})
		}
	})
}

func TestWhatAPersonIsCalled(t *testing.T) {
	called := func(name string) connectors.Address {
		return connectors.Address{Address: adaAtWork.Address, Name: name}
	}
	cases := []struct {
		rule     string
		messages []connectors.Message
		want     string
	}{
		{"the name that they last sent under", []connectors.Message{sentBy(2, called("Ada Okoro")), sentBy(1, called("Ada Park"))}, "Ada Okoro"},
		{"their own name, not what others call them later", []connectors.Message{sentBy(1, called("Ada Park")), sentBy(2, ben, called("Boss"))}, "Ada Park"},
		{"otherwise the first name that they were written to under", []connectors.Message{sentBy(2, ben, called("Boss")), sentBy(1, ben, called("Ada"))}, "Ada"},
		{"of two handles, the name of the busier", []connectors.Message{sentBy(1, called("Ada Park")), sentBy(2, called("Ada Park")), sentBy(3, adaInChat)}, "Ada Park"},
		{"but not if the busier has sent nothing", []connectors.Message{sentBy(1, ben, called("Boss")), sentBy(2, ben, called("Boss")), sentBy(3, adaInChat)}, "Parky"},
	}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		for _, c := range cases {
			t.Run(c.rule, func(t *testing.T) {
				collection := s.NewCollection(t)
				collection.Add(c.messages...)
				p, _, err := loadList(t, collection).One(adaAtWork.Address)
				if err != nil {
					t.Fatal(err)
				}
				if p.Name != c.want {
					t.Errorf("got %q, want %q", p.Name, c.want)
				}
			})
		}
	})
}

func TestWhichHandlesAnIdentityHas(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		c.Add(sentBy(1, adaInChat), sentBy(2, ben))
		for _, test := range []struct {
			rule, name string
			want       []string // nil for an error
		}{
			{"a name gives all linked handles", "parky", []string{"ada@work.example", "slack:U1"}},
			{"so does a linked address without messages", "ada@work.example", []string{"ada@work.example", "slack:U1"}},
			{"an unknown address stands for itself", "<Eve@Example.net>", []string{"eve@example.net"}},
			{"an unknown name is an error", "Eve", nil},
			{"a domain is an error", "@work.example", nil},
		} {
			who, err := people.Identify(t.Context(), c, test.name)
			var got []string
			if err == nil {
				got = slices.Sorted(slices.Values(who.Handles))
			}
			if !slices.Equal(got, test.want) || (err != nil) != (test.want == nil) {
				t.Errorf("%s: got %q and %v, want %q", test.rule, got, err, test.want)
			}
		}
	})
}
