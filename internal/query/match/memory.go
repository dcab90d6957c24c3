package match

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/query/syntax"
	"github.com/skein/skein/internal/text/analysis"
)

// Memories reads q's Text in the query language, without the operators. It returns q with
// the question as its Text, and with the exact parts as what a memory must match.
func Memories(q memory.Query) (memory.Query, error) {
	parsed, err := syntax.ParseText(q.Text)
	if err != nil {
		return memory.Query{}, err
	}
	required := parsed.Required
	for _, identifier := range parsed.Identifiers {
		// A memory about a person seldom has the address by which a question names them.
		if len(parsed.Words) == 0 || !strings.Contains(identifier.String(), "@") {
			required = append(required, identifier)
		}
	}
	if len(required) == 0 {
		return q, nil
	}
	tests, err := new(compiler).compileEach(withoutStopWords(required))
	if err != nil {
		return memory.Query{}, err
	}
	whole := allOf(tests...)
	q.Text = parsed.Question
	q.Matches = func(text string) bool {
		return whole.passes(&candidate{Message: &model.Message{Body: model.Body{Text: text, OwnText: text}}})
	}
	q.Sufficient = slices.ContainsFunc(whole.phrases, lacksTerm)
	return q, nil
}

// lacksTerm reports whether a text with the phrase may have none of the terms of the phrase's words.
func lacksTerm(p analysis.Phrase) bool { return p.Prefix || len(p.Terms()) == 0 }
