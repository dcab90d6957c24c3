package gate

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
)

// A message's raw form and its attachments' bytes have all that the gate took out of its text,
// and may have text that the gate never saw. This file tells when they must not be handed over.

// IsMasked reports whether a secret was masked anywhere in m.
func IsMasked(m *model.Message) bool {
	hasMaskedFile := slices.ContainsFunc(m.Attachments, func(a model.Attachment) bool { return IsFileMasked(m, a) })
	return hasMaskedFile || hasMask(m, m.Subject) || hasMask(m, m.Text) || hasMask(m, m.OwnText)
}

// IsFileMasked reports whether a secret was masked in one of m's attachments.
func IsFileMasked(m *model.Message, a model.Attachment) bool { return hasMask(m, m.Attached[a.Digest]) }

// hasMask looks only for the kinds of secret that were found in m, since anyone can type a mask.
func hasMask(m *model.Message, text string) bool {
	return slices.ContainsFunc(m.Flags, func(kind string) bool { return strings.Contains(text, maskOf(kind)) })
}

// maskOf returns what stands in place of a secret.
func maskOf(kind string) string { return "[masked " + strings.ReplaceAll(kind, "_", " ") + "]" }

// IsWithheld reports whether [Withhold] takes anything from m.
func IsWithheld(m *model.Message) bool { return slices.Contains(m.Flags, QuotedInstructions) }

// IsFileWithheld reports whether [Withhold] takes the name or the text of one of m's attachments.
func IsFileWithheld(m *model.Message, a model.Attachment) bool {
	return IsWithheld(m) && (IsSuspect(a.Name) || IsSuspect(m.Attached[a.Digest]))
}

// WouldHold reports whether the policy holds a message for a text, or for what its HTML hides.
func (p *Policy) WouldHold(text, hidden string) bool {
	j := judgement{Policy: p.WithDefaults()}
	j.checkText("", text)
	j.checkHTML(hidden)
	return j.hold != nil
}

// WouldMask reports whether the policy masks a secret in text.
func (p *Policy) WouldMask(text string) bool { return p.Secrets == Mask && len(findSecrets(text)) > 0 }
