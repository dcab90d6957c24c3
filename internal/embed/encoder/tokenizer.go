package encoder

import "strings"

// A tokenizer gives the same ids as Hugging Face's. It reads only as much of a text as the model can take.
type tokenizer struct {
	splitter
	added []addedToken // longest first
	// first and last are the ids that enclose every text, such as those of [CLS] and [SEP].
	first, last int32
	maxTokens   int
}

// A splitter is a vocabulary of pieces, with its algorithm for cutting text into them.
type splitter interface {
	// appendIDs appends the ids of text's pieces. It may stop once ids has enough of them.
	appendIDs(ids []int32, text string, enough int) []int32
}

// tokenize returns the ids of text. It reuses the memory of ids.
func (t *tokenizer) tokenize(ids []int32, text string) []int32 {
	room := t.maxTokens - 1 // One place is kept for t.last.
	ids = append(ids[:0], t.first)
	for text != "" && len(ids) < room {
		plain, token, rest := t.cutAdded(text)
		ids = t.appendIDs(ids, plain, room)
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
