package index

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
)

// A Trait is something besides its words that ranking knows of a message. It is kept in
// the profile, as a term that no text can have.
type Trait string

// The traits.
const (
	Bulk Trait = " bulk"
	// Corrects marks a message that says it is a correction, and Revises a short one that reads as one.
	Corrects Trait = " corrects"
	Revises  Trait = " revises"
)

// Is reports whether the message has a trait.
func (p Profile) Is(t Trait) bool { return p.Use(KeyOf(string(t))) != 0 }

// A correction announces itself early, and in few ways.
const correctionBytes = 300

var (
	corrections = phrases(`correction, i meant, my mistake, my bad, i was wrong, scratch that, disregard, ignore my, never mind, nevermind,
		on second thought, on second thoughts, change of plan, change of plans, postponed, rescheduled, should read`)
	// Any longer mail is apt to use one of these in passing.
	revisions = phrases(`no longer, moved to, changed to, cancelled, canceled, actually, typo, should have been, make that, make it,
		instead, turns out, turned out`)
)

func phrases(list string) (all []string) {
	for phrase := range strings.SplitSeq(list, ",") {
		all = append(all, " "+strings.TrimSpace(phrase)+" ")
	}
	return all
}

func traitsOf(m *model.Message) (traits []Trait) {
	if m.Bulk {
		traits = append(traits, Bulk)
	}
	opening := " " + strings.Join(analysis.WordsOf(m.OwnText[:min(len(m.OwnText), correctionBytes)]), " ") + " "
	says := func(phrase string) bool { return strings.Contains(opening, phrase) }
	if slices.ContainsFunc(corrections, says) {
		return append(traits, Corrects)
	} else if len(m.OwnText) <= correctionBytes && slices.ContainsFunc(revisions, says) {
		return append(traits, Revises)
	}
	return traits
}
