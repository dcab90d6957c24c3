package search

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/index"
)

// maxNames is how many of a question's words are looked up among the senders.
const maxNames = 6

// findNames sets the names in r's question: its words with a capital, in mid-sentence, that some sender is called.
// It sets none if the question has no other word.
//
// It also takes the names of people in chats out of the text to embed. A line is so short that the model
// would find each "Thanks, Ada" close to any question about her.
func (r *run) findNames(ctx context.Context) error {
	var names []string
	meant := r.asked.meant
	nameless := meant
	for _, word := range possibleNames(r.asked.text) {
		from := index.PersonFacets("from", word.Word)
		isSender, err := r.hasMessageWith(ctx, word.Term, from)
		if err != nil {
			return err
		}
		if !isSender {
			continue
		}
		written := r.asked.text[word.At:word.End]
		names = append(names, word.Term)
		nameless = withoutName(nameless, written)
		isInChat, err := r.hasMessageWith(ctx, word.Term, append(from, index.Facet("kind", model.Chat)))
		if err != nil {
			return err
		}
		if isInChat {
			meant = withoutName(meant, written)
		}
	}
	if hasOtherTerm(r.asked.topic, names) {
		r.asked.names = names
		r.asked.meant = meant
		r.asked.nameless = nameless
	}
	return nil
}

func hasOtherTerm(text string, known []string) bool {
	for _, term := range analysis.Terms(text) {
		if !slices.Contains(known, term) {
			return true
		}
	}
	return false
}

// withoutName cuts each occurrence of a name out of a text, with the space before it and a possessive after it.
func withoutName(text, name string) string {
	var kept strings.Builder
	from := 0
	for word := range analysis.Tokens(text) {
		if word.At < from || text[word.At:word.End] != name {
			continue
		}
		kept.WriteString(strings.TrimSuffix(text[from:word.At], " "))
		rest := strings.TrimPrefix(strings.TrimPrefix(text[word.End:], "'s"), "’s")
		from = len(text) - len(rest)
	}
	return kept.String() + text[from:]
}

// hasMessageWith reports whether a message has a term and some facets. The term spares Neo4j a scan of all messages.
func (r *run) hasMessageWith(ctx context.Context, term string, facets []string) (bool, error) {
	filter := store.Filter{With: facets, HasRareFacet: true, Wording: store.Wording{Terms: [][]string{{term}}}}
	found, err := r.collection.Entries(ctx, filter, 1)
	return len(found) > 0, err
}

// possibleNames returns the first words of a text that look like names.
func possibleNames(text string) (words []analysis.Token) {
	for word := range analysis.Tokens(text) {
		if len(words) < maxNames && !word.IsStopWord && looksLikeName(text, word) {
			words = append(words, word)
		}
	}
	return words
}

// looksLikeName reports whether a word of a text has a capital and then small letters, and does not open a sentence.
func looksLikeName(text string, word analysis.Token) bool {
	written := text[word.At:word.End]
	first, size := utf8.DecodeRuneInString(written)
	before := strings.TrimSpace(text[:word.At])
	opensSentence := before == "" || strings.ContainsAny(before[len(before)-1:], ".?!")
	isCapitalised := unicode.IsUpper(first) && strings.ContainsFunc(written[size:], unicode.IsLower)
	return isCapitalised && !opensSentence && !index.IsDate(word.Term)
}
