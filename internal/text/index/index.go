// Package index derives from a message everything that a search looks at. Each part is a pure
// function of the message, and is stored with it:
//
//   - Terms ([Words]) go to the store's full-text index, which finds candidates.
//   - A profile ([Profile]) says where in the message each term occurs. Ranking reads it, and
//     so never needs the text.
//   - Chunks ([Chunks], [Files]) are the pieces of text that each get a vector.
//   - Facets ([Facets]) are tags such as "label:inbox", by which a store filters.
package index

import (
	"strconv"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
)

// maxRepeats bounds how often one term of a message goes to the full-text index. That index only
// finds candidates, and further repeats hardly change BM25.
const maxRepeats = 3

// Words returns m's terms for the full-text index, and its profile.
func Words(m *model.Message) (terms []string, profile Profile) {
	b := bags.Get().(*bag)
	defer b.release()
	count := func(text string, update func(Use) Use) (length int) {
		for _, term := range analysis.Terms(text) {
			use := b.use(term)
			*use = update(*use)
			length++
		}
		return length
	}
	mark := func(text string, flag Use) int { return count(text, func(u Use) Use { return u | flag }) }

	own := countedText(m)
	length := count(Searchable(m, own), Use.withOneMore)
	mark(m.Title(), InSubject)
	fileLength := 0
	for _, a := range m.Attachments {
		mark(a.Name, InSubject)
		fileLength += mark(m.Attached[a.Digest], InFile)
	}
	mark(m.From.Name+" "+SenderTerm(m.Handle(m.From)), InSender)
	if strings.Contains(m.From.Address, "@") { // A mail address has words that people search for, and a chat id does not.
		mark(m.From.Address, InSender)
	}
	if !m.Date.IsZero() {
		mark(m.Date.Month().String()+" "+strconv.Itoa(m.Date.Year()), InDate)
	}
	// The text usually begins with the own text, which need not be read again.
	mark(Searchable(m, strings.TrimPrefix(m.Text, own)), inText)

	terms = b.terms()
	for _, trait := range traitsOf(m) { // Traits go into the profile, but not into the index.
		*b.use(string(trait)) = inText
	}
	return terms, newProfile(length, fileLength, b.entries)
}

// countedText returns the text whose terms count in full, which is normally the own text. If a mail
// answers nothing and is mostly quotes, it is a forward, and probably the only copy of those words.
func countedText(m *model.Message) string {
	if len(m.Claims.Parents) == 0 && len(m.Text) > 2*len(m.OwnText) {
		return m.Text
	}
	return m.OwnText
}

// SenderTerm returns a term that exactly the messages sent by a handle have. The digits
// at its ends keep the stemmer from changing it.
func SenderTerm(handle string) string { return "0" + model.Digest(handle)[:12] + "0" }

// Searchable returns one of m's texts as it is indexed. In bulk mail the links are blanked,
// since they are mostly tracking codes. Offsets stay as they are.
func Searchable(m *model.Message, text string) string {
	if m.Bulk {
		return analysis.WithoutURLs(text)
	}
	return text
}
