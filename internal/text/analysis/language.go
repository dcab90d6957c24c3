package analysis

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/turkish"
)

// A Language says how to find the stems of a text's words.
type Language struct {
	stemmer func(*snowballstem.Env) bool
	// compounds is true if the language joins words without a space, as German does.
	compounds bool
	// signs are its commonest words, folded. They leave out those that English mail or code has too.
	signs string
}

// English needs no stemmer of its own, since every term is an English stem.
var English = &Language{}

// latinLanguages are told apart by their words. Danish stands for Norwegian too.
var latinLanguages = []*Language{
	{german.Stem, true, `der die das und ist sind nicht ich wir sie ein eine einen den dem mit fur auf bei von zu zum zur
		im auch wird wurde haben habe ihre ihr ihnen uns bitte danke anbei noch nach aber oder wie wann mir sich`},
	{dutch.Stem, true, `het een van ik niet zijn voor met dat deze wij jullie naar ook maar bij heb hebben wordt graag nog uw zo`},
	{swedish.Stem, true, `och att det ar inte jag som pa med av har vi till fran hej tack ett`},
	{danish.Stem, true, `og ikke jeg det er pa med af har vi til som fra hej hei tak takk`},
	{finnish.Stem, true, `ja ei etta ovat oli olen mutta kun tama myos kiitos hei voi liitteena`},
	{hungarian.Stem, true, `az hogy nem egy meg vagy csak mar volt kell koszonom kerem`},
	{french.Stem, false, `le la les des du et est une pour que qui dans pas vous nous je sur avec sont votre vos ce au merci bonjour`},
	{spanish.Stem, false, `el la los las que del una por para con es se su como pero esta estan gracias hola muy`},
	{italian.Stem, false, `il la che di una della delle del sono con gli le ho anche questo grazie ciao alla nel`},
	{portuguese.Stem, false, `que nao uma um para com da das dos em por voce sao esta foi obrigado obrigada ao pelo`},
	{romanian.Stem, false, `si nu este cu pentru sunt la pe sa ca mai din va multumesc`},
	{turkish.Stem, false, `bir bu icin ile degil cok olarak daha ama gibi merhaba tesekkurler ekte`},
}

// These languages are known by their script, word by word.
var scriptLanguages = map[*unicode.RangeTable]*Language{
	unicode.Cyrillic: {stemmer: russian.Stem},
	unicode.Arabic:   {stemmer: arabic.Stem},
}

var languagesBySign = func() map[string][]*Language {
	bySign := map[string][]*Language{}
	for _, l := range latinLanguages {
		for sign := range strings.FieldsSeq(l.signs) {
			bySign[sign] = append(bySign[sign], l)
		}
	}
	return bySign
}()

const (
	// sampleBytes is how much of a text's beginning decides its language.
	sampleBytes = 500
	// wordsPerSign is the most words for each sign of a language. A log or an address has a stray sign or two.
	wordsPerSign = 12
	// sureSigns is how many English signs settle the matter, if there is no other sign among them.
	sureSigns = 3
)

// LanguageOf returns the language that has the most of its signs in the beginning of text, or nil if none has enough.
func LanguageOf(text string) *Language {
	signs := map[*Language]int{}
	words := 0
	for t := range Tokens(text[:min(len(text), sampleBytes)]) {
		words++
		if t.Term == "" && len(t.Word) > 2 { // Shorter stop words, such as "in" and "a", belong to many languages.
			signs[English]++
		}
		for _, l := range languagesBySign[t.Word] {
			signs[l]++
		}
		if signs[English] == sureSigns && len(signs) == 1 { // This spares most mail most of the work.
			return English
		}
	}
	best := English
	for _, l := range latinLanguages {
		if signs[l] > signs[best] {
			best = l
		}
	}
	if signs[best] == 0 || signs[best]*wordsPerSign < words {
		return nil
	}
	return best
}

// languageOfScript returns the language that a word's script tells, or nil.
func languageOfScript(word string) *Language {
	first, _ := utf8.DecodeRuneInString(word)
	for script, l := range scriptLanguages {
		if unicode.Is(script, first) {
			return l
		}
	}
	return nil
}

// stem returns the folded stem of a word in lower case. The stemmer needs the accents, so folding comes last.
func (l *Language) stem(lower string) string {
	env := snowballstem.NewEnv(lower)
	l.stemmer(env)
	return fold(env.Current())
}
