package request

import (
	"html"
	"slices"
	"strings"
	"unicode"
)

// Words are a sentence in a normal form: in lower case, with contractions spelt out, and with
// marks such as "?" as words of their own. So "I'll call, OK?" is "i will call , ok ?".
type Words []string

// These stand for every link, mail address and number.
const (
	anyLink    = "<link>"
	anyAddress = "<address>"
	anyNumber  = "0"
)

var spellings = map[string][]string{
	"let's": {"let", "us"}, "lets": {"let", "us"}, "can't": {"can", "not"}, "cannot": {"can", "not"}, "won't": {"will", "not"},
	"dont": {"do", "not"}, "shall": {"will"}, "pls": {"please"}, "plz": {"please"}, "plse": {"please"}, "kindly": {"please"},
	"u": {"you"}, "gonna": {"going", "to"}, "wanna": {"want", "to"}, "lmk": {"let", "me", "know"},
	"here's": {"here", "is"}, "it's": {"it", "is"}, "that's": {"that", "is"}, "what's": {"what", "is"},
}

var contractions = [][2]string{{"n't", "not"}, {"'ll", "will"}, {"'d", "would"}, {"'m", "am"}, {"'re", "are"}, {"'ve", "have"}}

// WordsOf puts a sentence in the normal form.
func WordsOf(sentence string) Words {
	sentence = strings.ReplaceAll(strings.ToLower(html.UnescapeString(sentence)), "’", "'")
	words := make(Words, 0, len(sentence)/4)
	for field := range strings.FieldsSeq(sentence) {
		switch {
		// The training data has "$LINK" in place of most links.
		case strings.Contains(field, "://"), strings.HasPrefix(field, "www."), strings.HasPrefix(field, "$link"):
			words = append(words, anyLink)
		case strings.IndexByte(field, '@') > 0:
			words = append(words, anyAddress)
		case field == "-":
			words = append(words, ",")
		default:
			words = words.appendField(field)
		}
	}
	return words
}

// appendField appends the words and marks of a text without spaces.
func (w Words) appendField(field string) Words {
	for field != "" {
		end := strings.IndexFunc(field, func(r rune) bool { return !unicode.IsLetter(r) && r != '\'' })
		switch {
		case end < 0:
			return w.appendWord(field)
		case end > 0:
			w = w.appendWord(field[:end])
		case '0' <= field[0] && field[0] <= '9':
			w = append(w, anyNumber)
			end = len(strings.TrimRight(field[:len(field)-len(strings.TrimLeft(field, "0123456789:/.,"))], ":/.,"))
		case strings.HasPrefix(field, "--"), strings.HasPrefix(field, "..."), strings.HasPrefix(field, "—"), field[0] == ';':
			w = append(w, ",")
			end = len(field) - len(strings.TrimLeft(field, "-.—;"))
		case isLostCharacter(field):
			end = len(field) - len(strings.TrimLeft(field, ".?"))
		case strings.IndexByte("?!,:(%$", field[0]) >= 0:
			w = append(w, field[:1])
			end = 1
		default:
			end = 1
		}
		field = field[end:]
	}
	return w
}

// isLostCharacter reports whether a text starts with a question mark in place of a character that
// its encoding lacked, such as the no-break space in "done.?" or the apostrophe in "I?m".
func isLostCharacter(text string) bool {
	return strings.HasPrefix(text, ".?") || len(text) > 1 && text[0] == '?' && unicode.IsLetter(rune(text[1]))
}

func (w Words) appendWord(word string) Words {
	word = strings.Trim(word, "'")
	if word == "" {
		return w
	}
	if spelling, ok := spellings[word]; ok {
		return append(w, spelling...)
	}
	for _, c := range contractions {
		if stem, ok := strings.CutSuffix(word, c[0]); ok {
			return append(w, stem, c[1])
		}
	}
	return append(w, word)
}

// at returns the word at an index, or "" outside the sentence.
func (w Words) at(i int) string {
	if i < 0 || i >= len(w) {
		return ""
	}
	return w[i]
}

// Has reports whether the sentence has one of the phrases.
func (w Words) Has(p *Phrases) bool {
	for i := range w {
		if w.lengthAt(i, p) > 0 {
			return true
		}
	}
	return false
}

// StartsWith reports whether the sentence starts with one of the phrases.
func (w Words) StartsWith(p *Phrases) bool { return w.lengthAt(0, p) > 0 }

// HasLink reports whether the sentence has a link.
func (w Words) HasLink() bool { return slices.Contains(w, anyLink) }

// lengthAt returns the number of words in the longest of the phrases that starts at an index, or 0 if none does.
func (w Words) lengthAt(i int, p *Phrases) int {
	longest := 0
	for _, phrase := range p.startingWith(w.at(i)) {
		if i+len(phrase) <= len(w) && slices.EqualFunc(phrase, w[i:i+len(phrase)], fits) {
			longest = max(longest, len(phrase))
		}
	}
	return longest
}

// skip returns the index after any number of the phrases that start at i.
func (w Words) skip(i int, p *Phrases) int {
	for {
		length := w.lengthAt(i, p)
		if length == 0 {
			return i
		}
		i += length
	}
}
