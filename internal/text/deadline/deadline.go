// Package deadline finds the time by which an English sentence wants something done.
//
// Libraries for dates in prose find every date. Most of the work here is to tell a deadline ("send it
// by Friday") from a date that is none ("send the notes of Friday's meeting").
package deadline

import (
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/userdate"
)

// A Deadline is a time, with the words of the sentence that give it.
type Deadline struct {
	// Time is in UTC. A day without a time of day is due at its last second.
	Time  time.Time
	Words string
}

// Find returns the deadline in a sentence, which is read against the time at which it was written. Days are
// those of that time's zone. The first deadline with a word such as "by" counts, or else the last without.
func Find(sentence string, written time.Time) (_ Deadline, found bool) {
	if written.IsZero() {
		return Deadline{}, false
	}
	r := reader{tokens: tokenize(sentence), now: written}
	var unmarked Deadline
	for i := 0; i < len(r.tokens); i++ {
		start := i + r.phraseAt(i, markers)
		m, ok := r.momentAt(start)
		if !ok {
			continue
		}
		due := r.resolve(m, r.word(i) == "before" || r.word(i) == "prior")
		d := Deadline{Time: due.UTC(), Words: sentence[r.tokens[i].start:r.tokens[m.end-1].end]}
		switch {
		case due.Before(r.now), r.describesNoun(m), r.isNegated(i, m):
		case start > i && !r.isReported(i):
			return d, true
		case start == i && r.timesAction(i, m):
			unmarked = d
			found = true
		}
		i = m.end - 1
	}
	return unmarked, found
}

// markers say that a deadline follows.
var markers = []string{
	"no later than", "not later than", "on or before", "prior to", "due by", "due on", "deadline is", "deadline of", "have until",
	"by", "before", "due",
}

// A moment is a day, a time of day or both, as the sentence gives them.
type moment struct {
	day   day
	clock clock
	// instant is set instead for a short span, such as "within two hours".
	instant time.Time
	// end is the index of the token after it.
	end int
}

// momentAt reads a day and a time of day, in either order.
func (r reader) momentAt(i int) (m moment, ok bool) {
	if span, isSpan := r.spanAt(i); isSpan {
		return span, true
	}
	m.clock, ok = r.clockAt(i)
	if ok {
		m.end = m.clock.end
		if d, hasDay := r.dayAt(r.skip(m.end, ",", "of")); hasDay {
			m.day = d
			m.end = d.end
		}
		return m, true
	}
	m.day, ok = r.dayAt(i)
	if !ok {
		return m, false
	}
	m.end = r.skip(m.day.end, "morning", "afternoon", "evening", "night")
	if c, hasClock := r.clockAt(r.skip(m.end, ",", "by", "before")); hasClock {
		m.clock = c
		m.end = c.end
	}
	return m, true
}

// resolve returns the instant at which a moment is due. With before, a named day is due as it starts.
func (r reader) resolve(m moment, before bool) time.Time {
	if !m.instant.IsZero() {
		return m.instant
	}
	date := m.day.date
	if date.IsZero() {
		date = r.today()
	}
	start := func(date time.Time) time.Time {
		return userdate.StartOfDay(date.Year(), date.Month(), date.Day(), r.now.Location())
	}
	if m.clock.exact {
		due := m.clock.on(date, r.now.Location())
		if !due.Before(r.now) {
			return due
		}
		// The writer's zone may be unknown, so a time that has passed today falls back on the end of the day.
	}
	if before && m.day.named && !m.clock.given() && date.After(r.today()) {
		return start(date)
	}
	return start(date.AddDate(0, 0, 1)).Add(-time.Second)
}

// describesNoun reports whether a moment only says which thing is meant, as in "the Friday meeting".
func (r reader) describesNoun(m moment) bool {
	next := r.word(m.end)
	return next == "'s" || slices.Contains(events, next) && next != "call"
}

var events = strings.Fields(`meeting meetings call conference hearing session presentation lunch dinner party event workshop
	flight trip visit interview class game agenda report edition issue article memo letter email message note conversation discussion`)

// After these a moment is no time to act: "the notes from Monday", "wait until Friday".
var otherPrepositions = strings.Fields(`for from of since about until till til after through thru last past the a our your my his her
	their that every each between and or to than as dated starting beginning effective re regarding - /`)

// With these before it in its clause, a moment belongs to another verb than that of the task.
var otherVerbs = strings.Fields(`is are am was were be been being 'm 're 've had has did sent said made got gave wrote met spoke told took
	held which who whether if when what how why because since available free`)

// timesAction reports whether a moment without a marker says when to act, as in "call me tomorrow".
func (r reader) timesAction(i int, m moment) bool {
	previous := r.word(i - 1)
	// A bare time is mostly that of a meeting, and "at the end of the day" a figure of speech.
	if m.day.date.IsZero() && m.instant.IsZero() && r.word(i) != "eod" {
		return false
	}
	if slices.Contains(otherPrepositions, previous) || slices.Contains([]string{"or", "through", "-"}, r.word(m.end)) {
		return false
	}
	isOrderToCall := previous == "call" && !slices.Contains([]string{"the", "our", "conference", "this", "that"}, r.word(i-2))
	isCreditNote := previous == "note" && r.word(i-2) == "credit"
	if slices.Contains(events, previous) && !isOrderToCall && !isCreditNote {
		return false
	}
	clause := r.clauseBefore(i)
	if len(clause) == 0 {
		// "Tomorrow, please call" has the action after the moment, and "Tomorrow is a holiday" has none.
		return i == 0 && !r.isOtherVerb(m.end)
	}
	for j := i - len(clause); j < i; j++ {
		if r.isOtherVerb(j) {
			return false
		}
	}
	return true
}

// isOtherVerb reports whether the word at an index starts talk of something else than the task.
func (r reader) isOtherVerb(i int) bool {
	word := r.word(i)
	switch {
	case word == "'s":
		return slices.Contains([]string{"it", "that", "he", "she", "there"}, r.word(i-1))
	case word == "be" && strings.HasSuffix(r.word(i+1), "ing"):
		return false
	case strings.HasSuffix(word, "ed") && !strings.HasSuffix(word, "eed"):
		return isPronoun(r.word(i - 1))
	}
	return slices.Contains(otherVerbs, word)
}

func isPronoun(word string) bool {
	return slices.Contains([]string{"i", "we", "you", "he", "she", "they", "as", "have"}, word)
}

// isNegated reports whether the moment at an index is a time not to act: "Do not send it before Friday".
func (r reader) isNegated(i int, m moment) bool {
	if r.word(i-1) == "not" {
		return true
	}
	start := i - len(r.clauseBefore(i))
	end := i
	if i == 0 {
		// In "Before Friday, do not send it" the action follows.
		start = m.end
		end = min(r.skip(m.end, ",", "please")+2, len(r.tokens))
	}
	for j := end - 1; j >= start && !slices.Contains([]string{"and", "but", "so"}, r.word(j)); j-- {
		if r.forbidsAt(j) {
			return true
		}
	}
	return false
}

// forbidsAt reports whether the word at an index negates the action after it. "Don't forget to pay" and "Can't you pay?" do not.
func (r reader) forbidsAt(i int) bool {
	isNegation := slices.Contains([]string{"not", "'t", "never", "cannot", "dont", "avoid", "refrain"}, r.word(i))
	isOfOtherVerb := slices.Contains(notNegating, r.word(i-1))
	urges := slices.Contains([]string{"forget", "fail", "hesitate", "miss", "mind", "you"}, r.word(i+1))
	// "The files we don't have" and "if you can't come" describe, and forbid nothing.
	isSupposed := r.word(i-3) == "if" && isPronoun(r.word(i-2)) || r.word(i-2) == "if" && isPronoun(r.word(i-1))
	lacks := slices.Contains([]string{"have", "get", "know", "need"}, r.word(i+1)) && r.word(i+2) != "to"
	isInRelativeClause := isPronoun(r.word(i-2)) && lacks
	return isNegation && !isOfOtherVerb && !urges && !isSupposed && !isInRelativeClause
}

// After these, "not" is no part of the task: "If you have not paid do so by Friday".
var notNegating = strings.Fields("have haven has hasn did didn is isn are aren if or why")

// isReported reports whether the marker at an index tells of the past: "it was due by Friday".
func (r reader) isReported(i int) bool {
	return slices.Contains([]string{"was", "were"}, r.word(i-1))
}

// clauseBefore returns the tokens from the start of the clause up to an index.
func (r reader) clauseBefore(i int) []token {
	start := i
	for start > 0 && !r.opensClause(start-1) {
		start--
	}
	if start > 0 && r.word(start-1) != "," {
		start--
	}
	return r.tokens[start:i]
}

func (r reader) opensClause(i int) bool {
	switch r.word(i) {
	case ",", ";", "please":
		return true
	case "will", "'ll", "shall":
		return r.word(i-1) == "i" || r.word(i-1) == "we"
	case "can", "could":
		return r.word(i-1) == "you" || r.word(i+1) == "you"
	}
	return false
}
