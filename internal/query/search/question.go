package search

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/skein/skein/internal/text/analysis"
)

// A question is a query's text, read as English.
type question struct {
	// text is what the model gets, and topic what is looked up by its words.
	text, topic string
	period      period
}

// In "what did Ada say", the verb is no word of the answer.
var saying = regexp.MustCompile(`(?i)(\b(?:did|does|has|have) (?:\S+ ){1,4}?)(?:say|said|write|written|tell|told|mention|mentioned)\b`)

func readQuestion(text string, now time.Time) question {
	named, rest := when(text, now)
	q := question{text: rest, topic: saying.ReplaceAllString(rest, "$1"), period: named}
	if !hasTerms(q.topic) && named.words() == "" {
		q.text = text
		q.topic = text
	} else if !hasTerms(rest) {
		q.text = text
	}
	return q
}

func hasTerms(text string) bool {
	for range analysis.Terms(text) {
		return true
	}
	return false
}

// everyday are the terms of words that are also first names, or addresses such as support@.
var everyday = strings.Fields("will may mark bill don sue pat rob grant chase support info sale help admin servic team news contact order account offic mail")

// mayName reports whether a term, at an offset of the topic, can be meant as a sender.
// An everyday word needs a capital in mid-sentence for that.
func (q question) mayName(term string, at int) bool {
	return !slices.Contains(everyday, term) || at > 0 && unicode.IsUpper(rune(q.topic[at]))
}
