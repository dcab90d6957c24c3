package brief

import "unicode/utf8"

// Tokens estimates what text costs a language model. Each model counts its own way,
// so this errs on the high side, above all for ids, where the differences are.
func Tokens(text string) int {
	// The sum is in tenths of a token.
	sum := 0
	previous := space
	run := 0
	for _, r := range text {
		c := classOf(r)
		run++
		if c != previous {
			run = 1
		}
		switch {
		case c == lower && run > longestWord:
			sum += 6
		case c == other:
			sum += 6 * utf8.RuneLen(r)
		case c == space && previous != space: // It joins the word that follows.
		case c == previous, c == lower && previous == upper:
			sum += continuing[c]
		default:
			sum += 10
		}
		previous = c
	}
	return (sum + 9) / 10
}

// A run of more than longestWord letters is not a word that a model knows, and costs more.
const longestWord = 12

type class int

const (
	space class = iota
	lower
	upper
	digit
	punctuation
	other
)

// continuing is the cost of a character that goes on with a run of its class.
var continuing = [...]int{space: 10, lower: 1, upper: 5, digit: 4, punctuation: 4}

func classOf(r rune) class {
	switch {
	case r == ' ':
		return space
	case 'a' <= r && r <= 'z':
		return lower
	case 'A' <= r && r <= 'Z':
		return upper
	case '0' <= r && r <= '9':
		return digit
	case r < utf8.RuneSelf:
		return punctuation
	}
	return other
}
