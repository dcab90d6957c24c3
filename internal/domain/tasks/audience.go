package tasks

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/sentence"
)

// MaxParties is the most people who owe one task, or are owed it. More than that count as a list.
const MaxParties = 25

// maxRecipients bounds the search for a name.
const maxRecipients = 200

// An audience follows whom a message speaks to, sentence by sentence.
type audience struct {
	from model.ID
	// recipients are those in To and then those in Cc, without the sender and the list.
	recipients []recipient
	// general are the addressees of a sentence that names nobody.
	general []model.ID
	// named are those last named at the start of a sentence, which holds to the end of that paragraph.
	named   []model.ID
	namedIn int
}

type recipient struct {
	id    model.ID
	role  model.Role
	names []string
}

func audienceOf(ns model.Namespace, m *model.Message) *audience {
	a := &audience{}
	var to, cc []model.ID
	var toList, toSelf bool
	for _, p := range m.Participants(ns) {
		switch {
		case isListAddress(m, p.Address.Address):
			toList = toList || p.Role == model.To
		case p.Role == model.Sent:
			a.from = p.ID
		case p.Role == model.Bcc, len(a.recipients) == maxRecipients:
		case p.ID == a.from:
			toSelf = true
		case p.Role == model.To:
			to = append(to, p.ID)
			a.recipients = append(a.recipients, recipient{id: p.ID, role: p.Role, names: namesOf(p.Address)})
		case !slices.Contains(to, p.ID):
			cc = append(cc, p.ID)
			a.recipients = append(a.recipients, recipient{id: p.ID, role: p.Role, names: namesOf(p.Address)})
		}
	}
	switch {
	case len(to) > 0:
		a.general = to
	case toList:
	case len(cc) > 0:
		a.general = cc
	case toSelf && len(m.Bcc) == 0 && m.List == "":
		a.general = a.sender()
	}
	return a
}

// sender returns the sender, or nobody if a list has put its own address in the sender's place.
func (a *audience) sender() []model.ID {
	if a.from == model.None {
		return nil
	}
	return []model.ID{a.from}
}

// addresseesOf returns whom a sentence speaks to. Call it for each of the message's sentences, in order.
func (a *audience) addresseesOf(s sentence.Sentence) []model.ID {
	if s.Paragraph != a.namedIn {
		a.named = nil
	}
	if len(a.recipients) > 0 {
		a.readOpening(s)
	}
	addressees := a.general
	if len(a.named) > 0 {
		addressees = a.named
	}
	if inside := a.namedInside(s.Text); len(inside) > 0 {
		addressees = inside
	}
	if len(addressees) > MaxParties {
		return nil
	}
	return slices.Clone(addressees)
}

// readOpening notes the names that open a sentence. A greeting, which has nothing else, holds until the next one.
func (a *audience) readOpening(s sentence.Sentence) {
	names, isGreeting := openingNames(s.Text)
	called := a.called(names)
	switch {
	case len(called) == 0:
	case isGreeting:
		a.general = called
		a.named = nil
	default:
		a.named = called
		a.namedIn = s.Paragraph
	}
}

// namedInside returns those whom a sentence calls on after its start: "Can you check, Ada?" or "@ada".
func (a *audience) namedInside(text string) []model.ID {
	if len(a.recipients) == 0 {
		return nil
	}
	return a.called(insideNames(strings.Fields(text)))
}

// called returns the recipients who have one of the names.
func (a *audience) called(names [][]string) []model.ID {
	var ids []model.ID
	var unknown [][]string
	for _, name := range names {
		matches := a.matching(func(r recipient) bool { return goesBy(r.names, name) })
		if len(matches) == 0 && len(name) > 0 {
			unknown = append(unknown, name)
		}
		ids = append(ids, matches...)
	}
	if len(ids) == 0 {
		return nil
	}
	// In "Ada and Ben", where Ada is known, Ben may be bokri@example.com.
	for _, name := range unknown {
		ids = append(ids, a.matching(func(r recipient) bool { return len(r.names) == 1 && r.names[0][0] == name[0][0] })...)
	}
	var distinct []model.ID
	for _, r := range a.recipients {
		if slices.Contains(ids, r.id) {
			distinct = append(distinct, r.id)
		}
	}
	return distinct
}

// matching returns the recipients in To who pass a test, or else those in Cc who do.
func (a *audience) matching(test func(recipient) bool) []model.ID {
	var ids []model.ID
	for _, role := range []model.Role{model.To, model.Cc} {
		for _, r := range a.recipients {
			if r.role == role && test(r) {
				ids = append(ids, r.id)
			}
		}
		if len(ids) > 0 {
			break
		}
	}
	return ids
}
