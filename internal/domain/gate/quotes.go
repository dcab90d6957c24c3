package gate

import (
	"maps"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/quote"
)

// A reply takes its quote, its subject and its recipients' names from the mail that it answers,
// and a forward takes that mail's files too. If the gate held a reply for those parts, a stranger
// could get our own replies hidden. But it cannot let them through either, since anyone can make a
// mail look like a reply. So such a message is stored whole and flagged, and [Withhold] removes
// those parts before an agent sees it.

// The flags that are not a kind of secret.
const (
	// AddressesAgent marks a message that speaks to a machine.
	AddressesAgent = "addresses_agent"
	// DistrustedSender marks a mail that failed authentication, or that its provider took for spam. It outlasts a release.
	DistrustedSender = "distrusted_sender"
	// QuotedInstructions marks a reply or a forward that would be held for what it took from an earlier mail.
	QuotedInstructions = "quoted_instructions"
)

const (
	withheldSubject = "[subject withheld]"
	withheldFile    = "its text is withheld"
	withheldNote    = "what it quotes or forwards is withheld, since that has instructions aimed at an agent or hidden text"
)

// writtenText returns the words of m's sender: its own text without the mail that it forwards.
func writtenText(m *model.Message) string {
	if m.Kind != model.Email {
		return m.OwnText
	}
	return quote.WithoutForward(m.OwnText)
}

// isReply reports whether m says that it answers something.
func isReply(m *model.Message) bool {
	c := m.Claims
	return len(c.Parents)+len(c.Ancestors)+len(c.Indexes) > 0 || c.Quote != ""
}

// hasSubjectPrefix reports whether a subject begins with a reply mark or a list's tag. Unlike
// [analysis.HasReplyMark], it counts the tag: its caller already knows that the mail is a reply,
// and a reply on a list may have "[team] Subject" without any "Re:".
func hasSubjectPrefix(subject string) bool { return analysis.Topic(subject) != subject }

// wordsWithin returns the words of hidden that own also has, in order. Agents see a reply's own
// text, so whatever HTML hides in that part counts against the reply itself.
func wordsWithin(hidden, own string) string {
	if hidden == "" {
		return ""
	}
	unused := map[string]int{}
	for word := range strings.FieldsSeq(own) {
		unused[word]++
	}
	var shared []string
	for word := range strings.FieldsSeq(hidden) {
		if unused[word] > 0 {
			unused[word]--
			shared = append(shared, word)
		}
	}
	return strings.Join(shared, " ")
}

// Withhold removes what an agent must not see from a message with the flag [QuotedInstructions],
// and adds a note that says so. Call it on a message that is to be shown, never on one that is to be stored.
func Withhold(m *model.Message) {
	if !slices.Contains(m.Flags, QuotedInstructions) {
		return
	}
	m.OwnText = writtenText(m)
	m.Text = m.OwnText
	withholdFiles(m)
	if IsSuspect(m.Subject) {
		m.Subject = withheldSubject
	}
	for _, recipients := range [][]model.Address{m.To, m.Cc, m.Bcc, m.ReplyTo} {
		for i := range recipients {
			if IsSuspect(recipients[i].Name) {
				recipients[i].Name = ""
			}
		}
	}
	m.Notes = model.Union(m.Notes, []string{withheldNote})
}

// withholdFiles removes the suspect names and texts of attachments. The others stay, since they may be the sender's own.
func withholdFiles(m *model.Message) {
	for i, a := range m.Attachments {
		if IsSuspect(a.Name) {
			m.Attachments[i].Name = ""
		}
		if IsSuspect(m.Attached[a.Digest]) {
			m.Attachments[i].Note = withheldFile
		}
	}
	maps.DeleteFunc(m.Attached, func(_, text string) bool { return IsSuspect(text) })
}

// IsSuspect reports whether any policy could hold a message for this text.
func IsSuspect(text string) bool {
	j := judgement{Policy: new(Policy).WithDefaults()}
	j.checkText("", text)
	return j.hold != nil || j.addressesAgent
}
