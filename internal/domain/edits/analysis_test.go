package edits

import (
	"slices"
	"testing"

	"github.com/skein/skein/internal/base/model"
)

func TestAnAnalysisHoldsUntilTheTextChanges(t *testing.T) {
	ns := model.NamespaceOf("test")
	m := &model.Message{Kind: model.Email, MessageID: "a", Body: model.Body{Text: "rent secret", OwnText: "rent secret"}}
	m.Analysis = Analyse(ns, m, true)

	m.ID = ns.Message(m.Kind, m.MessageID)
	m.Thread = m.ID
	m.Sightings = []model.Sighting{{Source: "test"}}
	if analysisOf(ns, m, true) != m.Analysis {
		t.Error("a message that was only placed is analysed again")
	}

	m.Body = model.Body{Text: "rent", OwnText: "rent"}
	if terms := analysisOf(ns, m, true).Words.Terms; slices.Contains(terms, "secret") || !slices.Contains(terms, "rent") {
		t.Errorf("after a redaction, the terms are %q", terms)
	}
}
