package tasks

import (
	"slices"
	"testing"

	"github.com/skein/skein/internal/base/model"
)

// settle returns the state of the only task in source.
func settle(t *testing.T, source *model.Message, later ...*model.Message) model.TaskState {
	t.Helper()
	found := Find(ns, source)
	if len(found) != 1 {
		t.Fatalf("%q has %d tasks", source.OwnText, len(found))
	}
	return Settle(ns, found[0], source, later)
}

func with(m *model.Message, change func(*model.Message)) *model.Message {
	change(m)
	return m
}

func TestSettle(t *testing.T) {
	request := mail(0, ada, "Can you send me the glaze prices?", ben)
	request.Cc = addresses{cleo}
	promise := mail(0, ada, "I'll send you the glaze prices tomorrow.", ben)
	onList := with(mail(0, ada, "Can anyone send me the prices?", kilns), func(m *model.Message) { m.List = kilns.Address })
	toCrowd := with(mail(0, ada, "Please send me the prices."), func(m *model.Message) { m.Bcc = addresses{ben} })
	asChat := func(m *model.Message) { m.Kind = model.Chat }
	inChat := with(mail(0, ada, "@Cléo can you send me the prices?"), asChat)
	attach := func(kind string) func(*model.Message) {
		return func(m *model.Message) { m.Attachments = []model.Attachment{{Type: kind, Size: 900}} }
	}
	for name, c := range map[string]struct {
		source, later *model.Message
		answered      bool
	}{
		"an answer":                 {request, mail(1, ben, "They are 40 a tub.", ada), true},
		"a file":                    {request, with(mail(1, ben, "", ada), attach("application/pdf")), true},
		"a file and a promise":      {request, mail(1, ben, "Here are most. I'll send the rest.", ada), true},
		"a promise":                 {request, mail(1, ben, "Hi Ada,\n\nSure, I'll get back to you tomorrow.\n\nBen", ada), false},
		"a delay with a logo":       {request, with(mail(1, ben, "Working on it.", ada), attach("image/png")), false},
		"a long excuse":             {request, mail(1, ben, "I'll get back to you. The kiln broke, our supplier moved, two potters fell ill, and the new clay came wet, late and full of stones.", ada), false},
		"not done yet":              {request, mail(1, ben, "Sorry, not done yet.", ada), false},
		"a question back":           {request, mail(1, ben, "Which glaze?", ada), false},
		"an automatic reply":        {request, with(mail(1, ben, "I am away.", ada), func(m *model.Message) { m.Bulk = true }), false},
		"passed on":                 {request, mail(1, ben, "For you.", bob), false},
		"someone in Cc":             {request, mail(1, cleo, "They are 40 a tub.", ada), false},
		"a stranger":                {request, mail(1, bob, "Done.", ada), false},
		"a stranger with a name":    {promise, mail(1, model.Address{Address: "eve@example.org", Name: ada.Name}, "Done.", ben), false},
		"an earlier mail":           {request, mail(-1, ben, "They are 40 a tub.", ada), false},
		"a reply with a slow clock": {request, with(mail(-1, ben, "40 a tub.", ada), func(m *model.Message) { m.Parent = request.ID }), true},
		"anyone on a list":          {onList, mail(1, bob, "They are 40 a tub.", kilns), true},
		"the asker on a list":       {onList, mail(1, ada, "I mean this year's.", kilns), false},
		"one of a crowd":            {toCrowd, mail(1, ben, "They are 40 a tub.", ada), true},
		"none of a crowd":           {toCrowd, mail(1, bob, "They are 40 a tub.", ada), false},
		"the one mentioned":         {inChat, with(mail(1, cleo, "40 a tub"), asChat), true},
		"another in the chat":       {inChat, with(mail(1, bob, "Good morning"), asChat), false},
		"delivered":                 {promise, mail(1, ada, "Here they are.", ben), true},
		"reported on":               {promise, mail(1, ada, "The glaze prices are 40 a tub.", ben), true},
		"promised again":            {promise, mail(1, ada, "Sorry, I'll send the glaze prices on Friday.", ben), false},
		"something else":            {promise, mail(1, ada, "Lunch was good.", ben), false},
		"delivered by another":      {promise, mail(1, ben, "Here they are.", ada), false},
		"delivered to a stranger":   {promise, mail(1, ada, "Here they are.", bob), false},
	} {
		want := model.TaskState{Status: model.TaskOpen}
		if c.answered {
			want = model.TaskState{Status: model.TaskAnswered, AnsweredBy: c.later.ID}
		}
		if got := settle(t, c.source, c.later); got != want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestTheFirstAnswerCountsInAnyOrder(t *testing.T) {
	source := mail(0, ada, "Can you send me the prices?", ben)
	answer := mail(2, ben, "Here they are.", ada)
	later := []*model.Message{mail(1, ben, "Will do.", ada), answer, mail(3, ben, "Here are more.", ada)}
	for range 2 {
		for range later {
			later = append(slices.Clone(later[1:]), later[0])
			if got := settle(t, source, later...); got.AnsweredBy != answer.ID {
				t.Errorf("got %+v", got)
			}
		}
		slices.Reverse(later)
	}
}

func TestPostersWhoShareAListsAddressAreToldApartByName(t *testing.T) {
	post := func(hours int, name, text string) *model.Message {
		m := mail(hours, model.Address{Address: kilns.Address, Name: name + " via Kilns"}, text, kilns)
		m.List = kilns.Address
		return m
	}
	source := post(0, "Ada", "Can anyone send me the prices?")
	answer := post(2, "Ben", "They are 40 a tub.")
	if got := settle(t, source, post(1, "Ada", "I mean this year's."), answer); got.AnsweredBy != answer.ID {
		t.Errorf("got %+v", got)
	}
}

func TestAClosedTaskStaysClosed(t *testing.T) {
	source := mail(0, ada, "Can you send me the prices?", ben)
	task := Find(ns, source)[0]
	task.Status = model.TaskClosed
	if got := Settle(ns, task, source, []*model.Message{mail(1, ben, "Here they are.", ada)}); got.Status != model.TaskClosed {
		t.Errorf("got %+v", got)
	}
}

func TestAListAnswersTheSendersOwnCopyOfAPost(t *testing.T) {
	source := mail(0, ada, "Can anyone send me the prices?", kilns)
	answer := with(mail(1, ben, "They are 40 a tub.", kilns), func(m *model.Message) { m.List = kilns.Address })
	if got := settle(t, source, answer); got.AnsweredBy != answer.ID {
		t.Errorf("got %+v", got)
	}
}
