package edits

import (
	"reflect"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/index"
)

// manyTerms is the number of terms from which the full-text index is faster if they are sorted first.
const manyTerms = 10_000

// Analyse derives a message's words and files. That is slow for a long
// message, so a caller can do it before the transaction and store the result in m.Analysis,
// where [Set.Plan] finds it. live means the same as for Plan.
func Analyse(ns model.Namespace, m *model.Message, live bool) *model.Analysis {
	words := index.Words(m)
	if len(words.Terms) >= manyTerms {
		slices.Sort(words.Terms)
	}
	return &model.Analysis{Of: analysedPart(m), Words: words, Files: index.Files(ns, m, live)}
}

// analysisOf returns m.Analysis if m has not changed since it was made, and a new analysis otherwise.
func analysisOf(ns model.Namespace, m *model.Message, live bool) *model.Analysis {
	if m.Analysis != nil && reflect.DeepEqual(m.Analysis.Of, analysedPart(m)) {
		return m.Analysis
	}
	return Analyse(ns, m, live)
}

// analysedPart returns the fields of m that an analysis depends on. It clears those that a transaction sets.
func analysedPart(m *model.Message) model.Message {
	part := *m
	part.ID = model.None
	part.TwinOf = model.None
	part.Placement = model.Placement{}
	part.Sightings = nil
	part.Provenance = model.Provenance{Claims: m.Claims}
	part.Analysis = nil
	return part
}
