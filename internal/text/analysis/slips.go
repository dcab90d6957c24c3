package analysis

import "slices"

// Slips returns the words that someone may have meant to type instead of a folded word, by their terms.
// Each has one letter more, less or different, or two neighbours swapped. The letter is one of a to z,
// or of the word's own. It is never the first that is wrong, unless by a swap, since that seldom happens.
func Slips(word string) map[string]string {
	letters := []rune(word)
	alphabet := []rune("abcdefghijklmnopqrstuvwxyz" + word)
	wordOf := map[string]string{}
	add := func(parts ...[]rune) {
		meant := string(slices.Concat(parts...))
		term := TermOf(meant)
		// Of several words with one stem, the shortest is most likely a real one.
		if other, isKnown := wordOf[term]; term != "" && (!isKnown || len(meant) < len(other)) {
			wordOf[term] = meant
		}
	}
	for i := 1; i <= len(letters); i++ {
		before, after := letters[:i], letters[i:]
		for _, letter := range alphabet {
			add(before, []rune{letter}, after)
		}
		if len(after) == 0 {
			break
		}
		add(before, after[1:])
		add(before[:i-1], after[:1], before[i-1:], after[1:])
		for _, letter := range alphabet {
			add(before, []rune{letter}, after[1:])
		}
	}
	return wordOf
}
