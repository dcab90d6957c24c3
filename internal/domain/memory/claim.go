package memory

import (
	"regexp"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/index"
	"github.com/skein/skein/internal/text/sentence"
)

// shortMessage is the most bytes in a message that is taken to be about one thing.
const shortMessage = 300

// A claim is what a memory says, in the form in which later messages are compared with it.
type claim struct {
	// topic has the terms of its subject and key, and terms those of its text too. Neither has its values.
	topic, terms []string
	values       []value
	source       *model.Message
	// known are the values that the memory or its source has, and that therefore are no news.
	known []value
}

func claimOf(r *record) *claim {
	topic := r.Subject + " " + strings.ReplaceAll(r.Key, "_", " ")
	text := r.latest().Text
	return &claim{topic: wordTerms(topic), terms: wordTerms(topic + " " + text), values: valuesIn(text)}
}

func (c *claim) setSource(m *model.Message) {
	c.source = m
	c.known = slices.Concat(c.values, valuesIn(m.OwnText))
}

// promising returns the later messages that are worth reading.
func (c *claim) promising(later []store.Evidence) []model.ID {
	var ids []model.ID
	for i, e := range slices.Backward(later) {
		profile := index.Profile(e.Profile)
		has := func(term string) bool { return profile.Use(index.KeyOf(term)).Own() > 0 }
		// The next message may give a new value in few words.
		mayHaveValue := len(c.values) > 0 && (i == 0 || c.isTopicOf(has))
		if (mayHaveValue || soundsLikeCorrection(profile)) && (len(ids) < maxRead || i == 0) {
			ids = append(ids, e.Message)
		}
	}
	return ids
}

func soundsLikeCorrection(p index.Profile) bool { return p.Is(index.Corrects) || p.Is(index.Revises) }

// isNamedBy reports whether a text that has some terms names the claim's subject or key.
func (c *claim) isNamedBy(has func(term string) bool) bool {
	shared := count(c.topic, has)
	return shared > 0 && shared >= min(2, len(c.topic))
}

// isTopicOf reports whether such a text names the claim, or has half of its words.
func (c *claim) isTopicOf(has func(term string) bool) bool {
	shared := count(c.terms, has)
	return c.isNamedBy(has) || shared > 0 && shared >= min(2, len(c.terms)) && 2*shared >= len(c.terms)
}

func count(terms []string, has func(string) bool) int {
	n := 0
	for _, term := range terms {
		if has(term) {
			n++
		}
	}
	return n
}

// isRevisedBy reports whether a later message of the source's thread may revise the claim.
// isNext says that no other message lies between the two.
func (c *claim) isRevisedBy(m *model.Message, profile index.Profile, isNext bool) bool {
	if m.Bulk && m.List == "" {
		return false
	}
	bySameSender := m.Handle(m.From) == c.source.Handle(c.source.From)
	follows := isNext || m.Kind == model.Email && m.Parent == c.source.ID
	isShort := len(m.OwnText) <= shortMessage
	if soundsLikeCorrection(profile) {
		opening := index.Cut(m.OwnText, shortMessage)
		has := termsIn(opening)
		values := valuesIn(opening)
		// "Scratch that" has neither the claim's words nor a value.
		takesBack := profile.Is(index.Corrects) && isShort && bySameSender && follows && len(values) == 0
		isNear := follows || bySameSender || count(c.terms, has) > 0
		replaces := func(v value) bool {
			return c.isNew(v) && (isNear && c.countsTheSame(v) || bySameSender && follows && isShort && len(values) == 1)
		}
		if takesBack || c.isTopicOf(has) || slices.ContainsFunc(values, replaces) {
			return true
		}
	}
	for _, s := range sentence.Split(m.OwnText) {
		if strings.HasSuffix(s.Text, "?") {
			continue
		}
		for _, v := range valuesIn(s.Text) {
			// A short second word from the same sender leaves its subject to the thread: "It is $349 now."
			isAfterthought := bySameSender && follows && isShort && (v.kind == money || v.kind == percent)
			if c.isNew(v) && (isAfterthought || c.isValueIn(v, termsIn(s.Text))) {
				return true
			}
		}
	}
	return false
}

// isNew reports whether a value is of a kind that the claim has, and is not known.
func (c *claim) isNew(v value) bool {
	sameKind := func(old value) bool { return old.kind == v.kind }
	sameText := func(old value) bool { return old.text == v.text }
	return slices.ContainsFunc(c.values, sameKind) && !slices.ContainsFunc(c.known, sameText)
}

// isValueIn reports whether a sentence with some terms gives its value for the same thing as the claim.
func (c *claim) isValueIn(v value, has func(term string) bool) bool {
	return c.isNamedBy(has) || c.isTopicOf(has) && c.countsTheSame(v)
}

// countsTheSame fails a plain number without one of the claim's units, since such numbers are everywhere.
func (c *claim) countsTheSame(v value) bool {
	sameUnit := func(old value) bool { return old.unit != "" && old.unit == v.unit }
	return v.kind != plainNumber || slices.ContainsFunc(c.values, sameUnit)
}

// A value is a number or a day in a text.
type value struct {
	kind valueKind
	text string
	// unit is the term of the word after it, or empty.
	unit string
}

// A valueKind is the number of its group in [valuePattern].
type valueKind int

const (
	money valueKind = iota + 1
	percent
	_ // a time
	_ // a day
	plainNumber
)

const (
	number = `\d+(?:[.,]\d+)*`
	month  = `(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?`
	day    = `\d{1,2}(?:st|nd|rd|th)?`
)

// valuePattern has a group for each kind of value: money, percentages, times, days and other numbers.
var valuePattern = regexp.MustCompile(`([$€£¥] ?` + number + `|\b` + number + ` ?(?:€|(?:usd|eur|gbp|euros?|dollars?)\b))` +
	`|(\b` + number + ` ?(?:%|percent\b))` +
	`|(\b\d{1,2}(?::\d\d)? ?[ap]\.?m\b|\b\d{1,2}:\d\d\b)` +
	`|(\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|` + month + `\.? ` + day + `|` + day + ` ` + month +
	`|\d{4}-\d\d-\d\d|\d{1,2}/\d{1,2}(?:/\d{2,4})?)\b)` +
	`|(\b` + number + `\b)`)

// spelling matches what may differ between two ways to write one value.
var spelling = regexp.MustCompile(`[.:]00\b|[ ,$€£¥%]|usd|eur(?:os?)?|gbp|dollars?|percent|[ap]\.?m\b`)

func valuesIn(text string) []value {
	var values []value
	text = strings.ToLower(oneLine(analysis.WithoutURLs(text)))
	for _, at := range valuePattern.FindAllStringSubmatchIndex(text, -1) {
		v := value{kind: money, text: spelling.ReplaceAllString(text[at[0]:at[1]], "")}
		for at[2*v.kind] < 0 {
			v.kind++
		}
		next, _, _ := strings.Cut(strings.TrimLeft(text[at[1]:], " -"), " ")
		for _, term := range analysis.Terms(next) {
			v.unit = term
			break
		}
		values = append(values, v)
	}
	return values
}

// wordTerms returns the distinct terms of a text without its values, sorted.
func wordTerms(text string) []string {
	var terms []string
	for _, term := range analysis.Terms(valuePattern.ReplaceAllString(strings.ToLower(text), " ")) {
		terms = append(terms, term)
	}
	return sortedSet(terms)
}

// termsIn returns a test for the terms of a text.
func termsIn(text string) func(term string) bool {
	terms := wordTerms(text)
	return func(term string) bool { return slices.Contains(terms, term) }
}
