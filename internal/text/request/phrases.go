package request

import (
	"slices"
	"strings"
	"sync"
)

// Phrases are runs of words to look for in [Words]. They are indexed on first use, so that they cost nothing at start-up.
type Phrases struct {
	byFirstWord func() map[string][]phrase
}

// A phrase has, for each place, the words that may stand there.
type phrase [][]string

// NewPhrases reads phrases in the normal form of [Words], which are parted by semicolons or line ends.
// "i|we will" stands for "i will" and "we will". After the first place, "*" is any word.
func NewPhrases(list string) *Phrases {
	return &Phrases{byFirstWord: sync.OnceValue(func() map[string][]phrase {
		index := map[string][]phrase{}
		for text := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ';' || r == '\n' }) {
			var p phrase
			for place := range strings.FieldsSeq(text) {
				p = append(p, strings.Split(place, "|"))
			}
			if len(p) == 0 {
				continue
			}
			for _, first := range p[0] {
				index[first] = append(index[first], p)
			}
		}
		return index
	})}
}

// anyOf returns phrases of one word each.
func anyOf(words string) *Phrases { return NewPhrases(strings.ReplaceAll(words, " ", ";")) }

func (p *Phrases) startingWith(word string) []phrase { return p.byFirstWord()[word] }

func fits(choices []string, word string) bool {
	return choices[0] == "*" || slices.Contains(choices, word)
}
