package index

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
)

// A facet is a tag such as "label:inbox". Each message is stored with the facets that are true of
// it, so a store can filter without knowing what any of them means. These two are fixed strings.
const (
	HasAttachment = "has:attachment"
	IsBulk        = "is:bulk"
)

const (
	maxFacetBytes = 200
	maxNameWords  = 5
)

// Facets returns all of m's facets.
func Facets(m *model.Message) []string {
	facets := []string{Facet("kind", m.Kind)}
	facets = appendPersonFacets(facets, m, "from", m.From)
	for _, a := range slices.Concat(m.To, m.Cc, m.Bcc) {
		facets = appendPersonFacets(facets, m, "to", a)
	}
	if m.Conversation != "" {
		facets = append(facets, ChatFacet(m.Conversation))
	}
	for _, s := range m.Sightings {
		facets = append(facets, Facet("source", s.Source))
		if s.ProviderID != "" {
			facets = append(facets, Provided(s.ProviderID))
		}
	}
	for _, label := range m.Labels() {
		facets = append(facets, Facet("label", label))
	}
	if len(m.Attachments) > 0 {
		facets = append(facets, HasAttachment)
	}
	if m.Bulk {
		facets = append(facets, IsBulk)
	}
	facets = append(facets, userFacets(m)...)
	slices.Sort(facets)
	return slices.Compact(facets)
}

// appendPersonFacets appends the facets of one sender or recipient of m. field is "from" or "to".
func appendPersonFacets(facets []string, m *model.Message, field string, a model.Address) []string {
	handle := m.Handle(a)
	at := strings.LastIndex(a.Address, "@")
	if at != 0 && handle != "" { // The facet of the address "@example.com" would be that of the whole domain.
		facets = append(facets, HandleFacet(field, handle), Party(handle))
	}
	if at > 0 {
		facets = append(facets, Party(a.Address[at:]))
	}
	return appendNameFacets(facets, field, a)
}

// HandleFacet returns the facet of the messages whose field, "from" or "to", has a handle.
func HandleFacet(field, handle string) string {
	if model.IsBareName(handle) {
		return field + ":" + model.Digest(handle)
	}
	return Facet(field, handle)
}

// ChatFacet returns the facet of the messages in a chat. A "#" before the name is ignored.
func ChatFacet(name string) string { return Facet("in", strings.TrimPrefix(name, "#")) }

// Provided returns the facet of a message that some source knows by this id.
func Provided(id string) string { return "id:" + model.Digest(id) }

// Party returns the facet of the mail that a handle, or a domain such as "@example.com", has sent or
// received. API keys are restricted by this facet, so it is exact: no display name or subdomain yields it.
func Party(addressOrDomain string) string { return "party:" + model.Digest(addressOrDomain) }

// Facet returns the facet for a field's value, ignoring case. As in Gmail, a hyphen stands for a space.
func Facet(field, value string) string {
	facet := field + ":" + strings.Join(strings.Fields(strings.ToLower(value)), "-")
	if len(facet) > maxFacetBytes {
		return field + ":" + model.Digest(facet)
	}
	return facet
}

// appendNameFacets appends a facet for each way of naming a that [PersonFacets] may ask for.
func appendNameFacets(facets []string, field string, a model.Address) []string {
	if local, domain, ok := strings.Cut(a.Address, "@"); ok {
		facets = append(facets, Facet(field, local), Facet(field, "@"+domain))
		if mailbox, _, isTagged := strings.Cut(local, "+"); isTagged && mailbox != "" { // ben+shop@ is also found as ben@.
			facets = append(facets, Facet(field, mailbox), Facet(field, mailbox+"@"+domain))
		}
		// mail.example.com is also found as example.com.
		for rest := domain; strings.Contains(rest, "."); _, rest, _ = strings.Cut(rest, ".") {
			facets = append(facets, Facet(field, rest))
		}
	}
	name := analysis.WordsOf(a.Name)
	for _, word := range slices.Concat(name, analysis.WordsOf(a.Address)) {
		facets = append(facets, field+":"+word)
	}
	// A full name is matched by pairs of its words. Single words would let "Ada Okoro" match a
	// mail to Ada Park and Ben Okoro.
	if local, _, _ := strings.Cut(a.Address, "@"); len(name) < 2 {
		name = append(name, analysis.WordsOf(local)...)
	}
	for i, word := range name[:min(len(name), maxNameWords)] {
		for _, earlier := range name[:i] {
			facets = append(facets, pairFacet(field, earlier, word))
		}
	}
	return facets
}

// PersonFacets returns the facets that a message must all have if its field, "from" or "to", has
// the given person. The person may be an address, a domain, one word of either, or words of a name.
func PersonFacets(field, person string) (facets []string) {
	if _, address, ok := strings.Cut(person, "<"); ok {
		person = strings.TrimSuffix(address, ">")
	}
	name := analysis.WordsOf(person)
	isAddressOrDomain := strings.ContainsAny(person, "@.:") && !strings.Contains(person, " ")
	switch {
	case isAddressOrDomain, len(name) == 0:
		return []string{Facet(field, person)}
	case len(name) == 1:
		return []string{field + ":" + name[0]}
	}
	for _, word := range name[1:min(len(name), maxNameWords)] {
		facets = append(facets, pairFacet(field, name[0], word))
	}
	return facets
}

// pairFacet is the same for both orders of the words, since names are written both ways round.
func pairFacet(field, a, b string) string { return field + ":" + min(a, b) + "," + max(a, b) }
