package deadline

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A token is a word, a number such as "3/15" or "5:30", or a mark. Its text is in lower case.
type token struct {
	text       string
	start, end int
}

var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\S+://\S+|\d{4}-\d\d-\d\d|\d+(?:[/:.]\d+)*|[aApP]\.[mM]\b\.?|['’]?\pL+|[,;/%$-]`)
})

func tokenize(sentence string) []token {
	var tokens []token
	for _, at := range tokenPattern().FindAllStringIndex(sentence, -1) {
		text := strings.ReplaceAll(strings.ToLower(sentence[at[0]:at[1]]), "’", "'")
		tokens = append(tokens, token{text: text, start: at[0], end: at[1]})
	}
	return tokens
}

// A reader reads the times in one sentence. Its methods take the index of a token, which may be out of range.
type reader struct {
	tokens []token
	// now is when the sentence was written, in the zone of its days.
	now time.Time
}

func (r reader) word(i int) string {
	if i < 0 || i >= len(r.tokens) {
		return ""
	}
	return r.tokens[i].text
}

// skip returns the index after any of the words that stand at i.
func (r reader) skip(i int, words ...string) int {
	for slices.Contains(words, r.word(i)) {
		i++
	}
	return i
}

// phraseAt returns the number of tokens in the first of the phrases that stands at i, or 0 if none does.
func (r reader) phraseAt(i int, phrases []string) int {
	for _, phrase := range phrases {
		length := 0
		for word := range strings.FieldsSeq(phrase) {
			if r.word(i+length) != word {
				length = 0
				break
			}
			length++
		}
		if length > 0 {
			return length
		}
	}
	return 0
}

// number returns the whole number that a text is, if that lies between low and high.
func number(text string, low, high int) (int, bool) {
	n, err := strconv.Atoi(text)
	return n, err == nil && low <= n && n <= high
}
