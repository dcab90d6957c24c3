package memory

import (
	"slices"
	"strings"
)

// fillers are the words whose presence changes no fact. None gives a number, a time, a direction, a doubt or a negation.
var fillers = strings.Fields("a an the is are that per each its their currently now costs cost equals")

// gist returns a text's words in order, without the fillers and without a leading subject or key,
// which the memory states anyway. So "The price of the Pro plan is $349" and "Pro plan costs $349."
// have one gist, and no two texts that differ in a number, a date, a name or a negation do.
func gist(subject, key, text string) string {
	words := contentWords(text)
	leads := [][]string{contentWords(subject), contentWords(strings.ReplaceAll(key, "_", " "))}
	for len(leads) > 0 {
		i := slices.IndexFunc(leads, func(lead []string) bool {
			return len(lead) > 0 && len(lead) < len(words) && slices.Equal(lead, words[:len(lead)])
		})
		if i < 0 {
			break
		}
		words = words[len(leads[i]):]
		if i == 1 && (words[0] == "of" || words[0] == "for") {
			words = words[1:]
		}
		leads[i] = nil
	}
	return strings.Join(words, " ")
}

// contentWords keeps signs, currencies and the marks inside a number.
func contentWords(text string) []string {
	var words []string
	for i, written := range strings.Fields(strings.ReplaceAll(text, "’", "'")) {
		written = strings.TrimRight(strings.TrimLeft(written, `"“`), `.,;:!"”`)
		word := strings.TrimSuffix(strings.ToLower(written), "'s")
		isName := i > 0 && written != strings.ToLower(written) // as in "plan A"
		if word != "" && (isName || !slices.Contains(fillers, word)) {
			words = append(words, word)
		}
	}
	return words
}

func (r *record) gist() string { return gist(r.Subject, r.Key, r.latest().Text) }

// saysTheSameAs reports whether two values of a fact are near-duplicates that hold for the same time.
func (r *record) saysTheSameAs(other *record) bool {
	return r.gist() == other.gist() && r.Starts.Equal(other.Starts) && r.latest().Expires.Equal(other.latest().Expires)
}
