package tasks

import (
	"slices"
	"strings"
	"unicode"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
)

// A name is a list of folded words, such as "ada" and "lovelace".

// namesOf returns the words by which the owner of an address may be called.
func namesOf(a model.Address) []string {
	local, _, _ := strings.Cut(a.Address, "@")
	return analysis.WordsOf(a.Name + " " + strings.NewReplacer(".", " ", "_", " ").Replace(local))
}

// nicknames has the short names that do not start the full one.
var nicknames = map[string]string{
	"bill": "william", "bob": "robert", "dick": "richard", "rick": "richard", "jim": "james", "joe": "joseph", "mike": "michael",
	"tom": "thomas", "tony": "anthony", "dave": "david", "steve": "stephen", "sue": "susan", "liz": "elizabeth",
	"kate": "katherine", "kathy": "katherine", "cathy": "catherine", "andy": "andrew", "nick": "nicholas", "chuck": "charles",
	"beth": "elizabeth",
	"ted":  "edward", "ed": "edward", "peggy": "margaret", "becky": "rebecca", "cindy": "cynthia", "larry": "lawrence",
}

// goesBy reports whether someone with the known words may be called by a name: "Ben" fits "benjamin.okri".
func goesBy(known, name []string) bool {
	const shortestPrefix = 3
	for _, word := range name {
		fits := func(k string) bool {
			return k == word || k == nicknames[word] || len(word) >= shortestPrefix && strings.HasPrefix(k, word)
		}
		if !slices.ContainsFunc(known, fits) {
			return false
		}
	}
	return len(name) > 0
}

// These may open a sentence before a name or in place of one. "All" must not be taken for Allen.
var salutations = strings.Fields(`hi hello hey dear good morning afternoon evening mr mrs ms dr prof
	all everyone folks guys thanks also well yes no ok so now then first best`)

// These stand where a name may, and call on nobody in particular.
var nobodies = strings.Fields(`here channel everyone everybody all team there anyone anybody someone somebody
	actually anyway btw fyi sorry please pls oh hmm um great cool nice okay sure yeah question urgent reminder ps finally otherwise
	today tonight tomorrow`)

func isNobody(name []string) bool { return len(name) == 0 || slices.Contains(nobodies, name[0]) }

// Before these, a name calls on someone even without a comma: "Ada please sign".
var afterNames = strings.Fields("please pls can could would")

// openingNames returns what may be names at the start of a sentence, as in "Hi Ada and Ben, ..." or
// "Ada - ...". isGreeting is true if the sentence has nothing else.
func openingNames(text string) (names [][]string, isGreeting bool) {
	const mostWords = 10
	fields := strings.Fields(strings.NewReplacer("--", " - ", "—", " - ", "/", " & ").Replace(text))
	var pending [][]string // the names since the last mark
	var name []string
	endName := func() {
		if len(name) > 0 {
			pending = append(pending, name)
		}
		name = nil
	}
	for i, field := range fields[:min(len(fields), mostWords)] {
		word := strings.ToLower(strings.TrimRight(field, ",:;-–!."))
		isLast := i == len(fields)-1
		// After "hey", a name needs no capital.
		isGreeted := i == 1 && slices.Contains([]string{"hi", "hey", "hello"}, strings.ToLower(fields[0]))
		switch {
		case slices.Contains(salutations, word) && isLast:
			return names, true
		case slices.Contains(salutations, word):
			continue
		case word == "and", word == "&", word == "or":
			endName()
			continue
		case slices.Contains(afterNames, word):
			endName()
			if strings.HasPrefix(word, "p") || !isLast && fields[i+1] == "you" {
				names = append(names, pending...)
			}
			return names, false
		case i > 0 && word != "" && !unicode.IsUpper([]rune(field)[0]) && !isLast && !isGreeted:
			return names, false
		}
		name = append(name, analysis.WordsOf(word)...)
		if isLast || strings.ContainsAny(field[len(field)-1:], ",:;-") || word == "" {
			endName()
			names = append(names, pending...)
			pending = nil
		}
		if isLast {
			// With a full stop, the names are an answer or thanks.
			return names, !strings.HasSuffix(field, ".")
		}
	}
	return names, false
}

// insideNames returns what may be names that are called on later in a sentence: a mention with "@", a last
// word after a comma, or a word between a mark and "please" or "can you".
func insideNames(fields []string) [][]string {
	var names [][]string
	for i, field := range fields {
		afterMark := i > 0 && strings.ContainsAny(fields[i-1][len(fields[i-1])-1:], ",;-")
		beforeAsk := i+1 < len(fields) && strings.HasSuffix(field, ",") && slices.Contains(afterNames, fields[i+1])
		isCalled := afterMark && unicode.IsUpper([]rune(field)[0]) && (i == len(fields)-1 || beforeAsk)
		if isCalled || strings.HasPrefix(field, "@") {
			names = append(names, analysis.WordsOf(field))
		}
	}
	return names
}
