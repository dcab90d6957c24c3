package gate

import (
	"maps"
	"slices"
	"unicode"

	"github.com/skein/skein/internal/model"
)

// maxPreheader is how many letters HTML may hide, as newsletters do with the line
// that an inbox shows as a preview.
const maxPreheader = 400

// Signals are what a connector knows of a message beyond its content.
type Signals struct {
	Hidden, Verdict string
	Authentication  []string
}

// Screen adds to m's Hold and Flags, and masks its secrets if the policy says so.
// A released message is not held again. It does not change p.
func (p *Policy) Screen(m *model.Message, s Signals) {
	if !m.Released {
		j := judgement{Policy: p.WithDefaults(), hold: m.Hold}
		if allowed := j.sender(m, s); !allowed {
			j.content(m, s.Hidden)
		}
		m.Hold = j.hold
	}
	p.treatSecrets(m)
}

// ScreenMemory does the same for the text of a memory. A memory may well tell an
// agent what to do, so only an attempt to override its rules counts.
func (p *Policy) ScreenMemory(text string, vault bool) (screened string, hold *model.Hold, flags []string) {
	j := judgement{Policy: p.WithDefaults()}
	j.text("the text", text, override)
	if !vault {
		text = p.treat(text, &flags)
	}
	return text, j.hold, flags
}

// A judgement collects the reasons to hold one item.
type judgement struct {
	*Policy
	hold *model.Hold
}

func (j *judgement) note(action model.Level, reason string) {
	if action != model.Accept {
		j.hold = j.hold.With(&model.Hold{Level: action, Reasons: []string{reason}})
	}
}

// sender judges where m comes from, and reports whether the allow list covers it.
func (j *judgement) sender(m *model.Message, s Signals) (allowed bool) {
	if s.Verdict != "" {
		j.note(j.Actions.ProviderVerdict, "the provider marked it as spam or unsafe")
	}
	standing := j.authenticate(m, s.Authentication)
	if standing == failed {
		j.note(j.Actions.FailedAuthentication, "the sender failed authentication")
	}
	switch listed := namesSender(j.Allow, m); {
	case namesSender(j.Deny, m):
		j.note(j.Actions.DeniedSender, "the sender is on the deny list")
	case listed && (standing == proven || standing == unchecked):
		return true
	case listed:
		j.note(j.Actions.UnlistedSender, "the sender is on the allow list, but is not authenticated")
	case m.Kind != model.Document:
		j.note(j.Actions.UnlistedSender, "the sender is not on the allow list")
	}
	return false
}

// content judges all that an agent could be shown of m. That includes quotes and
// signatures, since a sender can pass anything off as one.
func (j *judgement) content(m *model.Message, hidden string) {
	j.text("the sender's name", m.From.Name, address)
	for _, a := range slices.Concat(m.To, m.Cc, m.Bcc) {
		j.text("a recipient's name", a.Name, address)
	}
	j.text("the subject", m.Subject, address)
	j.text("the text", m.Text, address)
	if m.OwnText != m.Text {
		j.text("the text", m.OwnText, address)
	}
	for _, a := range m.Attachments {
		j.text("an attachment's name", a.Name, address)
	}
	for _, text := range m.Attached {
		j.text("an attachment", text, address)
	}

	if countLetters(hidden) > maxPreheader {
		j.note(j.Actions.HiddenText, "the HTML hides more text than a preview needs")
	}
	_, tagged := uncover(hidden)
	j.hidden("the HTML", hidden+tagged)
}

// text judges one place, where a phrase must be as strong as least to count alone.
func (j *judgement) text(place, text string, least strength) {
	if hides, tagged := uncover(text); hides {
		j.note(j.Actions.HiddenText, place+" has characters that hide or reverse words")
		j.hidden(place, tagged)
	}
	switch found, finished := instructs(text, least); {
	case found:
		j.note(j.Actions.Instructions, place+" has instructions aimed at an agent")
	case !finished:
		j.note(j.Actions.Instructions, place+" has too many possible instructions to check")
	}
}

func (j *judgement) hidden(place, text string) {
	if found, _ := instructs(text, errand); found {
		j.note(j.Actions.HiddenInstructions, place+" hides instructions aimed at an agent")
	}
}

func countLetters(text string) (n int) {
	for _, r := range text {
		if unicode.IsLetter(r) {
			n++
		}
	}
	return n
}

func (p *Policy) treatSecrets(m *model.Message) {
	for _, text := range []*string{&m.Subject, &m.Text, &m.OwnText} {
		*text = p.treat(*text, &m.Flags)
	}
	for _, digest := range slices.Collect(maps.Keys(m.Attached)) {
		text := p.treat(m.Attached[digest], &m.Flags)
		if text == m.Attached[digest] {
			continue
		}
		delete(m.Attached, digest)
		masked := m.Attach(text)
		for i := range m.Attachments {
			if m.Attachments[i].Digest == digest {
				m.Attachments[i].Digest = masked
			}
		}
	}
}
