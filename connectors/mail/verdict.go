package mail

import (
	"slices"
	"strings"
)

// authentication returns the Authentication-Results fields, topmost first.
func (h header) authentication() (values []string) {
	for fields := h.Header.FieldsByKey("Authentication-Results"); fields.Next(); {
		values = append(values, validText(fields.Value()))
	}
	return values
}

// verdict is "spam" if Gmail's labels or a filter's field say so. No field can clear
// a mail, so a sender gains nothing by forging one.
func (h header) verdict(gmailLabels []string) string {
	isSpam := slices.Contains(gmailLabels, "Spam")
	for _, name := range []string{"X-Spam", "X-Spam-Flag", "X-Spam-Status"} {
		for fields := h.Header.FieldsByKey(name); fields.Next(); {
			isSpam = isSpam || strings.HasPrefix(strings.ToLower(fields.Value()), "yes")
		}
	}
	if isSpam {
		return "spam"
	}
	return ""
}
