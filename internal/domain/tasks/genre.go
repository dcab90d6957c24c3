package tasks

import (
	"slices"
	"strings"
	"unicode"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/quote"
	"github.com/skein/skein/internal/text/request"
	"github.com/skein/skein/internal/text/sentence"
)

// A genre is a sort of message. The less personal it is, the more plainly it must word a request.
type genre int

const (
	// In a note, "We can discuss it on Monday" is the point. In anything longer it is mostly a remark.
	note genre = iota
	// A letter is ordinary mail or chat.
	letter
	// A post goes to a mailing list, where "Use the newer driver" is advice.
	post
	// A bulletin is long or goes to many. It is often a pasted article, with rhetorical questions and others' promises.
	bulletin
)

var leastForm = [...]request.Form{
	note:     request.Statement,
	letter:   request.Order,
	post:     request.Question,
	bulletin: request.Appeal,
}

// The sizes at which a message's genre changes.
const (
	noteSentences     = 2
	bulletinSentences = 30
)

func genreOf(m *model.Message, sentences []sentence.Sentence) genre {
	recipients := len(m.To) + len(m.Cc)
	isMail := m.Kind == model.Email
	switch {
	case countFull(sentences) > bulletinSentences, recipients > MaxParties:
		return bulletin
	case isMail && m.List != "":
		return post
	// The line above a forwarded mail tells what that mail is.
	case isMail && countBody(sentences) <= noteSentences && quote.WithoutForward(m.OwnText) == m.OwnText:
		return note
	// A list's archive names no recipients.
	case isMail && recipients == 0:
		return post
	}
	return letter
}

// countBody counts the sentences apart from a greeting and a closing, which have few words and no full stop.
func countBody(sentences []sentence.Sentence) int {
	count := 0
	for _, s := range sentences {
		if strings.Count(s.Text, " ") > 2 || strings.HasSuffix(s.Text, ".") {
			count++
		}
	}
	return count
}

// countFull counts the sentences that end with a full stop, so that a pasted log does not make a message long.
func countFull(sentences []sentence.Sentence) int {
	count := 0
	for _, s := range sentences {
		if strings.HasSuffix(strings.TrimRight(s.Text, `"”)`), ".") {
			count++
		}
	}
	return count
}

// kindOf returns the kind of task that a sentence is, or "" if it is none. One that both asks and promises is a request.
func (g genre) kindOf(requests request.Model, text string) string {
	if len(text) > MaxSentence || !strings.Contains(text, " ") || isQuotation(text) {
		return ""
	}
	words := request.WordsOf(text)
	switch {
	case requests.Asks(words, leastForm[g]):
		return model.Request
	case words.Promises() && (g != bulletin || slices.Contains(words, "you")):
		return model.Promise
	}
	return ""
}

// isQuotation reports whether a sentence starts with a quotation of someone else, or has a part of a longer one.
func isQuotation(text string) bool {
	open := false
	var previous rune
	for i, r := range text {
		isInches := !open && unicode.IsDigit(previous)
		if strings.ContainsRune(`"“”`, r) && !isInches {
			if i == 0 {
				return true
			}
			open = !open
		}
		previous = r
	}
	return open
}
