package sink

import (
	"fmt"

	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/filetext"
)

// maxWords bounds the different words of a message and its files. Other writers wait
// while each is indexed. Only tables of ids come near it, and only with megabytes of text.
const maxWords = 400_000

var errManyWords = &filetext.LimitError{Limit: fmt.Sprintf("%d different words", maxWords)}

// withinWordLimit ends each of m's texts before its first word that is over the limit.
func withinWordLimit(m incoming) incoming {
	seen := vocabulary{}
	text := seen.admit(m.Text)
	own := seen.admit(m.OwnText)
	if len(text) < len(m.Text) || len(own) < len(m.OwnText) {
		m.Notes = append(m.Notes, "the text is cut at "+errManyWords.Limit)
	}
	m.Text = text
	m.OwnText = own
	for i, file := range m.files {
		kept := seen.admit(file.Text)
		if len(kept) < len(file.Text) {
			m.files[i] = filetext.Result{Text: kept, Note: errManyWords}
		}
	}
	return m
}

type vocabulary map[string]struct{}

// admit adds the words of text while there is room, and returns the text up to there.
func (v vocabulary) admit(text string) string {
	for offset, term := range analysis.Terms(text) {
		if _, known := v[term]; known {
			continue
		}
		if len(v) == maxWords {
			return text[:offset]
		}
		v[term] = struct{}{}
	}
	return text
}
