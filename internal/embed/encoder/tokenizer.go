package encoder

import "strings"

// A tokenizer gives the ids that Hugging Face's gives. It reads a text only as
// far as the model will.
type tokenizer struct {
	speller
	added       []addedToken // longest first
	first, last int32
	maxTokens   int
}

// A speller is a vocabulary, and its way of cutting text into pieces.
type speller interface {
	// spell appends the ids of text, and may stop once there are enough in all.
	spell(ids []int32, text string, enough int) []int32
}

// tokenize reuses the memory of ids.
func (t *tokenizer) tokenize(ids []int32, text string) []int32 {
	room := t.maxTokens - 1 // the last id has its place
	ids = append(ids[:0], t.first)
	for text != "" && len(ids) < room {
		plain, token, rest := t.cutAdded(text)
		ids = t.spell(ids, plain, room)
		if token != nil {
			ids = append(ids, token.ID)
		}
		text = rest
	}
	return append(ids[:min(len(ids), room)], t.last)
}

// cutAdded cuts text around its first added token, if it has one.
func (t *tokenizer) cutAdded(text string) (before string, token *addedToken, after string) {
	before = text
	for i := range t.added {
		if b, a, ok := strings.Cut(text, t.added[i].Content); ok && len(b) < len(before) {
			before = b
			token = &t.added[i]
			after = a
		}
	}
	return before, token, after
}
