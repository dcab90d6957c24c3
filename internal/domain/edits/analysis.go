package edits

import (
	"reflect"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/index"
)

// manyTerms is the number from which a full-text index takes terms faster if they are sorted.
const manyTerms = 10_000

// Analyse derives a message's terms and files. Set as the message's Analysis, the result
// spares [Set.Plan] that work. live is as for Plan.
func Analyse(ns model.Namespace, m *model.Message, live bool) *model.Analysis {
	terms, profile := index.Words(m)
	if len(terms) >= manyTerms {
		slices.Sort(terms)
	}
	return &model.Analysis{Of: analysedPart(m), Terms: terms, Profile: profile, Files: index.Files(ns, m, live)}
}

// analysisOf returns the message's own Analysis if that still holds, or else a new one.
func analysisOf(ns model.Namespace, m *model.Message, live bool) *model.Analysis {
	if m.Analysis != nil && reflect.DeepEqual(m.Analysis.Of, analysedPart(m)) {
		return m.Analysis
	}
	return Analyse(ns, m, live)
}

// analysedPart returns m without the fields that a transaction sets and no analysis reads.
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
