package inbox

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/skein/skein/internal/base/model"
)

const (
	me       = "me@shop.example"
	customer = "ada@customer.example"
	list     = "users@lists.example"
)

var (
	namespace = model.NamespaceOf("test")
	owner     = Owner{Addresses: []string{"@team.example", me, "slack:UME"}, slackSources: []string{"slack"}}
)

type option func(*model.Message)

// mail returns a message that was written so many hours from now.
func mail(id string, hours int, from, to string, options ...option) *model.Message {
	m := &model.Message{ID: namespace.Person(id), Kind: model.Email, MessageID: id}
	m.Date = time.Now().Add(time.Duration(hours) * time.Hour)
	m.From.Address = from
	if to != "" {
		m.To = []model.Address{{Address: to}}
	}
	for _, apply := range options {
		apply(m)
	}
	return m
}

func answers(id string) option {
	return func(m *model.Message) {
		m.Parent = namespace.Person(id)
		m.Claims.Parents = []string{id}
	}
}

func seen(hours int, labels ...string) option {
	return func(m *model.Message) {
		m.Sightings = append(m.Sightings, model.Sighting{Time: time.Now().Add(time.Duration(hours) * time.Hour), Labels: labels})
	}
}

func shownBy(source string) option {
	return func(m *model.Message) { m.Sightings = append(m.Sightings, model.Sighting{Source: source}) }
}

func in(channel string) option {
	return func(m *model.Message) {
		m.Kind = model.Chat
		m.Claims.Channel = channel
	}
}

func bulk(m *model.Message)     { m.Bulk = true }
func byList(m *model.Message)   { m.List = list }
func document(m *model.Message) { m.Kind = model.Document }
func form(m *model.Message)     { m.ReplyTo = []model.Address{{Address: customer}} }
func blind(m *model.Message)    { m.Bcc = []model.Address{{Address: me}} }

func TestOwnerIs(t *testing.T) {
	for address, want := range map[string]bool{
		me: true, "Me@Shop.Example": true, "me+orders@shop.example": true, "ben@team.example": true, "slack:UME": true,
		"": false, "@team.example": false, "ben@mail.team.example": false, "ben@evilteam.example": false, "slack:ume": false,
		"me@shop.example.evil.example": false, "me@shop.example+@evil.example": false, "you+me@shop.example": false,
	} {
		if got := owner.Is(model.Address{Address: address, Name: me, Email: me}); got != want {
			t.Errorf("Is(%q) = %v", address, got)
		}
	}
}

func TestStateOf(t *testing.T) {
	type thread = []*model.Message
	question := mail("q", -50, customer, me)
	for _, c := range []struct {
		name    string
		members thread
		last    string
		state   State
	}{
		{"a question", thread{question}, "q", Unanswered},
		{"an answer", thread{question, mail("a", -40, me, customer)}, "a", Awaiting},
		{"a colleague's answer", thread{question, mail("a", -40, "ben@team.example", customer)}, "a", Awaiting},
		{"my automatic answer", thread{question, mail("a", -40, me, customer, bulk)}, "q", Unanswered},
		{"their automatic answer", thread{mail("q", -50, me, customer), mail("a", -40, customer, me, bulk)}, "q", Awaiting},
		{"a newsletter", thread{mail("n", -50, customer, me, bulk)}, "", ""},
		{"a document", thread{mail("d", -50, me, "", document)}, "", ""},
		{"a draft", thread{question, mail("a", -40, me, customer, seen(-40, "draft"))}, "q", Unanswered},
		{"a draft that was sent", thread{question, mail("a", -40, me, customer, seen(-40, "draft"), seen(-39))}, "a", Awaiting},
		{"a note to myself", thread{mail("n", -50, me, me)}, "", ""},
		{"a forward to a colleague", thread{question, mail("f", -40, me, "ben@team.example")}, "q", Unanswered},
		{"a contact form", thread{mail("f", -50, me, me, form)}, "f", Unanswered},
		{"a blind copy", thread{mail("b", -50, customer, "eve@other.example", blind)}, "b", Unanswered},
		{"mail between others", thread{mail("o", -50, customer, "eve@other.example")}, "o", ""},
		{"a post to a list", thread{mail("p", -50, customer, list, byList)}, "p", ""},
		{"an answer by a list", thread{
			mail("q", -50, me, list), mail("a", -40, customer, list, byList, answers("q")),
		}, "a", Unanswered},
		{"a date far ahead", thread{mail("q", 9000, customer, me), mail("a", -1, me, customer)}, "a", Awaiting},
		{"a date just ahead", thread{mail("q", 8, customer, me, seen(-2)), mail("a", -1, me, customer)}, "a", Awaiting},
		{"a false date that has come", thread{
			mail("q", -1, customer, me, seen(-90)), mail("a", -80, me, customer),
		}, "a", Awaiting},
		{"a reply dated far ahead", thread{
			mail("q", -9, me, customer), mail("a", 9000, customer, me, answers("q")),
		}, "a", Unanswered},
		{"a reply dated too early", thread{question, mail("a", -60, me, customer, answers("q"))}, "a", Awaiting},
		{"a channel", thread{mail("1", -5, "slack:UADA", "", in("slack:C1"))}, "1", ""},
		{"a direct message", thread{mail("1", -5, "slack:UADA", "", in("slack:D1"), shownBy("slack"))}, "1", Unanswered},
		{"one in an admin's export", thread{mail("1", -5, "slack:UADA", "", in("slack:D1"), shownBy("import"))}, "1", ""},
		{"a dialogue", thread{
			mail("1", -5, "slack:UME", "", in("c")), mail("2", -4, "slack:UADA", "", in("c")),
		}, "2", Unanswered},
		{"a crowd", thread{
			mail("1", -5, "slack:UME", "", in("c")), mail("2", -4, "slack:UADA", "", in("c")), mail("3", -3, "slack:UBEN", "", in("c")),
		}, "3", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			for range 2 {
				last, state := owner.StateOf(c.members)
				lastID := ""
				if last != nil {
					lastID = last.MessageID
				}
				if lastID != c.last || state != c.state {
					t.Errorf("got %q and %q, want %q and %q", lastID, state, c.last, c.state)
				}
				slices.Reverse(c.members)
			}
		})
	}
}

func TestRepliesFollowTheirParentsInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		members := []*model.Message{mail("a", -20, me, customer)}
		for _, id := range "bcdefgh" {
			parent := members[random.IntN(len(members))]
			// With a time of arrival, the order does not depend on the clock.
			members = append(members, mail(string(id), random.IntN(60)-30, customer, me, answers(parent.MessageID), seen(-1)))
		}
		want := InOrder(members)
		for i, m := range want {
			if slices.ContainsFunc(want[i:], func(later *model.Message) bool { return later.ID == m.Parent }) {
				t.Fatalf("%s comes before its parent", m.MessageID)
			}
		}
		random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		if !slices.Equal(InOrder(members), want) {
			t.Fatal("the order depends on that of the input")
		}
	}
}
