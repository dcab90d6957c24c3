package index

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/analysis"
	"github.com/skein/skein/internal/model"
)

// A facet is a string such as "label:inbox". A message lists those that are true
// of it, so a store can filter without knowing what any of them mean.
const (
	HasAttachment = "has:attachment"
	IsBulk        = "is:bulk"
)

const maxFacetBytes = 200

// Facets returns all of m's facets.
func Facets(m *model.Message) []string {
	facets := addressFacets(nil, "from", m.From)
	for _, a := range slices.Concat(m.To, m.Cc, m.Bcc) {
		facets = addressFacets(facets, "to", a)
	}
	for _, s := range m.Sightings {
		facets = append(facets, Facet("source", s.Source))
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
	if a.Address != "" {
		facets = append(facets, Facet(field, a.Address))
	}
	return append(facets, wordFacets(field, a.Name+" "+a.Address)...)
}

// PersonFacets returns the facets of a message whose field, "from" or "to", has
// the given person: an address, a domain, or words of a name or address.
func PersonFacets(field, person string) []string {
	if _, address, ok := strings.Cut(person, "<"); ok {
		person = strings.TrimSuffix(address, ">")
	}
	whole := strings.ContainsAny(person, "@.") && !strings.Contains(person, " ")
	if words := wordFacets(field, person); !whole && len(words) > 0 {
		return words
	}
	return []string{Facet(field, person)}
}

func wordFacets(field, text string) (facets []string) {
	for _, word := range analysis.Words(text) {
		facets = append(facets, field+":"+word)
	}
	return facets
}
