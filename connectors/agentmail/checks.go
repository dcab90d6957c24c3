package agentmail

import "fmt"

// checks are AgentMail's results for a mail's sender.
type checks struct {
	SPF         string `json:"spf"`
	DKIM        string `json:"dkim"`
	DMARC       string `json:"dmarc"`
	SPFDomain   string `json:"spf_domain"`
	DKIMDomain  string `json:"dkim_domain"`
	DMARCDomain string `json:"dmarc_domain"`
}

// headers spells c, which may be nil, as the Authentication-Results of the server "agentmail".
func (c *checks) headers() []string {
	if c == nil {
		return nil
	}
	return []string{fmt.Sprintf("agentmail; spf=%s smtp.mailfrom=%q; dkim=%s header.d=%q; dmarc=%s header.from=%q",
		c.SPF, c.SPFDomain, c.DKIM, c.DKIMDomain, c.DMARC, c.DMARCDomain)}
}
