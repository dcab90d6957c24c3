package index

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
)

// A Trait is a property of a whole message that ranking uses. It is kept in the profile as a term
// with a leading space, which no text can produce.
type Trait string

// The traits.
const (
	// Bulk marks a newsletter or other mail that a program sent to many.
	Bulk Trait = " bulk"
	// Corrects marks a message that says it is a correction: "I meant Tuesday".
	Corrects Trait = " corrects"
	// Revises marks a short message that only sounds like one: "Moved to Tuesday".
	Revises Trait = " revises"
	// Asks marks a message with a question in its own text.
	Asks Trait = " asks"
)

// Is reports whether the message has a trait.
func (p Profile) Is(t Trait) bool { return p.Use(KeyOf(string(t))) != 0 }

// correctionBytes is how far into a message the phrases below are looked for. A correction says so at its start.
const correctionBytes = 300

var (
	corrections = phrases(`correction, i meant, my mistake, my bad, i was wrong, scratch that, disregard, ignore my, never mind, nevermind,
		on second thought, on second thoughts, change of plan, change of plans, postponed, rescheduled, should read`)
	// These count only in a short message. A longer one is likely to use them in passing.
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
	if asks(m.OwnText) {
		traits = append(traits, Asks)
	}
	opening := " " + strings.Join(analysis.WordsOf(m.OwnText[:min(len(m.OwnText), correctionBytes)]), " ") + " "
	says := func(phrase string) bool { return strings.Contains(opening, phrase) }
	switch {
	case slices.ContainsFunc(corrections, says):
		traits = append(traits, Corrects)
	case len(m.OwnText) <= correctionBytes && slices.ContainsFunc(revisions, says):
		traits = append(traits, Revises)
	}
	return traits
}

// asks reports whether a text has a question mark that ends a sentence, as one in a link does not.
func asks(text string) bool {
	has := func(mark string) bool { return strings.Contains(text, mark) }
	return strings.HasSuffix(text, "?") || has("? ") || has("?\n") || has("？")
}
