package analysis

import "slices"

// Slips returns the words that someone may have meant to type instead of a folded word, by their terms and
// the likeliest first. Each has two neighbours swapped, or one letter less, more or different. The letter is
// one of a to z, or of the word's own. The first letter is seldom wrong, so only a swap changes it.
func Slips(word string) map[string][]string {
	letters := []rune(word)
	wordsOf := map[string][]string{}
	add := func(parts ...[]rune) {
		meant := string(slices.Concat(parts...))
		if term := TermOf(meant); term != "" {
			wordsOf[term] = append(wordsOf[term], meant)
		}
	}
	for i := 1; i < len(letters); i++ {
		add(letters[:i-1], []rune{letters[i], letters[i-1]}, letters[i+1:])
	}
	for i := 1; i < len(letters); i++ {
		add(letters[:i], letters[i+1:])
	}
	for _, letter := range "abcdefghijklmnopqrstuvwxyz" + word {
		for i := 1; i < len(letters); i++ {
			add(letters[:i], []rune{letter}, letters[i:])
			add(letters[:i], []rune{letter}, letters[i+1:])
		}
		add(letters, []rune{letter})
	}
	return wordsOf
}
