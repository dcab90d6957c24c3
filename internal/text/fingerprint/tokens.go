package fingerprint

import "fmt"

// trimmedParagraphs is how many paragraphs at each end may differ between a forgotten
// mail and a copy that its tokens still recognise.
const trimmedParagraphs = 2

// A tombstone cannot keep a fingerprint, whose hashes of single words give the words
// away. It keeps hashes of tokens instead, each of which covers the whole text.

// These tokens say nothing of the text. The first matches any copy, and the second any partial one.
const (
	AnyCopy     = "any"
	PartialCopy = "partial"
)

// Kept returns the tokens that stand for a mail once it is forgotten.
func (f *Print) Kept() []string {
	if f == nil || f.partial {
		return []string{AnyCopy}
	}
	relay := "direct"
	if f.list != "" {
		relay = "relayed"
	}
	return append(f.tokens("inner", "outer", relay), PartialCopy)
}

// Tried returns tokens of which one is among those kept for any mail that f is a copy of.
func (f *Print) Tried() []string {
	switch {
	case f == nil || f.partial:
		return []string{AnyCopy, PartialCopy}
	case f.list != "":
		return append(f.tokens("outer", "inner", "relayed", "direct"), AnyCopy)
	}
	return append(f.tokens("outer", "inner", "relayed"), AnyCopy)
}

// tokens follows [Same]. A list may change sender and attachments, so a relay stands in for those.
func (f *Print) tokens(trimmedAs, wholeAs string, relays ...string) (tokens []string) {
	for _, envelope := range append(relays, fmt.Sprint(f.Sender, f.Files)) {
		tokens = append(tokens, fmt.Sprint(envelope, f.text.whole()), fmt.Sprint(envelope, wholeAs, f.Date, f.text.whole()))
		for _, c := range f.text.trimmed() {
			tokens = append(tokens, fmt.Sprint(envelope, trimmedAs, f.Date, c))
		}
	}
	return tokens
}

// trimmed returns what is left of s without a few paragraphs at its ends.
func (s sketch) trimmed() (cores []core) {
	heads := []int{0}
	tails := []int{0}
	for n := 1; n < min(edgeWords, len(s.edges)); n++ {
		if s.edges[n]&opensParagraph != 0 && len(heads) <= trimmedParagraphs {
			heads = append(heads, n)
		}
		if s.edges[len(s.edges)-n]&opensParagraph != 0 && len(tails) <= trimmedParagraphs {
			tails = append(tails, n)
		}
	}
	for _, head := range heads {
		for _, tail := range tails {
			if c, ok := s.without(head, tail); ok && head+tail > 0 {
				cores = append(cores, c)
			}
		}
	}
	return cores
}
