package search

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/skein/skein/internal/text/analysis"
)

// A question is a query's text without its operators, read as English.
type question struct {
	// text is the question without a time such as "last week". topic is the part of it that
	// gets looked up in the full-text index, and meant is the part that gets embedded.
	text, topic, meant string
	// names are the terms that name senders, and nameless is the text without them.
	names    []string
	nameless string
	// period is the time that the question names, if any.
	period period
	// wantsLatest is true if it asks for the last that was said on its topic.
	wantsLatest bool
	// wantsAnswer is true if it asks something that a message may answer, and does not describe a message.
	wantsAnswer bool
}

// saying matches the verb in "what did Ada say", which is not a word that the answer will have.
var saying = regexp.MustCompile(`(?i)(\b(?:did|does|has|have) (?:\S+ ){1,4}?)(?:say|said|write|written|tell|told|mention|mentioned)\b`)

// namingMail matches the first words of "that thread about the kiln", which the thread will not have either.
var namingMail = regexp.MustCompile(
	`(?i)\b(?:a|an|the|that|which) (?:thread|discussion|conversation|e-?mail|mail) (?:was |is )?(?:about|where)\b`)

// askingForLatest matches the words that ask for the latest mail. Those in its groups are kept.
var askingForLatest = regexp.MustCompile(`(?i)` + strings.Join([]string{
	`(\b(?:did|does|has|have|was|were) (?:\S+ ){1,4}?)(?:last|most recently) (?:say|said|write|written|wrote|tell|told|mention|mentioned|send|sent|hear|heard)\b`,
	`\b(?:last|latest|most recent|newest) (?:e-?mail|mail|message|reply|answer|word|news|update|status|thing)s? (?:from|to|on|about|of|by|with)\b`,
	`\b(?:the latest|^latest) (?:on|from|about|with)\b`,
	`(\bwhen did (?:\S+ ){1,4}?)last\b`,
}, "|"))

// asking matches a question, and askingForMail one that is about a conversation and not about its subject.
var (
	asking        = regexp.MustCompile(`(?i)^\s*(?:what|why|how|when|where|which|who)\b|[?？]\s*$`)
	askingForMail = regexp.MustCompile(`(?i)\b(?:thread|discussion|conversation|asked|asking|someone|somebody)\b`)
)

// readQuestion takes the phrases that name a time or ask for the latest, a verb of saying and "the thread about" out
// of text. It keeps them if nothing else would be left to search for.
func readQuestion(text string, now time.Time) question {
	named, rest := cutPeriod(text, now)
	q := question{text: rest, period: named, wantsLatest: askingForLatest.MatchString(rest)}
	q.topic = saying.ReplaceAllString(askingForLatest.ReplaceAllString(rest, "$1$2"), "$1")
	q.topic = namingMail.ReplaceAllString(q.topic, "")
	if !analysis.HasTerms(q.topic) && named.words() == "" {
		q.text = text
		q.topic = text
	} else if !analysis.HasTerms(rest) {
		q.text = text
	}
	q.meant = q.text
	if without := namingMail.ReplaceAllString(q.text, ""); analysis.HasTerms(without) {
		q.meant = without
	}
	q.wantsAnswer = asking.MatchString(text) && !askingForMail.MatchString(text)
	return q
}

// everyday has the terms of common words that are also first names, or addresses such as support@.
var everyday = strings.Fields("will may mark bill don sue pat rob grant chase support info sale help admin servic team news contact order account offic mail")

// mayName reports whether the term at an offset of the topic may be a sender's name.
// An everyday word may only if it has a capital in mid-sentence: "the Bill thread", but not "the bill".
func (q question) mayName(term string, at int) bool {
	return !slices.Contains(everyday, term) || at > 0 && unicode.IsUpper(rune(q.topic[at]))
}
