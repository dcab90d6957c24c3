package inbox

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
)

// A State says whose turn it is in a thread. It is "" if it is nobody's.
type State string

// The states.
const (
	// Unanswered means that the last message by a person came to the owner.
	Unanswered State = "unanswered"
	// Awaiting means that the owner wrote it.
	Awaiting State = "awaiting"
)

// StateOf returns the last message of a thread that asks or answers, and the state that it leaves the thread in.
// The members need no bodies, and may come in any order. last is nil if none asks or answers.
func (o Owner) StateOf(members []*model.Message) (last *model.Message, state State) {
	turns := slices.DeleteFunc(InOrder(members), func(m *model.Message) bool { return !o.isTurn(m) })
	if len(turns) == 0 {
		return nil, ""
	}
	last = turns[len(turns)-1]
	switch {
	case o.IsZero():
		return last, ""
	case o.isRelayed(last):
		return last, Unanswered
	case o.Wrote(last):
		return last, Awaiting
	case o.cameToOwner(last, turns):
		return last, Unanswered
	}
	return last, ""
}

// isTurn reports whether a message can ask or answer: a person wrote it, and sent it to someone else.
func (o Owner) isTurn(m *model.Message) bool {
	isByPerson := !m.Bulk && m.Kind != model.Document && m.Handle(m.From) != ""
	return isByPerson && !IsDraft(m) && (!o.isInternal(m) || o.isRelayed(m))
}

// isRelayed reports whether a mail is from and to the owner, with an outsider to reply to, as a contact form's is.
func (o Owner) isRelayed(m *model.Message) bool {
	return o.isInternal(m) && slices.ContainsFunc(m.ReplyTo, o.isOutsider)
}

func (o Owner) isOutsider(a model.Address) bool { return !o.Is(a) }

// isInternal reports whether a mail is a note to oneself, or stays within the owner's team.
func (o Owner) isInternal(m *model.Message) bool {
	recipients := slices.Concat(m.To, m.Cc, m.Bcc)
	return o.Wrote(m) && len(recipients) > 0 && !slices.ContainsFunc(recipients, o.isOutsider)
}

// IsDraft reports whether a message has been seen only among drafts.
func IsDraft(m *model.Message) bool {
	isDraftLabel := func(label string) bool {
		return strings.EqualFold(label, "draft") || strings.EqualFold(label, "drafts")
	}
	isElsewhere := func(s model.Sighting) bool { return !slices.ContainsFunc(s.Labels, isDraftLabel) }
	return len(m.Sightings) > 0 && !slices.ContainsFunc(m.Sightings, isElsewhere)
}

// cameToOwner reports whether someone else's message is meant for the owner. What goes to a list or
// a channel is meant for everyone, unless it names the owner or answers them.
func (o Owner) cameToOwner(m *model.Message, turns []*model.Message) bool {
	if slices.ContainsFunc(slices.Concat(m.To, m.Cc, m.Bcc), o.Is) {
		return true
	}
	answersOwner := slices.ContainsFunc(turns, func(t *model.Message) bool { return t.ID == m.Parent && o.Wrote(t) })
	if m.Kind == model.Chat {
		return answersOwner || o.isDialogue(m, turns)
	}
	return answersOwner && m.List != ""
}

// isDialogue reports whether a chat's thread is between the owner and m's sender alone. A line names no recipients.
func (o Owner) isDialogue(m *model.Message, turns []*model.Message) bool {
	sender := m.Handle(m.From)
	if slices.ContainsFunc(turns, func(t *model.Message) bool { return t.Handle(t.From) != sender && !o.Wrote(t) }) {
		return false
	}
	return o.isDirectMessage(m) || slices.ContainsFunc(turns, o.Wrote)
}

// isDirectMessage reports whether m is in one of the owner's direct conversations at Slack. A token
// sees only its user's, but an admin's export has everyone's.
func (o Owner) isDirectMessage(m *model.Message) bool {
	isByOwnToken := func(s model.Sighting) bool { return slices.Contains(o.slackSources, s.Source) }
	return strings.HasPrefix(m.Claims.Channel, "slack:D") && slices.ContainsFunc(m.Sightings, isByOwnToken)
}
