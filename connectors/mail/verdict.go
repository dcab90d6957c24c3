package mail

import (
	"slices"
	"strings"
)

// authentication returns the Authentication-Results fields, topmost first.
func (h header) authentication() (values []string) {
	for _, value := range h.Header.Values("Authentication-Results") {
		values = append(values, validText(value))
	}
	return values
}

// verdict is "spam" if Gmail's labels or a filter's field say so. No field can clear
// a mail, so a sender gains nothing by forging one.
func (h header) verdict(gmailLabels []string) string {
	if slices.Contains(gmailLabels, "Spam") {
		return "spam"
	}
	for _, name := range []string{"X-Spam", "X-Spam-Flag", "X-Spam-Status"} {
		for _, value := range h.Header.Values(name) {
			if strings.HasPrefix(strings.ToLower(value), "yes") {
				return "spam"
			}
		}
	}
	return ""
}
