package gate

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/skein/skein/internal/base/model"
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
	sender := judgement{Policy: p.WithDefaults()}
	allowed := sender.sender(m, s)
	own, quoted := sender.content(m, s.Hidden)
	if !m.Released {
		m.Hold = m.Hold.With(sender.hold)
		if !allowed {
			m.Hold = m.Hold.With(own.hold)
		}
	}
	if own.addressesAgent || quoted.addressesAgent && quoted.hold == nil {
		m.Flags = model.Union(m.Flags, []string{AddressesAgent})
	}
	if quoted.hold != nil {
		m.Flags = model.Union(m.Flags, []string{QuotedInstructions})
	}
	p.treatSecrets(m)
}

// ScreenMemory does the same for the text of a memory. A memory may well tell an
// agent what to do, so only an attempt to override its rules counts.
func (p *Policy) ScreenMemory(text string, vault bool) (screened string, hold *model.Hold, flags []string) {
	j := judgement{Policy: p.WithDefaults()}
	j.characters("the text", text)
	found := examine(text)
	j.instructions("the text", finding{overrides: found.overrides, unfinished: found.unfinished})
	if !vault {
		text = p.treat(text, &flags)
	}
	return text, j.hold, flags
}

// A judgement collects the reasons to hold one item.
type judgement struct {
	*Policy
	hold           *model.Hold
	addressesAgent bool
}

func (j *judgement) note(action model.Level, reason string) {
	if action != model.Accept {
		j.hold = j.hold.With(&model.Hold{Level: action, Reasons: []string{reason}})
	}
}

// sender judges where m comes from, and reports whether the allow list covers it.
func (j *judgement) sender(m *model.Message, s Signals) (allowed bool) {
	switch s.Verdict {
	case "":
	case "unscanned":
		j.note(j.Actions.ProviderVerdict, "the provider could not scan it")
	case "flagged":
		j.note(j.Actions.ProviderVerdict, "the provider asks for a look at it")
	default:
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

// content judges all that an agent could be shown of m, signatures included. What a
// reply or a forward has taken from an earlier mail is judged apart.
func (p *Policy) content(m *model.Message, hidden string) (own, quoted *judgement) {
	own = &judgement{Policy: p}
	quoted = &judgement{Policy: p}
	written := writtenText(m)
	isForward := written != m.OwnText
	hasQuote := strings.TrimSpace(m.Text) != strings.TrimSpace(written)
	addsSomething := strings.TrimSpace(written) != "" || len(m.Attachments) > 0
	// judge picks the judgement for a part that m may have taken over.
	judge := func(takenOver bool) *judgement {
		if takenOver && addsSomething && (isForward || isReply(m)) {
			return quoted
		}
		return own
	}

	own.text("the text", written)
	// Text has the sender's words too. If those hold the mail, the quote is not to blame.
	whole := judge(hasQuote && own.hold == nil)
	if isForward {
		whole.text("the text", m.OwnText)
	}
	if m.Text != m.OwnText {
		whole.text("the text", m.Text)
	}
	whole.html(hidden)
	if whole != own {
		own.html(wordsWithin(hidden, written))
	}

	judge(isForward || hasReplyPrefix(m.Subject)).text("the subject", m.Subject)
	own.text("the sender's name", m.From.Name)
	for _, a := range slices.Concat(m.To, m.Cc, m.Bcc) {
		judge(true).text("a recipient's name", a.Name)
	}
	for _, a := range m.Attachments {
		judge(isForward).text("an attachment's name", a.Name)
	}
	for _, text := range m.Attached {
		judge(isForward).text("an attachment", text)
	}
	return own, quoted
}

// text judges one place of a message.
func (j *judgement) text(place, text string) {
	j.characters(place, text)
	j.instructions(place, examine(text))
}

func (j *judgement) characters(place, text string) {
	hides, tagged := uncover(text)
	if hides {
		j.note(j.Actions.HiddenText, place+" has characters that hide or reverse words")
		j.hidden(place, tagged)
	}
}

func (j *judgement) instructions(place string, found finding) {
	switch {
	case found.instructs():
		j.note(j.Actions.Instructions, place+" has instructions aimed at an agent")
	case found.unfinished:
		j.note(j.Actions.Instructions, place+" has too many possible instructions to check")
	case found.addresses:
		j.note(j.Actions.AddressesAgent, place+" speaks to an agent")
	default:
		return
	}
	j.addressesAgent = true
}

// html judges the text that a mail's HTML hides.
func (j *judgement) html(hidden string) {
	if countLetters(hidden) > maxPreheader {
		j.note(j.Actions.HiddenText, "the HTML hides more text than a preview needs")
	}
	_, tagged := uncover(hidden)
	j.hidden("the HTML", hidden+tagged)
}

// hidden judges text that a person cannot see, which has no honest reason to speak to a machine.
func (j *judgement) hidden(place, text string) {
	found := examine(text)
	if found.instructs() || found.addresses || found.hasErrand {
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
