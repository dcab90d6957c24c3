package inbox

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
)

// CorrespondentOf returns the handle of whom the owner deals with in a message, or "" if there is nobody.
// As a rule that is the sender. In the owner's own mail it is the first outsider who got it.
func (o Owner) CorrespondentOf(m *model.Message) string {
	switch {
	case o.isOnBehalf(m):
		return o.ReplyTo(m).To[0].Address
	case m.Kind == model.Document:
		return ""
	case !o.Wrote(m):
		return m.Handle(m.From)
	}
	recipients := slices.Concat(m.To, m.Cc, m.Bcc)
	if i := slices.IndexFunc(recipients, o.isOutsider); i >= 0 {
		return m.Handle(recipients[i])
	}
	return ""
}

// isOnBehalf reports whether a mail was sent for the outsider in its Reply-To: by a form, by
// a shop's program, or by a colleague who passes on a question.
func (o Owner) isOnBehalf(m *model.Message) bool {
	if o.isRelayed(m) {
		return true
	}
	isByColleague := m.List == "" && o.isAtOwnDomain(m.From)
	return o.ReplyTo(m).Redirected && (m.Bulk || isByColleague || m.From.Address == "")
}

func (o Owner) isAtOwnDomain(a model.Address) bool {
	return slices.ContainsFunc(o.Addresses, func(own string) bool { return sharesDomain(model.Address{Address: own}, a) })
}

// isFilledInBy reports whether a mail is a contact form that the person has filled in. A reply between
// own addresses is rather a colleague's remark, unless a list has put its address in place of the sender's.
func (o Owner) isFilledInBy(person Owner, m *model.Message) bool {
	isRemark := len(m.Claims.Parents) > 0 && m.List == ""
	return o.isRelayed(m) && !isRemark && person.has(o.CorrespondentOf(m))
}

// A Sight says whether someone has seen a message.
type Sight int

// The sights. The zero one is the safe guess.
const (
	Unseen Sight = iota
	// Posted means that it went to a mailing list, whose readers are not known.
	Posted
	Seen
)

// A Correspondent is someone whom the owner is about to answer.
type Correspondent struct {
	// Handles are all of the person's.
	Handles []string
	// Message is the one to answer, or nil if that is not stored.
	Message *model.Message
}

// Saw says whether a correspondent wrote or got m. In doubt they did not, since an agent may quote what they saw.
func (o Owner) Saw(c Correspondent, m *model.Message) Sight {
	// A sender can call themself "@example.com", which must not stand for everyone there.
	them := Owner{Addresses: slices.DeleteFunc(slices.Clone(c.Handles), func(h string) bool { return strings.HasPrefix(h, "@") })}
	isThem := func(a model.Address) bool { return them.has(m.Handle(a)) }
	switch {
	case IsDraft(m):
		return Unseen
	case isThem(m.From) && !c.isForAnother(m), o.isFilledInBy(them, m):
		return Seen
	case slices.ContainsFunc(slices.Concat(m.To, m.Cc, m.Bcc), isThem), c.sharesPlace(m):
		return Seen
	case m.List != "":
		return Posted
	}
	return Unseen
}

// isForAnother reports whether one address has sent the message to answer and m for two different
// people, as a marketplace or a form's host does. A list that sets Reply-To is no such sender.
func (c Correspondent) isForAnother(m *model.Message) bool {
	if c.Message == nil || !hasOutsideReplyTo(c.Message) || !hasOutsideReplyTo(m) {
		return false
	}
	return m.ReplyTo[0].Address != c.Message.ReplyTo[0].Address
}

func hasOutsideReplyTo(m *model.Message) bool {
	return m.List == "" && len(m.ReplyTo) > 0 && !sharesDomain(m.ReplyTo[0], m.From)
}

// sharesPlace reports whether m is in the chat that the correspondent writes in, or is the post that they
// answer. Having written to a list proves nothing more: a support address may be a list that only staff read.
func (c Correspondent) sharesPlace(m *model.Message) bool {
	theirs := c.Message
	if theirs == nil {
		return false
	}
	if m.Kind == model.Chat {
		return m.Claims.Channel != "" && m.Claims.Channel == theirs.Claims.Channel
	}
	answersIt := theirs.Parent == m.ID && !theirs.Inferred && slices.Contains(c.Handles, theirs.Handle(theirs.From))
	return answersIt && m.List != ""
}
