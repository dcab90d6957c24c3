package encoder

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/rangetable"
)

// Hugging Face's tokenizer mixes versions of Unicode: 8 for accents and control
// characters, 9 for decomposition, and 16 for punctuation.
var (
	unicode8     = rangetable.Assigned("8.0.0")
	decomposable = rangetable.Assigned("9.0.0")
	// recategorized have become accents since Unicode 8, or ceased to be.
	recategorized = rangetable.New(0x1734, 0x1885, 0x1886, 0xA9BD, 0x111C9)
	// newPunctuation came after Go's tables.
	newPunctuation = rangetable.New(
		0x1B4E, 0x1B4F, 0x1B7F, 0x10D6E, 0x113D4, 0x113D5, 0x113D7, 0x113D8,
		0x11BE1, 0x16D6D, 0x16D6E, 0x16D6F, 0x1E5FF,
	)
)

// isIgnored reports whether r is dropped without ending a word.
func isIgnored(r rune) bool {
	switch r {
	case '\t', '\n', '\r':
		return false
	case utf8.RuneError:
		return true
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co) && unicode.Is(unicode8, r)
}

func isAccent(r rune) bool {
	return unicode.Is(unicode8, r) && unicode.Is(unicode.Mn, r) != unicode.Is(recategorized, r)
}

// isPunctuation includes the symbols of ASCII, such as $ and +, but no others.
func isPunctuation(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsPunct(r) || unicode.IsSymbol(r)
	}
	return unicode.In(r, unicode.Punct, newPunctuation)
}

// isChinese covers the blocks of CJK ideographs that BERT knew.
func isChinese(r rune) bool {
	return 0x3400 <= r && r <= 0x4DBF ||
		0x4E00 <= r && r <= 0x9FFF ||
		0xF900 <= r && r <= 0xFAFF ||
		0x20000 <= r && r <= 0x2A6DF ||
		0x2A700 <= r && r <= 0x2B81F ||
		0x2B920 <= r && r <= 0x2CEAF ||
		0x2F800 <= r && r <= 0x2FA1F
}
