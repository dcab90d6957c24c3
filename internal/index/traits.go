package index

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/model"
)

// A Trait is something besides its words that ranking knows of a message. It is kept in
// the profile, as a term that no text can have.
type Trait string

// The traits.
const (
	Bulk     Trait = " bulk"
	Corrects Trait = " corrects"
)

// Is reports whether the message has a trait.
func (p Profile) Is(t Trait) bool { return p.Use(KeyOf(string(t))) != 0 }

// A correction announces itself early, and in few ways.
const correctionBytes = 300

var corrections = []string{
	"correction", "i meant", "my mistake", "my bad", "i was wrong", "scratch that", "disregard", "ignore my", "never mind", "nevermind",
	"on second thought", "change of plan", "no longer", "moved to", "changed to", "postponed", "cancelled", "canceled", "rescheduled",
	"actually,", "update:", "typo", "should have been", "should read", "make that", "make it", "instead", "turns out", "turned out",
}

func corrects(m *model.Message) bool {
	opening := strings.ToLower(m.OwnText[:min(len(m.OwnText), correctionBytes)])
	return slices.ContainsFunc(corrections, func(phrase string) bool { return strings.Contains(opening, phrase) })
}
