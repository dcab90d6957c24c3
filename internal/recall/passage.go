package recall

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skein/skein/internal/analysis"
	"github.com/skein/skein/internal/index"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

const (
	passageBytes = 320
	// leadBytes is how far a passage may reach back for the start of its sentence.
	leadBytes = 100
	lineBytes = 160
	// A passage is looked for this far into a text.
	scanBytes = 4 << 20
)

// passage returns the stretch of m that best shows why it matched: the one
// richest in the question's terms, or else the chunk nearest in meaning. It turns
// to quoted text only where that matches far better and its original is not stored,
// and then says first what the author wrote.
func passage(m *model.Message, terms []term, nearest model.Span) (text string, quoted bool) {
	// The sender's name would lead to the signature.
	terms = slices.Clone(terms)
	for _, name := range analysis.Terms(m.From.Name + " " + m.From.Address) {
		terms = slices.DeleteFunc(terms, func(t term) bool { return t.text == name })
	}
	own := index.Searchable(m, m.OwnText)
	at, worth := richest(own, terms, nearest)
	if blank := strings.TrimSpace(own) == ""; m.Text != m.OwnText && (blank || !m.ParentStored) {
		whole := index.Searchable(m, m.Text)
		wholeAt, wholeWorth := richest(whole, terms, model.Span{})
		switch {
		case blank:
			return excerpt(whole, wholeAt, passageBytes), true
		case wholeWorth > 3*worth && !matchesSubject(m, terms, wholeWorth):
			return excerpt(own, at, leadBytes) + " > " + excerpt(whole, wholeAt, passageBytes-leadBytes/2), true
		}
	}
	if worth == 0 {
		at = min(nearest.Start, len(own))
	}
	// A match in the last line would show a farewell and no more.
	return excerpt(own, max(0, min(at, len(own)-leadBytes)), passageBytes), false
}

// filePassage returns a passage of one of m's attachments, and that file's name, if
// the file matches better than what m itself says: in words, or else in meaning.
func filePassage(m *model.Message, terms []term, e store.Evidence) (text, name string) {
	if len(m.Attached) == 0 {
		return "", ""
	}
	_, best := richest(m.OwnText, terms, model.Span{})
	for _, a := range m.Attachments {
		file, nearest := m.Attached[a.Digest], model.Span{}
		if a.Digest == e.File {
			nearest = e.Nearest
		}
		at, worth := richest(file, terms, nearest)
		if worth == 0 {
			at = min(nearest.Start, len(file))
		}
		if file != "" && (worth > best || worth == best && (a.Digest == e.File || strings.TrimSpace(m.Text) == "")) {
			text, name, best = excerpt(file, at, passageBytes), cmp.Or(a.Name, a.Type), worth
		}
	}
	return text, name
}

// Opening returns the first passage of a message.
func Opening(m *model.Message) string {
	text, _ := passage(m, nil, model.Span{})
	return text
}

// matchesSubject reports whether m's subject accounts for a match of the
// given worth. Quoted headers repeat it, and are not worth showing.
func matchesSubject(m *model.Message, terms []term, worth float64) bool {
	_, inHeaders := richest(m.Subject, terms, model.Span{})
	return inHeaders >= worth
}

// richest returns where the stretch of text with the most weight of distinct
// terms begins, and that weight. A stretch in the preferred span counts half more.
func richest(text string, terms []term, preferred model.Span) (at int, worth float64) {
	type occurrence struct{ at, term int }
	var (
		window []occurrence
		counts = make([]int, len(terms))
	)
	for offset, word := range analysis.Terms(text[:min(len(text), scanBytes)]) {
		i := slices.IndexFunc(terms, func(t term) bool { return t.text == word })
		if i < 0 {
			continue
		}
		window = append(window, occurrence{offset, i})
		counts[i]++
		for ; offset-window[0].at > passageBytes-leadBytes; window = window[1:] {
			counts[window[0].term]--
		}
		var sum float64
		for i, n := range counts {
			sum += terms[i].weight * float64(min(n, 1))
		}
		if preferred.Start <= offset && offset < preferred.End {
			sum *= 1.5
		}
		if sum > worth {
			at, worth = window[0].at, sum
		}
	}
	return at, worth
}

// excerpt returns about size bytes of text on one line, from the start of the sentence
// around at.
func excerpt(text string, at, size int) string {
	start, cutBefore := sentenceStart(text, at)
	if len(text) <= size {
		start, cutBefore = 0, false
	}
	end := min(len(text), start+size)
	cutAfter := strings.TrimSpace(text[end:]) != ""
	if i := strings.LastIndexAny(text[start:end], " \n"); cutAfter && i > size*3/4 {
		end = start + i
	}
	words := strings.Fields(strings.ToValidUTF8(text[start:end], ""))
	words = slices.DeleteFunc(words, func(word string) bool { return strings.Trim(word, ">") == "" })
	if cutBefore {
		words = slices.Insert(words, 0, "…")
	}
	if cutAfter {
		words = append(words, "…")
	}
	return strings.Join(words, " ")
}

// sentenceStart returns the nearest start of a sentence before at. If there is none
// within reach it returns that of a word, and says that it cut the sentence.
func sentenceStart(text string, at int) (start int, cut bool) {
	from := max(0, at-leadBytes)
	start = -1
	for _, end := range []string{"\n\n", ". ", ".\n", "? ", "?\n", "! ", "!\n", "。"} {
		if i := strings.LastIndex(text[from:at], end); i >= 0 {
			start = max(start, from+i+len(end))
		}
	}
	switch {
	case start >= 0:
		return start, false
	case from == 0:
		return 0, false
	}
	return from + strings.IndexAny(text[from:at], " \n") + 1, true
}
