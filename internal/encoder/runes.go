package encoder

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/rangetable"
)

// Hugging Face's tokenizer has older Unicode tables than Go's, and takes any
// later character for a plain letter.
var (
	classified   = rangetable.Assigned("8.0.0")
	decomposable = rangetable.Assigned("9.0.0")
)

// isIgnored reports whether r is dropped without ending a word.
func isIgnored(r rune) bool {
	switch r {
	case '\t', '\n', '\r':
		return false
	case utf8.RuneError:
		return true
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co) && unicode.Is(classified, r)
}

func isAccent(r rune) bool {
	return unicode.Is(unicode.Mn, r) && unicode.Is(classified, r)
}

// isPunctuation includes the symbols of ASCII, such as $ and +, but no others.
func isPunctuation(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsPunct(r) || unicode.IsSymbol(r)
	}
	return unicode.IsPunct(r) && unicode.Is(classified, r)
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
