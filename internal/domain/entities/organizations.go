package entities

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"

	"github.com/skein/skein/internal/base/model"
)

// maxMembers bounds the members that one message gives one organisation.
const maxMembers = 50

// organizations returns those of a message's people, the sender's first.
func organizations(ns model.Namespace, m *model.Message) []model.Mention {
	var mentions []model.Mention
	for _, a := range visiblePeople(m) {
		name := organizationOf(m, a)
		if name == "" {
			continue
		}
		i := slices.IndexFunc(mentions, func(known model.Mention) bool { return known.Name == name })
		if i < 0 {
			if len(mentions) == maxPerKind {
				continue
			}
			i = len(mentions)
			mentions = append(mentions, model.Mention{Entity: ns.Entity(model.Organization, name)})
		}
		person := ns.Person(m.Handle(a))
		if len(mentions[i].Members) < maxMembers && !slices.Contains(mentions[i].Members, person) {
			mentions[i].Members = append(mentions[i].Members, person)
		}
	}
	return mentions
}

// visiblePeople leaves out Bcc, which is a secret, and the recipients of bulk mail, which has nothing to do with them.
func visiblePeople(m *model.Message) []model.Address {
	if m.Bulk {
		return []model.Address{m.From}
	}
	return slices.Concat([]model.Address{m.From}, m.To, m.Cc)
}

// organizationOf returns the registered domain of one of m's people, or "" if that says nothing of where they belong.
func organizationOf(m *model.Message, a model.Address) string {
	address := strings.ToLower(cmp.Or(a.Email, a.Address))
	host := model.DomainOf(address)
	if host == "" || a.Address == "" {
		return ""
	}
	local := address[:strings.LastIndexByte(address, '@')]
	domain := registeredDomain(host)
	if domain == "" || isProvider(host, domain) || isList(m, local, host, domain) || isStandIn(local, domain) {
		return ""
	}
	return domain
}

// registeredDomain returns the part of a host's name that its owner registered, in ASCII. It returns "" for
// an IP address and for a name that is not in the public DNS. Those under .example and .test count, for trying things out.
func registeredDomain(host string) string {
	host, err := idna.Lookup.ToASCII(strings.TrimSuffix(host, "."))
	if err != nil || len(host) > 253 {
		return ""
	}
	suffix, isICANN := publicsuffix.PublicSuffix(host)
	if !isICANN && !strings.Contains(suffix, ".") && suffix != "example" && suffix != "test" {
		return ""
	}
	domain, err := publicsuffix.EffectiveTLDPlusOne(host)
	if err != nil {
		return ""
	}
	return domain
}

var (
	listHosts = setOf(`lists list listserv listserver mailman ml groups sympa lyris`)
	// listServices host other people's lists.
	listServices = setOf(`googlegroups.com yahoogroups.com egroups.com groups.io freelists.org sourceforge.net sf.net
		topica.com simplelists.com discoursemail.com`)
	listRole = regexp.MustCompile(`^(owner-|bounces?[-+]|(listserv|majordomo|mailman|mailer-daemon)$)|` +
		`-(request|owner|bounces|(un)?subscribe|list|l|users|devel|discuss|talk|announce)(\+|$)`)
)

// isList reports whether an address is a mailing list's or its server's.
func isList(m *model.Message, local, host, domain string) bool {
	first, _, _ := strings.Cut(host, ".")
	if listServices[domain] || host != domain && listHosts[first] || listRole.MatchString(local) {
		return true
	}
	// A newsletter's List-Id is its sender's own. A discussion list may take mail under several domains.
	return m.List != "" && !m.Bulk && (strings.HasPrefix(m.List, local+".") || strings.HasPrefix(m.List, local+"@"))
}

var (
	standInLocal = regexp.MustCompile(`^(imcea|/o=|no[._-]?address$|undisclosed|unknown$|nobody$)`)
	standInLabel = setOf(`localhost localdomain nospam no-spam nowhere invalid unknown missing_domain unspecified-domain`)
)

// isStandIn reports whether a converter or an archive made an address up, for someone whose own it lacked or hid.
func isStandIn(local, domain string) bool {
	label, suffix, _ := strings.Cut(domain, ".")
	isNameless := len(label) == 1 && (suffix == "example" || suffix == "test")
	return isNameless || standInLabel[label] || standInLocal.MatchString(local)
}
