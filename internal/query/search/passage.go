package search

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/index"
)

const (
	passageBytes = 320
	// leadBytes is how far a passage may reach back for the start of its sentence.
	leadBytes = 100
	lineBytes = 160
	// A passage is looked for this far into a text.
	scanBytes = 4 << 20
)

// A Part is one of a message's texts.
type Part string

// The texts that a passage can be in.
const (
	InOwnText    Part = "own"
	InWholeText  Part = "whole"
	InAttachment Part = "file"
)

// A Place is where a passage lies in its message. It is zero if nothing in the text
// matched, as when only the subject or a filter did.
type Place struct {
	Part Part
	// Attachment is the file's position among the message's attachments.
	Attachment int
	model.Span
}

// placeOf returns the place of the excerpt at an offset. Without a matching word it is
// the whole chunk nearest in meaning, since any of its sentences may be the reason.
func placeOf(part Part, text string, at int, worth float64, nearest model.Span) Place {
	if worth > 0 {
		span, _ := excerptSpan(text, at, passageBytes)
		return Place{Part: part, Span: span}
	}
	if nearest.Start < min(nearest.End, len(text)) {
		return Place{Part: part, Span: nearest}
	}
	return Place{}
}

// passage returns the stretch of m that best shows why it matched: the one
// richest in the question's terms, or else the chunk nearest in meaning. It turns
// to quoted text only where that matches far better and its original is not stored,
// and then says first what the author wrote.
func passage(m *model.Message, terms []term, nearest model.Span) (text string, quoted bool, place Place) {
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
		place = placeOf(InWholeText, whole, wholeAt, wholeWorth, model.Span{})
		switch {
		case blank:
			return excerpt(whole, wholeAt, passageBytes), true, place
		case wholeWorth > 3*worth && !matchesSubject(m, terms, wholeWorth):
			return excerpt(own, at, leadBytes) + " > " + excerpt(whole, wholeAt, passageBytes-leadBytes/2), true, place
		}
	}
	if worth == 0 {
		at = min(nearest.Start, len(own))
	}
	// A match in the last line would show a farewell and no more.
	at = max(0, min(at, len(own)-leadBytes))
	return excerpt(own, at, passageBytes), false, placeOf(InOwnText, own, at, worth, nearest)
}

// filePassage returns a passage of one of m's attachments, and that file's name, if
// the file matches better than what m itself says: in words, or else in meaning.
func filePassage(m *model.Message, terms []term, e store.Evidence) (text, name string, place Place) {
	if len(m.Attached) == 0 {
		return "", "", Place{}
	}
	_, best := richest(m.OwnText, terms, model.Span{})
	for i, a := range m.Attachments {
		file := m.Attached[a.Digest]
		nearest := model.Span{}
		if a.Digest == e.File {
			nearest = e.Nearest
		}
		at, worth := richest(file, terms, nearest)
		if worth == 0 {
			at = min(nearest.Start, len(file))
		}
		if file != "" && (worth > best || worth == best && (a.Digest == e.File || strings.TrimSpace(m.Text) == "")) {
			text = excerpt(file, at, passageBytes)
			name = cmp.Or(a.Name, a.Type)
			best = worth
			place = placeOf(InAttachment, file, at, worth, nearest)
			place.Attachment = i
		}
	}
	return text, name, place
}

// Opening returns the first passage of a message.
func Opening(m *model.Message) string {
	text, _, _ := passage(m, nil, model.Span{})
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
			at = window[0].at
			worth = sum
		}
	}
	return at, worth
}

// excerpt returns about size bytes of text on one line, from the start of the sentence
// around at.
func excerpt(text string, at, size int) string {
	span, cutBefore := excerptSpan(text, at, size)
	cutAfter := strings.TrimSpace(text[span.End:]) != ""
	words := strings.Fields(strings.ToValidUTF8(text[span.Start:span.End], ""))
	words = slices.DeleteFunc(words, func(word string) bool { return strings.Trim(word, ">") == "" })
	if cutBefore {
		words = slices.Insert(words, 0, "…")
	}
	if cutAfter {
		words = append(words, "…")
	}
	return strings.Join(words, " ")
}

// excerptSpan returns what [excerpt] shows of text, and whether that begins within a sentence.
func excerptSpan(text string, at, size int) (span model.Span, cutBefore bool) {
	if len(text) <= size {
		return model.Span{End: len(text)}, false
	}
	start, cutBefore := sentenceStart(text, at)
	end := min(len(text), start+size)
	cutAfter := strings.TrimSpace(text[end:]) != ""
	if i := strings.LastIndexAny(text[start:end], " \n"); cutAfter && i > size*3/4 {
		end = start + i
	}
	return model.Span{Start: start, End: end}, cutBefore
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
