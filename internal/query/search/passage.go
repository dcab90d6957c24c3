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
	// passageBytes is the length of a hit's passage.
	passageBytes = 320
	// leadBytes is how far a passage may reach back for the start of its sentence.
	leadBytes = 100
	// lineBytes is the length of each chat line that is shown around a hit.
	lineBytes = 160
	// scanBytes is how much of a text is searched for a passage.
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

// A focus is what a passage should show.
type focus struct {
	terms   []term
	phrases []analysis.Phrase
}

// maxFocusPhrases bounds the phrases that are looked for in order to choose a passage.
const maxFocusPhrases = 8

// phraseWeight is that of a passage with one of the phrases. It is more than any terms can have.
const phraseWeight = 1e6

// placeOf returns the place of the passage that starts near at. If no word matched, so that weight
// is 0, it returns the whole chunk nearest in meaning, since any of its sentences may be the reason.
func placeOf(part Part, text string, at int, weight float64, nearest model.Span) Place {
	if weight > 0 {
		span, _ := excerptSpan(text, at, passageBytes)
		return Place{Part: part, Span: span}
	}
	if nearest.Start < min(nearest.End, len(text)) {
		return Place{Part: part, Span: nearest}
	}
	return Place{}
}

// passage returns the piece of m's text that best shows why it matched: the one with the most
// of the question's terms, or else the chunk nearest in meaning.
//
// It shows quoted text if m has no own text. It also does so, behind a little of the own text, if the quote
// matches far better, and either its original is not stored or it has the very phrase or word that was asked for.
func passage(m *model.Message, f focus, nearest model.Span) (text string, quoted bool, place Place) {
	f.terms = withoutSender(f.terms, m.From)
	own := f.shown(m, m.OwnText)
	at, weight := f.bestWindow(own, nearest)
	blank := strings.TrimSpace(own) == ""
	if m.Text != m.OwnText && (blank || !m.ParentStored || weight < phraseWeight && len(f.phrases) > 0 || weight == 0) {
		whole := f.shown(m, m.Text)
		wholeAt, wholeWeight := f.bestWindow(whole, model.Span{})
		place = placeOf(InWholeText, whole, wholeAt, wholeWeight, model.Span{})
		switch {
		case blank:
			return excerpt(whole, wholeAt, passageBytes), true, place
		case m.ParentStored && wholeWeight < phraseWeight && len(f.terms) > 1: // The quote is better seen in its original.
		case wholeWeight > 3*weight && !matchesSubject(m, f, wholeWeight):
			return excerpt(own, at, leadBytes) + " > " + excerpt(whole, wholeAt, passageBytes-leadBytes/2), true, place
		}
	}
	if weight == 0 {
		at = min(nearest.Start, len(own))
	}
	// Start a little before the end, or a match in the last line would show only the sign-off.
	at = max(0, min(at, len(own)-leadBytes))
	return excerpt(own, at, passageBytes), false, placeOf(InOwnText, own, at, weight, nearest)
}

// shown returns one of m's texts for its passage. The links of bulk mail are left out, unless only they match.
func (f focus) shown(m *model.Message, text string) string {
	if !m.Bulk {
		return text
	}
	withoutLinks := index.Searchable(m, text)
	_, outside := f.bestWindow(withoutLinks, model.Span{})
	_, anywhere := f.bestWindow(text, model.Span{})
	if anywhere > 0 && outside == 0 || anywhere == phraseWeight && outside < phraseWeight {
		return text
	}
	return withoutLinks
}

// findPhrase returns the offset of the first of the phrases that text has, or -1.
func (f focus) findPhrase(text string) int {
	for _, p := range f.phrases {
		if at, fit := p.Find(text); fit != analysis.Absent {
			return at
		}
	}
	return -1
}

// withoutSender drops the terms of the sender's name and address, which would make the signature the best passage.
func withoutSender(terms []term, sender model.Address) []term {
	terms = slices.Clone(terms)
	for _, name := range analysis.Terms(sender.Name + " " + sender.Address) {
		terms = slices.DeleteFunc(terms, func(t term) bool { return t.text == name })
	}
	return terms
}

// filePassage returns a passage from one of m's attachments, with that file's name, if the file
// matches the words better than m's own text does. On a tie the file wins if it has the chunk
// nearest in meaning, or if m has no text. Otherwise text is empty.
func filePassage(m *model.Message, f focus, e store.Evidence) (text, name string, place Place) {
	if len(m.Attached) == 0 {
		return "", "", Place{}
	}
	_, best := f.bestWindow(m.OwnText, model.Span{})
	for i, a := range m.Attachments {
		file := m.Attached[a.Digest]
		nearest := model.Span{}
		if a.Digest == e.File {
			nearest = e.Nearest
		}
		at, weight := f.bestWindow(file, nearest)
		if weight == 0 {
			at = min(nearest.Start, len(file))
		}
		winsTie := a.Digest == e.File || strings.TrimSpace(m.Text) == ""
		if file != "" && (weight > best || weight == best && winsTie) {
			text = excerpt(file, at, passageBytes)
			name = cmp.Or(a.Name, a.Type)
			best = weight
			place = placeOf(InAttachment, file, at, weight, nearest)
			place.Attachment = i
		}
	}
	return text, name, place
}

// Opening returns the first passage of a message.
func Opening(m *model.Message) string {
	text, _, _ := passage(m, focus{}, model.Span{})
	return text
}

// matchesSubject reports whether m's subject alone accounts for a match of the given weight.
// The match is then probably in a quoted header, which is not worth showing.
func matchesSubject(m *model.Message, f focus, weight float64) bool {
	_, inSubject := f.bestWindow(m.Subject, model.Span{})
	return inSubject >= weight
}

// bestWindow slides a window over text and finds where the distinct terms in it weigh the most.
// It returns the offset of that window's first term, and the weight. A window that ends in the
// preferred span gets 1.5 times its weight. One of the phrases outweighs all terms.
func (f focus) bestWindow(text string, preferred model.Span) (at int, weight float64) {
	if at := f.findPhrase(text); at >= 0 {
		return at, phraseWeight
	}
	terms := f.terms
	if len(terms) == 0 {
		return 0, 0
	}
	type occurrence struct{ at, term int }
	var (
		window []occurrence
		counts = make([]int, len(terms))
		// termOfWord has the index in terms, or -1, of each word that was met.
		termOfWord = map[string]int{}
	)
	for token := range analysis.Tokens(text[:min(len(text), scanBytes)]) {
		if token.Term == "" {
			continue
		}
		offset := token.At
		i, isKnown := termOfWord[token.Word]
		if !isKnown {
			i = slices.IndexFunc(terms, func(t term) bool { return t.isAt(token) })
			termOfWord[token.Word] = i
		}
		if i < 0 {
			continue
		}
		window = append(window, occurrence{offset, i})
		counts[i]++
		for offset-window[0].at > passageBytes-leadBytes {
			counts[window[0].term]--
			window = window[1:]
		}
		var sum float64
		for i, n := range counts {
			sum += terms[i].weight * float64(min(n, 1))
		}
		if preferred.Start <= offset && offset < preferred.End {
			sum *= 1.5
		}
		if sum > weight {
			at = window[0].at
			weight = sum
		}
	}
	return at, weight
}

// isAt reports whether a word of a text seems to be the term. It only chooses passages, so it may guess at other forms.
func (t term) isAt(word analysis.Token) bool {
	return word.Term == t.text || slices.ContainsFunc(t.forms, func(form string) bool { return analysis.MayBeFormOf(form, word) })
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

// sentenceStart returns the start of the sentence that at is in. If that is more than leadBytes
// back, it returns the start of a word instead, and cut is true.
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
