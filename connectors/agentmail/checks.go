package agentmail

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/skein/skein/internal/base/model"
)

// checks are AgentMail's results for a mail's sender.
type checks struct {
	SPF         string `json:"spf"`
	DKIM        string `json:"dkim"`
	DMARC       string `json:"dmarc"`
	SPFDomain   string `json:"spf_domain"`
	DKIMDomain  string `json:"dkim_domain"`
	DMARCDomain string `json:"dmarc_domain"`
}

// authentication writes m's results as an Authentication-Results field of the server "agentmail".
// Every mail gets one, so that the gate takes a mail without results for unauthenticated.
func (m *message) authentication(from string) string {
	var c checks
	switch {
	case m.Checks != nil:
		c = *m.Checks
	case m.isOutgoing():
		// AgentMail does not check the mail that it sends itself.
		c = checks{DMARC: "pass", DMARCDomain: model.DomainOf(m.Inbox)}
	}
	// Older results name no domains, but DMARC always speaks of the sender's.
	c.DMARCDomain = cmp.Or(c.DMARCDomain, model.DomainOf(from))
	return fmt.Sprintf("agentmail; spf=%s smtp.mailfrom=%q; dkim=%s header.d=%q; dmarc=%s header.from=%q",
		cmp.Or(c.SPF, "none"), c.SPFDomain, cmp.Or(c.DKIM, "none"), c.DKIMDomain, cmp.Or(c.DMARC, "none"), c.DMARCDomain)
}

func (m *message) isOutgoing() bool {
	return slices.Contains(m.Labels, "sent") && !slices.Contains(m.Labels, "received")
}
