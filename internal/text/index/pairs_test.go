package index

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
)

func TestThePairsOfAMessageRuleOutMostPhrasesThatItLacks(t *testing.T) {
	const n = 2000
	var words []string
	for i := range n {
		words = append(words, fmt.Sprint("w", i))
	}
	text := strings.Join(words, " ")
	bitmap := Words(&model.Message{Body: model.Body{Text: text, OwnText: text}}).Pairs
	mayHave := func(phrase ...string) bool {
		_, bits := OfPhrase(analysis.NewPhrase(strings.Join(phrase, " "), false))
		return !slices.ContainsFunc(bits, func(bit uint32) bool { return bitmap[int(bit/8)%len(bitmap)]&(1<<(bit%8)) == 0 })
	}
	mistaken := 0
	for i := range n - 2 {
		if !mayHave(words[i : i+3]...) {
			t.Fatalf("%q is ruled out", words[i:i+3])
		}
		if mayHave(words[i+1], words[i]) {
			mistaken++
		}
	}
	if mistaken > n/20 {
		t.Errorf("%d of %d absent pairs seem to be there", mistaken, n)
	}
}
