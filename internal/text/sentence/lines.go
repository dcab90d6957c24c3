package sentence

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Mail programs wrap lines at a width between these.
const (
	minWrap = 60
	maxWrap = 100
)

// A passage is a run of lines that were one line before they were wrapped.
type passage struct {
	words     []string
	paragraph int
}

// passages unwraps the lines of prose in a text.
func passages(text string) []passage {
	var all []passage
	var previous string // the line above, if it is prose
	paragraph := 0
	fenced := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line == "" {
			paragraph++
		}
		fences := strings.Count(line, "```")
		if fences%2 == 1 {
			fenced = !fenced
		}
		if line == "" || fences%2 == 1 || fenced || !isProse(line) {
			previous = ""
			continue
		}
		words := strings.Fields(line)
		switch {
		case len(words) > 1 && isBullet(words[0]):
			all = append(all, passage{words: words[1:], paragraph: paragraph})
		case previous != "" && isWrapped(previous, words[0]):
			last := &all[len(all)-1]
			last.words = append(last.words, words...)
		default:
			all = append(all, passage{words: words, paragraph: paragraph})
		}
		previous = line
	}
	return all
}

// A line that ends with one of these goes on, however short it is.
var connectives = strings.Fields("a an the and or but of to for with by from at as that if my your our their is are please")

// isWrapped reports whether the word next, which starts a line, goes on from the line above.
func isWrapped(above, next string) bool {
	const longestGreeting = 25
	first, _ := utf8.DecodeRuneInString(next)
	lastWord := above[strings.LastIndexByte(above, ' ')+1:]
	switch {
	case slices.Contains(connectives, lastWord):
		return true
	case len(above) <= longestGreeting && (strings.HasSuffix(above, ",") || strings.HasSuffix(above, ":")):
		return false
	case unicode.IsLower(first):
		return true
	case strings.HasSuffix(above, ":"):
		return false
	}
	return len(above) <= maxWrap && len(above)+1+len(next) > minWrap
}

// isBullet reports whether a word marks an item of a list, as "-", "2." and "(a)" do.
func isBullet(word string) bool {
	if slices.Contains([]string{"-", "*", "•", "·", "◦", "–", "+", "o"}, word) {
		return true
	}
	label := strings.Trim(word, "().")
	if label == "" || len(label) > 2 || strings.HasSuffix(word, label) {
		return false
	}
	isLetter := len(label) == 1 && unicode.IsLetter(rune(label[0]))
	return strings.Trim(label, "0123456789") == "" || isLetter && strings.HasSuffix(word, ")")
}

// These start a quoted line, a prompt, a comment in code or a line of a log.
var machineStarts = []string{
	">", "|", "$ ", "# ", "##", "#'", "#include", "#define", "#!", "//", "/*", "@@", "+++", "% ",
	"[INFO", "[WARN", "[ERROR", "[DEBUG", "INFO:", "WARNING:", "ERROR:",
	"Error:", "Error in ", "error:", "Warning:", "warning:", "Traceback ", "* checking ",
}

// isProse reports whether a line looks written for people.
func isProse(line string) bool {
	if slices.ContainsFunc(machineStarts, func(start string) bool { return strings.HasPrefix(line, start) }) {
		return false
	}
	if strings.HasSuffix(line, "{") || strings.HasSuffix(line, ");") || strings.Contains(line, " <- ") {
		return false
	}
	var letters, symbols int
	for word := range strings.FieldsSeq(line) {
		// A link's symbols say nothing about the line around it.
		if strings.Contains(word, "://") {
			letters++
			continue
		}
		for _, r := range word {
			switch {
			case unicode.IsLetter(r), unicode.IsDigit(r):
				letters++
			case strings.ContainsRune(`={}[]<>|\_~^`, r):
				symbols++
			}
		}
	}
	const lettersPerSymbol = 6
	return letters > lettersPerSymbol*symbols
}
