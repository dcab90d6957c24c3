package vocabulary

import (
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/index"
)

const (
	// MaxTerms bounds a vocabulary, which each searching process holds in memory. Words that are first
	// seen after so many are mostly names and mistakes, and match only themselves.
	MaxTerms = 100_000
	// leadBytes is how much of a message's prose is read for new words.
	leadBytes = 3000
	// Shorter words are mostly abbreviations, and longer ones no words.
	minLetters, maxLetters = 3, 24
)

// IsWord reports whether a folded word is of the sort that a vocabulary has.
func IsWord(word string) bool {
	letters := utf8.RuneCountInString(word)
	return minLetters <= letters && letters <= maxLetters && !strings.ContainsFunc(word, unicode.IsNumber)
}

// Learn returns the terms of some messages that v lacks, by the id of the first message with each.
// profiles has those of the messages. It rules out a piece of a word that was cut off.
func (v Vocabulary) Learn(
	ctx context.Context, s Signer, messages []*model.Message, profiles map[model.ID]index.Profile,
) (map[model.ID]*model.WordGroup, error) {
	var terms, words []string
	holderOf := map[string]model.ID{}
	for _, m := range messages {
		if m.Bulk || v.Len()+len(terms) >= MaxTerms {
			continue
		}
		for _, term := range analysis.Terms(index.Cut(m.Subject, leadBytes) + "\n" + index.Lead(m.OwnText, leadBytes)) {
			isNew := holderOf[term] == model.None && !v.Has(term)
			if isNew && IsWord(term) && profiles[m.ID].Use(index.KeyOf(term)) != 0 {
				holderOf[term] = m.ID
				terms = append(terms, term)
				words = append(words, s.wordFor(term))
			}
		}
	}
	signs, err := s.sign(ctx, words)
	if err != nil {
		return nil, err
	}
	groups := map[model.ID]*model.WordGroup{}
	for i, term := range terms {
		holder := holderOf[term]
		if groups[holder] == nil {
			groups[holder] = &model.WordGroup{}
		}
		groups[holder].Add(term, signs[i])
	}
	return groups, nil
}

// endings are those that English stems have most often lost, the likeliest first.
var endings = []string{
	"", "e", "y", "ion", "ate", "ation", "er", "al", "ent", "ence", "ance", "ant",
	"ive", "ity", "ous", "ize", "able", "ment", "ing", "ed",
}

// wordFor returns the word to embed for a term, since a stem such as "invoic" means little to a model.
//
// It does not take the word that the message has. "Universe" and "university" have one stem, whose
// vector would then depend on which came first, and would still tell of it after that mail is forgotten.
func (s Signer) wordFor(term string) string {
	for _, ending := range endings {
		word := term + ending
		if ending == "y" {
			word = strings.TrimSuffix(term, "i") + ending
		}
		if s.Model.Knows(word) && analysis.TermOf(word) == term {
			return word
		}
	}
	return term
}
