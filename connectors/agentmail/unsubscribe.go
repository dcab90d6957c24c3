package agentmail

import (
	"maps"
	"regexp"
	"strings"
)

// ownUnsubscribeLink is the List-Unsubscribe that AgentMail puts on all it sends, one-to-one mail too.
var ownUnsubscribeLink = regexp.MustCompile(`^\s*<https://api\.agentmail\.(to|eu)/v0/unsubscribe/[^<>]*>\s*$`)

func (m *message) hasOwnUnsubscribeLink() bool {
	for name, values := range m.Headers {
		if strings.EqualFold(name, "List-Unsubscribe") {
			return ownUnsubscribeLink.MatchString(strings.Join(values, ", "))
		}
	}
	return false
}

// withoutRelayHeaders returns m without the headers that AgentMail and its relay,
// Amazon SES, add to a mail. From any other sender they would mark a newsletter.
func (m *message) withoutRelayHeaders() *message {
	plain := *m
	plain.Headers = maps.Clone(m.Headers)
	maps.DeleteFunc(plain.Headers, func(name string, _ list) bool {
		return strings.EqualFold(name, "List-Unsubscribe") || strings.EqualFold(name, "Feedback-ID")
	})
	return &plain
}
