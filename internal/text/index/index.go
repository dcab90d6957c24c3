// Package index derives from a message everything that a search looks at. Each part is a pure
// function of the message, and is stored with it:
//
//   - Terms ([Words]) go to the store's full-text index, which finds candidates.
//   - A profile ([Profile]) says where in the message each term occurs. Ranking reads it, and
//     so never needs the text.
//   - Pairs of words let a store find the messages that may have a phrase ([OfPhrase]).
//   - Chunks ([Chunks], [Files]) are the pieces of text that each get a vector.
//   - Facets ([Facets]) are tags such as "label:inbox", by which a store filters.
package index

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
)

// maxRepeats bounds how often one term of a message goes to the full-text index. That index only
// finds candidates, and further repeats hardly change BM25.
const maxRepeats = 3

// Words returns m's terms for the full-text index, its profile and its pairs of words.
func Words(m *model.Message) model.Words {
	b := bags.Get().(*bag)
	defer b.release()

	own := countedText(m)
	length := b.addText(Searchable(m, own), analysis.LanguageOf(own), Use.withOneMore)
	// The text usually begins with the own text, which need not be read again. The links of bulk mail are read only here.
	rest := m.Text
	if after, found := strings.CutPrefix(m.Text, own); found && !m.Bulk && !analysis.SplitsWord(m.Text, len(own)) {
		rest = after
	}
	b.addText(rest, analysis.LanguageOf(rest), flag(inText))

	b.addText(m.Title(), TitleLanguage(m), flag(InSubject))
	fileLength := 0
	for _, a := range m.Attachments {
		b.addText(a.Name, nil, flag(InSubject))
		file := m.Attached[a.Digest]
		fileLength += b.addText(file, analysis.LanguageOf(file), flag(InFile))
	}
	b.addText(PersonText(m.From), nil, flag(InSender))
	*b.use(SenderTerm(m.Handle(m.From))) |= InSender
	if m.User != "" {
		*b.use(ForUserTerm) |= inText
	}
	for _, a := range slices.Concat(m.To, m.Cc) { // Not Bcc, which a narrowed key must not learn of.
		b.addText(PersonText(a), nil, flag(inText))
	}
	if !m.Date.IsZero() {
		for _, term := range analysis.Terms(m.Date.Month().String() + " " + strconv.Itoa(m.Date.Year())) {
			*b.use(DateTerm(term)) |= InDate
		}
	}

	terms := append(b.terms(), b.sequence.terms()...)
	for _, trait := range traitsOf(m) { // Traits go into the profile, but not into the index.
		*b.use(string(trait)) = inText
	}
	return model.Words{Terms: terms, Profile: newProfile(length, fileLength, b.entries), Pairs: b.sequence.bitmap()}
}

// TitleLanguage returns the language of m's subject. Most are too short to tell, and are taken to be in that of the text.
func TitleLanguage(m *model.Message) *analysis.Language {
	if l := analysis.LanguageOf(m.Title()); l != nil {
		return l
	}
	return analysis.LanguageOf(countedText(m))
}

// PersonText returns the words of a sender or recipient. A mail address has words that people search for, and a chat id does not.
func PersonText(a model.Address) string {
	if strings.Contains(a.Address, "@") {
		return a.Name + " " + a.Address
	}
	return a.Name
}

// IsDate reports whether a term may name a month or a year.
func IsDate(term string) bool { return dates.MatchString(term) }

var dates = regexp.MustCompile(`^(?:\d{4}|januari|februari|march|april|may|june|juli|august|septemb|octob|novemb|decemb)$`)

// DateTerm returns what the messages of a month or a year have in place of the term for its name. So a
// question about March prefers them, and a count of the word "March" does not include them.
func DateTerm(term string) string { return "0d" + term }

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

// Searchable returns one of m's texts with the words that count in full. In bulk mail the links are
// blanked, since they are mostly tracking codes. Offsets stay as they are.
func Searchable(m *model.Message, text string) string {
	if m.Bulk {
		return analysis.WithoutURLs(text)
	}
	return text
}
