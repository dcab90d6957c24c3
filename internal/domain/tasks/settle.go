package tasks

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
)

// Horizon is how many of the thread's later messages [Settle] needs at most.
const Horizon = 30

// Settle guesses the state of a task from the messages that follow source in its thread. They need their
// bodies, and may come in any order. The first that answers a request or delivers on a promise settles it.
// A closed task stays closed.
func Settle(ns model.Namespace, t model.Task, source *model.Message, later []*model.Message) model.TaskState {
	if t.Status == model.TaskClosed {
		return t.TaskState
	}
	later = slices.DeleteFunc(slices.Clone(later), func(m *model.Message) bool {
		// A reply follows its parent, even if its sender's clock is wrong.
		return m.ID == source.ID || m.Parent != source.ID && model.Chronological(m, source) < 0
	})
	slices.SortFunc(later, model.Chronological)
	for _, m := range later[:min(len(later), Horizon)] {
		if isByPerson(m) && reaches(ns, t, source, m) && settles(ns, t, source, m) {
			return model.TaskState{Status: model.TaskAnswered, AnsweredBy: m.ID}
		}
	}
	return model.TaskState{Status: model.TaskOpen}
}

func settles(ns model.Namespace, t model.Task, source, m *model.Message) bool {
	if t.Kind == model.Promise {
		return haveSameSender(source, m) && replyOf(m).delivers(t.Text)
	}
	return owes(ns, t, source, m) && replyOf(m).answers()
}

// owes reports whether the sender of m is one of those who were asked.
func owes(ns model.Namespace, t model.Task, source, m *model.Message) bool {
	sender := m.Handle(m.From)
	recipients := slices.Concat(source.To, source.Cc, source.Bcc)
	switch {
	case sender == "":
		return false
	case len(t.OwedBy) > 0:
		// The sender's own copy of a post does not say that its recipient is a list, but the answers do.
		isAskedList := func(a model.Address) bool {
			return isListAddress(m, a.Address) && slices.Contains(t.OwedBy, ns.Person(a.Address))
		}
		askedList := slices.ContainsFunc(recipients, isAskedList)
		return slices.Contains(t.OwedBy, ns.Person(sender)) || askedList && !haveSameSender(source, m)
	case haveSameSender(source, m):
		return false
	case source.Kind == model.Chat:
		return m.Claims.Channel == source.Claims.Channel && isMentioned(m.From, t.Text)
	case source.List != "", len(recipients) == 0:
		return true
	}
	// The mail went to too many people to name, but a stranger is none of them.
	return slices.ContainsFunc(recipients, func(a model.Address) bool { return source.Handle(a) == sender })
}

// A mention of one of these is of nobody in particular.
var everyone = []string{"here", "channel", "everyone", "all"}

// isMentioned reports whether a chat's line is for someone: it mentions them with "@", or nobody in particular.
func isMentioned(a model.Address, text string) bool {
	mentions := slices.DeleteFunc(strings.Fields(text), func(field string) bool {
		return !strings.HasPrefix(field, "@") || slices.Contains(everyone, strings.Trim(field, "@,:.?!"))
	})
	isThem := func(name []string) bool { return goesBy(namesOf(a), name) }
	return len(mentions) == 0 || slices.ContainsFunc(insideNames(mentions), isThem)
}

// haveSameSender reports whether one person sent both messages. If a list has put its
// own address in the sender's place, only the name tells its posters apart.
func haveSameSender(a, b *model.Message) bool {
	sender := a.Handle(a.From)
	if isListAddress(a, a.From.Address) && a.From.Name != b.From.Name {
		return false
	}
	return sender != "" && sender == b.Handle(b.From)
}

// reaches reports whether m goes to one of those who wait for it. Passing a request on to a colleague answers nothing.
func reaches(ns model.Namespace, t model.Task, source, m *model.Message) bool {
	recipients := slices.Concat(m.To, m.Cc, m.Bcc)
	if len(t.OwedTo) == 0 || len(recipients) == 0 || m.List != "" {
		return true
	}
	return slices.ContainsFunc(recipients, func(a model.Address) bool {
		return isListAddress(source, a.Address) || slices.Contains(t.OwedTo, ns.Person(m.Handle(a)))
	})
}
