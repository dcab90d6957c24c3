package gate

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/analysis"
	"github.com/skein/skein/internal/model"
)

// A reply takes its quote, its subject and its recipients' names from the mail that it
// answers. If those held it, a stranger could hide our reply. Nor can they pass, since
// anyone can make a mail look like a reply. So the reply is stored whole and flagged,
// and agents get it without them.

// The flags that are not a kind of secret.
const (
	// AddressesAgent marks a message that speaks to a machine.
	AddressesAgent = "addresses_agent"
	// QuotedInstructions marks a reply that would be held for what it took from an earlier mail.
	QuotedInstructions = "quoted_instructions"
)

const (
	withheldSubject = "[subject withheld]"
	withheldNote    = "what it quotes is withheld, since that has instructions aimed at an agent or hidden text"
)

// isReply reports whether m says that it answers something, and has something of its own to say.
func isReply(m *model.Message) bool {
	c := m.Claims
	answers := len(c.Parents)+len(c.Ancestors)+len(c.Indexes) > 0 || c.Quote != ""
	return answers && (strings.TrimSpace(m.OwnText) != "" || len(m.Attachments) > 0)
}

func hasReplyPrefix(subject string) bool { return analysis.Topic(subject) != subject }

func hasQuote(m *model.Message) bool {
	return strings.TrimSpace(m.Text) != strings.TrimSpace(m.OwnText)
}

// wordsWithin returns, in order, the words of hidden that own also has. Agents get a
// reply's own text, so what HTML hides in there counts against the reply itself.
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

// Withhold takes from a message with the flag [QuotedInstructions] what an agent must not
// be shown, and adds a note that says so. It is for a message that was read, not one to be stored.
func Withhold(m *model.Message) {
	if !slices.Contains(m.Flags, QuotedInstructions) {
		return
	}
	m.Text = m.OwnText
	if IsSuspect(m.Subject) {
		m.Subject = withheldSubject
	}
	for _, recipients := range [][]model.Address{m.To, m.Cc, m.Bcc} {
		for i := range recipients {
			if IsSuspect(recipients[i].Name) {
				recipients[i].Name = ""
			}
		}
	}
	m.Notes = model.Union(m.Notes, []string{withheldNote})
}

// IsSuspect reports whether the default policy would hold a message for this text.
func IsSuspect(text string) bool {
	j := judgement{Policy: new(Policy).WithDefaults()}
	j.text("", text)
	return j.hold != nil
}
