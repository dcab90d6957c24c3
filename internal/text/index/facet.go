package index

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
)

// A facet is a string such as "label:inbox". A message lists those that are true
// of it, so a store can filter without knowing what any of them mean.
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
	field := "from"
	for _, a := range m.Everyone() {
		handle := m.Handle(a)
		at := strings.LastIndex(a.Address, "@")
		if at != 0 && handle != "" { // "@example.com" would pass for the whole domain.
			facets = append(facets, HandleFacet(field, handle), Party(handle))
		}
		if at > 0 {
			facets = append(facets, Party(a.Address[at:]))
		}
		facets = addressFacets(facets, field, a)
		field = "to"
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
	slices.Sort(facets)
	return slices.Compact(facets)
}

// HandleFacet returns the facet of the messages whose field, "from" or "to", has a handle.
func HandleFacet(field, handle string) string {
	if model.IsBareName(handle) {
		return field + ":" + model.Digest(handle)
	}
	return Facet(field, handle)
}

// ChatFacet returns the facet of a chat's lines. Its name may have Slack's "#" or not.
func ChatFacet(name string) string { return Facet("in", strings.TrimPrefix(name, "#")) }

// Provided returns the facet of a message that some source knows by this id.
func Provided(id string) string { return "id:" + model.Digest(id) }

// Party returns the facet of the mail that a handle, or a domain behind "@", sent
// or received. Keys rely on it, so it is exact: no name or subdomain gives it.
func Party(addressOrDomain string) string { return "party:" + model.Digest(addressOrDomain) }

// Facet returns the facet for a field's value, in any case. As in Gmail, a
// hyphen stands for a space.
func Facet(field, value string) string {
	facet := field + ":" + strings.Join(strings.Fields(strings.ToLower(value)), "-")
	if len(facet) > maxFacetBytes {
		return field + ":" + model.Digest(facet)
	}
	return facet
}

// addressFacets adds each way of naming a that [PersonFacets] may ask for.
func addressFacets(facets []string, field string, a model.Address) []string {
	if local, domain, ok := strings.Cut(a.Address, "@"); ok {
		facets = append(facets, Facet(field, local), Facet(field, "@"+domain))
		for rest := domain; strings.Contains(rest, "."); _, rest, _ = strings.Cut(rest, ".") {
			facets = append(facets, Facet(field, rest))
		}
	}
	name := analysis.WordsOf(a.Name)
	for _, word := range slices.Concat(name, analysis.WordsOf(a.Address)) {
		facets = append(facets, field+":"+word)
	}
	// Pairs keep "Ada Okoro" from matching a mail to Ada Park and Ben Okoro.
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

// PersonFacets returns the facets of a message whose field, "from" or "to", has
// the given person: an address, a domain, a word of either, or words of a name.
func PersonFacets(field, person string) (facets []string) {
	if _, address, ok := strings.Cut(person, "<"); ok {
		person = strings.TrimSuffix(address, ">")
	}
	name := analysis.WordsOf(person)
	switch whole := strings.ContainsAny(person, "@.:") && !strings.Contains(person, " "); {
	case whole, len(name) == 0:
		return []string{Facet(field, person)}
	case len(name) == 1:
		return []string{field + ":" + name[0]}
	}
	for _, word := range name[1:min(len(name), maxNameWords)] {
		facets = append(facets, pairFacet(field, name[0], word))
	}
	return facets
}

// pairFacet does not mind the order, since names are written both ways round.
func pairFacet(field, a, b string) string { return field + ":" + min(a, b) + "," + max(a, b) }
