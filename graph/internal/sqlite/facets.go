package sqlite

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/skein/skein/internal/store"
)

// A message's facets are kept twice. Its own row has them for a query that tests a few messages, and
// the full-text table facet has them for one that wants all the messages that pass.

// facetToken returns a facet as one token of FTS5. Keys are narrowed by facets, so the hash must not be forgeable.
func facetToken(facet string) string {
	sum := sha256.Sum256([]byte(facet))
	return hex.EncodeToString(sum[:12])
}

func facetTokens(facets []string) []string {
	tokens := make([]string, len(facets))
	for i, facet := range facets {
		tokens[i] = facetToken(facet)
	}
	return tokens
}

// facetConditions returns f's demands on facets as conditions that the table facet answers. number is
// the column with a message's number.
func facetConditions(number string, f store.Filter, bind func(any) string) (conditions []string) {
	var sets [][]string
	for _, facet := range f.With {
		sets = append(sets, []string{facetToken(facet)})
	}
	for _, set := range f.Any {
		if len(set) == 0 {
			return []string{"false"}
		}
		sets = append(sets, facetTokens(set))
	}
	if len(sets) > 0 {
		conditions = append(conditions, "+"+number+" IN "+rowsWith("facet", sets, bind))
	}
	if len(f.Without) > 0 {
		conditions = append(conditions, number+" NOT IN "+rowsWith("facet", [][]string{facetTokens(f.Without)}, bind))
	}
	return conditions
}
