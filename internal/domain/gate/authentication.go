package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/emersion/go-msgauth/authres"

	"github.com/skein/skein/internal/base/model"
)

// A standing is what a trusted server says of a mail's From.
type standing int

const (
	unchecked standing = iota // no trusted server has spoken
	proven
	unproven
	failed
)

// authenticate reads the topmost header of a trusted server. Those below it came
// with the mail, whatever name they bear (RFC 8601 7.1).
func (p *Policy) authenticate(m *model.Message, headers []string) standing {
	if len(p.TrustedServers) == 0 {
		return unchecked
	}
	for _, header := range headers {
		server, results, _ := strings.Cut(strings.ToLower(withoutAsides(header)), ";")
		if name := strings.Fields(server); len(name) > 0 && slices.Contains(p.TrustedServers, name[0]) {
			return p.weigh(m, readChecks(results))
		}
	}
	return unchecked
}

// weigh goes by DMARC. A broken signature alone means little, since lists break them.
// They make DMARC fail too, but anyone can write a list's headers, so only a list that
// is allowed, and has proved its own domain, is excused.
func (p *Policy) weigh(m *model.Message, c checks) standing {
	from := domainOf(m.From.Address)
	switch bad := c.dmarcFailed || c.spfFailed && len(c.passed) == 0; {
	case bad && m.List != "" && slices.ContainsFunc(c.passed, func(domain string) bool { return namesDomain(p.Allow, domain) }):
		return unproven
	case bad:
		return failed
	case slices.ContainsFunc(c.passed, func(domain string) bool { return isWithin(from, domain) || isWithin(domain, from) }):
		return proven
	}
	return unproven
}

// checks are the sum of one header's results.
type checks struct {
	passed                 []string // domains
	dmarcFailed, spfFailed bool
}

func readChecks(results string) (c checks) {
	note := func(value authres.ResultValue, identity string) (hasFailed bool) {
		if domain := cmp.Or(domainOf(identity), identity); value == authres.ResultPass && domain != "" {
			c.passed = append(c.passed, domain)
		}
		return value == authres.ResultFail || value == authres.ResultHardFail
	}
	for result := range strings.SplitSeq(results, ";") {
		_, parsed, _ := authres.Parse(";" + result) // One at a time, so that a malformed one costs only itself.
		for _, r := range parsed {
			switch r := r.(type) {
			case *authres.DMARCResult:
				c.dmarcFailed = note(r.Value, r.From) || c.dmarcFailed
			case *authres.SPFResult:
				c.spfFailed = note(r.Value, r.From) || c.spfFailed
			case *authres.DKIMResult:
				note(r.Value, cmp.Or(r.Domain, r.Identifier))
			}
		}
	}
	return c
}

// withoutAsides drops a header's comments, and disarms its quoted strings. Both can
// repeat the sender's words, which authres would take for results.
func withoutAsides(header string) string {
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
