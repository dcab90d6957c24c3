package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/emersion/go-msgauth/authres"

	"github.com/skein/skein/internal/base/model"
)

// An authStatus is what a trusted server says about a mail's From address.
type authStatus int

const (
	unchecked authStatus = iota // The mail has no header from a trusted server.
	proven                      // A check has passed for the From address's domain.
	unproven                    // No check has, but the mail has not failed either.
	failed
)

// authenticate reads the topmost Authentication-Results header of a trusted server. The headers
// below it came with the mail, so the sender could have written them (RFC 8601, section 7.1).
func (p *Policy) authenticate(m *model.Message, headers []string) authStatus {
	if len(p.TrustedServers) == 0 {
		return unchecked
	}
	for _, header := range headers {
		server, results, _ := strings.Cut(strings.ToLower(withoutComments(header)), ";")
		if name := strings.Fields(server); len(name) > 0 && slices.Contains(p.TrustedServers, name[0]) {
			return p.statusOf(m, readChecks(results))
		}
	}
	return unchecked
}

// statusOf decides mainly by DMARC. A broken DKIM signature alone means little, since lists break them.
//
// Lists make DMARC fail too, but anyone can write a list's headers. So a failure is excused only if
// the list's domain is on the allow list and has passed a check.
func (p *Policy) statusOf(m *model.Message, c checks) authStatus {
	from := model.DomainOf(m.From.Address)
	isAllowed := func(domain string) bool { return namesDomain(p.Allow, domain) }
	isAligned := func(domain string) bool { return isWithin(from, domain) || isWithin(domain, from) }
	hasFailed := c.dmarcFailed || c.spfFailed && len(c.passed) == 0
	switch {
	case hasFailed && m.List != "" && slices.ContainsFunc(c.passed, isAllowed):
		return unproven
	case hasFailed:
		return failed
	case slices.ContainsFunc(c.passed, isAligned):
		return proven
	}
	return unproven
}

// checks sums up the results in one header.
type checks struct {
	// passed are the domains for which DMARC, SPF or DKIM has passed.
	passed                 []string
	dmarcFailed, spfFailed bool
}

func readChecks(results string) (c checks) {
	notePass := func(value authres.ResultValue, identity string) {
		if domain := cmp.Or(model.DomainOf(identity), identity); value == authres.ResultPass && domain != "" {
			c.passed = append(c.passed, domain)
		}
	}
	isFailure := func(value authres.ResultValue) bool {
		return value == authres.ResultFail || value == authres.ResultHardFail
	}
	for result := range strings.SplitSeq(results, ";") {
		// Parse one result at a time, so that a malformed one does not lose the others.
		_, parsed, _ := authres.Parse(";" + result)
		for _, r := range parsed {
			switch r := r.(type) {
			case *authres.DMARCResult:
				notePass(r.Value, r.From)
				c.dmarcFailed = c.dmarcFailed || isFailure(r.Value)
			case *authres.SPFResult:
				notePass(r.Value, r.From)
				c.spfFailed = c.spfFailed || isFailure(r.Value)
			case *authres.DKIMResult:
				notePass(r.Value, cmp.Or(r.Domain, r.Identifier))
			}
		}
	}
	return c
}

// withoutComments drops a header's comments, and replaces the separators in its quoted strings.
// A server may repeat the sender's words in both, and package authres would read those as results.
func withoutComments(header string) string {
	var (
		depth           int
		quoted, escaped bool
	)
	return strings.Map(func(r rune) rune {
		switch {
		case escaped:
			escaped = false
		case r == '\\':
			escaped = true
		case r == '"' && depth == 0:
			quoted = !quoted
		case quoted && strings.ContainsRune("; \t", r):
			return '_'
		case quoted:
			return r
		case r == '(':
			depth++
		case r == ')' && depth > 0:
			depth--
			return ' '
		case depth == 0:
			return r
		}
		return -1
	}, header)
}
