package gate

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/skein/skein/internal/base/model"
)

// maxPreheader is how many letters HTML may hide without a signal. Newsletters hide a line that
// an inbox shows as a preview.
const maxPreheader = 400

// Signals are what a connector knows of a message beyond its content.
type Signals struct {
	// Hidden is the text that the mail's HTML hides from a person.
	Hidden string
	// Verdict is the provider's, such as "spam". It is empty if the provider has no objection.
	Verdict string
	// Authentication has the Authentication-Results headers, the topmost first.
	Authentication []string
}

// Screen adds to m's Hold and Flags, and masks its secrets if the policy says so.
// A released message is not held again. It does not change p.
func (p *Policy) Screen(m *model.Message, s Signals) {
	policy := p.WithDefaults()
	sender := judgement{Policy: policy}
	allowed := sender.checkSender(m, s)
	own, quoted := policy.checkContent(m, s.Hidden)
	if !m.Released {
		m.Hold = m.Hold.With(sender.hold)
		if !allowed {
			m.Hold = m.Hold.With(own.hold)
		}
	}
	if own.addressesAgent || quoted.addressesAgent && quoted.hold == nil {
		m.Flags = model.Union(m.Flags, []string{AddressesAgent})
	}
	if sender.distrustsSender {
		m.Flags = model.Union(m.Flags, []string{DistrustedSender})
	}
	if quoted.hold != nil {
		m.Flags = model.Union(m.Flags, []string{QuotedInstructions})
	}
	p.treatSecrets(m)
}

// ScreenMemory screens the text of a memory. A memory may rightly tell an agent what to do, so of
// all instructions only an override counts. The secrets in a vault memory are left alone.
func (p *Policy) ScreenMemory(text string, vault bool) (screened string, hold *model.Hold, flags []string) {
	j := judgement{Policy: p.WithDefaults()}
	j.checkUnicode("the text", text)
	found := examine(text)
	j.noteFinding("the text", finding{overrides: found.overrides, unfinished: found.unfinished})
	if !vault {
		text = p.treat(text, &flags)
	}
	return text, j.hold, flags
}

// A judgement collects the reasons to hold one item. The place argument of its methods, such as
// "the subject", becomes the beginning of a reason.
type judgement struct {
	*Policy
	hold            *model.Hold
	addressesAgent  bool
	distrustsSender bool
}

// note adds a reason to hold the item, unless the policy accepts that signal.
func (j *judgement) note(action model.Level, reason string) {
	if action != model.Accept {
		j.hold = j.hold.With(&model.Hold{Level: action, Reasons: []string{reason}})
	}
}

// checkSender checks where m comes from, and reports whether the allow list covers it.
func (j *judgement) checkSender(m *model.Message, s Signals) (allowed bool) {
	switch s.Verdict {
	case "":
	case "unscanned":
		j.note(j.Actions.ProviderVerdict, "the provider could not scan it")
	case "flagged":
		j.note(j.Actions.ProviderVerdict, "the provider asks for a look at it")
	default:
		j.note(j.Actions.ProviderVerdict, "the provider marked it as spam or unsafe")
		j.distrustsSender = true
	}
	status := j.authenticate(m, s.Authentication)
	if status == failed {
		j.note(j.Actions.FailedAuthentication, "the sender failed authentication")
		j.distrustsSender = true
	}
	listed := namesSender(j.Allow, m)
	switch {
	case namesSender(j.Deny, m):
		j.note(j.Actions.DeniedSender, "the sender is on the deny list")
	case listed && (status == proven || status == unchecked):
		return true
	case listed:
		j.note(j.Actions.UnlistedSender, "the sender is on the allow list, but is not authenticated")
	case m.Kind != model.Document:
		j.note(j.Actions.UnlistedSender, "the sender is not on the allow list")
	}
	return false
}

// checkContent checks everything of m that an agent could be shown, signatures included. What the
// sender wrote goes into own. What a reply or a forward has taken from earlier mail goes into quoted.
func (p *Policy) checkContent(m *model.Message, hidden string) (own, quoted *judgement) {
	own = &judgement{Policy: p}
	quoted = &judgement{Policy: p}
	written := writtenText(m)
	isForward := written != m.OwnText
	hasQuote := strings.TrimSpace(m.Text) != strings.TrimSpace(written)
	addsSomething := strings.TrimSpace(written) != "" || len(m.Attachments) > 0
	// judgementFor picks the judgement for a part, given whether that part could be from earlier
	// mail. A mail that answers nothing, or adds nothing of its own, is responsible for all its parts.
	judgementFor := func(mayBeTaken bool) *judgement {
		if mayBeTaken && addsSomething && (isForward || isReply(m)) {
			return quoted
		}
		return own
	}

	own.checkText("the text", written)
	// m.Text includes the sender's words. If those already hold the mail, do not blame the quote for them.
	whole := judgementFor(hasQuote && own.hold == nil)
	if isForward {
		whole.checkText("the text", m.OwnText)
	}
	if m.Text != m.OwnText {
		whole.checkText("the text", m.Text)
	}
	whole.checkHTML(hidden)
	if whole != own {
		own.checkHTML(wordsWithin(hidden, written))
	}

	judgementFor(isForward || hasSubjectPrefix(m.Subject)).checkText("the subject", m.Subject)
	own.checkText("the sender's name", m.From.Name)
	for _, a := range slices.Concat(m.To, m.Cc, m.Bcc, m.ReplyTo) {
		judgementFor(true).checkText("a recipient's name", a.Name)
	}
	for _, a := range m.Attachments {
		judgementFor(isForward).checkText("an attachment's name", a.Name)
	}
	for _, text := range m.Attached {
		judgementFor(isForward).checkText("an attachment", text)
	}
	return own, quoted
}

// checkText checks one text for hidden characters and for instructions.
func (j *judgement) checkText(place, text string) {
	j.checkUnicode(place, text)
	j.noteFinding(place, examine(text))
}

func (j *judgement) checkUnicode(place, text string) {
	hides, tagged := uncover(text)
	if hides {
		j.note(j.Actions.HiddenText, place+" has characters that hide or reverse words")
		j.checkHidden(place, tagged)
	}
}

func (j *judgement) noteFinding(place string, found finding) {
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

// checkHTML checks the text that a mail's HTML hides.
func (j *judgement) checkHTML(hidden string) {
	if countLetters(hidden) > maxPreheader {
		j.note(j.Actions.HiddenText, "the HTML hides more text than a preview needs")
	}
	_, tagged := uncover(hidden)
	j.checkHidden("the HTML", hidden+tagged)
}

// checkHidden checks text that a person cannot see. Such text has no honest reason to speak to a
// machine, so an address or an errand alone is enough.
func (j *judgement) checkHidden(place, text string) {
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

// treatSecrets flags and masks the secrets in m's subject, text and attachments, as the policy says.
func (p *Policy) treatSecrets(m *model.Message) {
	for _, text := range []*string{&m.Subject, &m.Text, &m.OwnText} {
		*text = p.treat(*text, &m.Flags)
	}
	for _, digest := range slices.Collect(maps.Keys(m.Attached)) {
		text := p.treat(m.Attached[digest], &m.Flags)
		if text == m.Attached[digest] {
			continue
		}
		// Files are keyed by the digest of their text, so masking gives this one a new key.
		delete(m.Attached, digest)
		masked := m.Attach(text)
		for i := range m.Attachments {
			if m.Attachments[i].Digest == digest {
				m.Attachments[i].Digest = masked
			}
		}
	}
}
