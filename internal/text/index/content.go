// Package index derives from a message what search looks at: its terms, its
// profile, its chunks and its facets. All of it is a pure function of the message.
package index

import (
	"strconv"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
)

// maxRepeats bounds how often a term goes to the full-text index. The index only
// nominates candidates, and BM25 has all but saturated by then.
const maxRepeats = 3

// Words returns m's terms for the full-text index, and its profile.
func Words(m *model.Message) (terms []string, profile Profile) {
	b := bags.Get().(*bag)
	defer b.release()
	count := func(text string, note func(Use) Use) (length int) {
		for _, term := range analysis.Terms(text) {
			use := b.use(term)
			*use = note(*use)
			length++
		}
		return length
	}
	mark := func(text string, flag Use) int { return count(text, func(u Use) Use { return u | flag }) }

	length := count(Searchable(m, saidBy(m)), Use.withOneMore)
	mark(m.Title(), InSubject)
	fileLength := 0
	for _, a := range m.Attachments {
		mark(a.Name, InSubject)
		fileLength += mark(m.Attached[a.Digest], InFile)
	}
	mark(m.From.Name+" "+SenderTerm(m.Handle(m.From)), InSender)
	if strings.Contains(m.From.Address, "@") { // A chat's id is no word of its owner's.
		mark(m.From.Address, InSender)
	}
	if !m.Date.IsZero() {
		mark(m.Date.Month().String()+" "+strconv.Itoa(m.Date.Year()), InDate)
	}
	// The words that are counted already are left out.
	mark(Searchable(m, strings.TrimPrefix(m.Text, saidBy(m))), inText)

	terms = b.terms()
	for _, trait := range traitsOf(m) {
		*b.use(string(trait)) = inText
	}
	return terms, newProfile(length, fileLength, b.entries)
}

// saidBy returns the text that counts in full. A mail that answers nothing and is mostly
// another's words is a forward, and likely the only copy of those.
func saidBy(m *model.Message) string {
	if len(m.Claims.Parents) == 0 && len(m.Text) > 2*len(m.OwnText) {
		return m.Text
	}
	return m.OwnText
}

// SenderTerm returns the term of the messages that a handle has sent.
func SenderTerm(handle string) string { return "0" + model.Digest(handle)[:12] + "0" } // No stemmer cuts a digit.

// Searchable returns a text of m without what should not be found: the links in
// bulk mail, which are there to track. Offsets stay as they are.
func Searchable(m *model.Message, text string) string {
	if m.Bulk {
		return analysis.WithoutURLs(text)
	}
	return text
}
