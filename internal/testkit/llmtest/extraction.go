package llmtest

import (
	"cmp"
	"encoding/json"
	"strings"
)

// An Item is what a scripted model proposes to remember.
type Item struct {
	// Cue is the text for which it is proposed. By default that is the quote.
	Cue      string   `json:"-"`
	Message  int      `json:"message"`
	Quote    string   `json:"quote"`
	Text     string   `json:"statement"`
	Kind     string   `json:"kind"`
	Subject  string   `json:"subject"`
	Key      string   `json:"key"`
	Entities []string `json:"entities"`
}

// Texts returns those of the messages that a request of extraction asks the model to read.
func (r Request) Texts() []string {
	var document struct{ Messages []struct{ Body string } }
	_ = json.Unmarshal([]byte(r.User), &document) // Any other request has no messages.
	var texts []string
	for _, m := range document.Messages {
		texts = append(texts, m.Body)
	}
	return texts
}

// Proposing returns a script that proposes each item for every message with its cue.
// By default, an item is a fact in its quote's words.
func Proposing(items ...Item) func(Request) Reply {
	return func(r Request) Reply {
		found := []Item{}
		for i, text := range r.Texts() {
			for _, item := range items {
				if strings.Contains(text, cmp.Or(item.Cue, item.Quote)) {
					item.Message = i + 1
					item.Text = cmp.Or(item.Text, item.Quote)
					item.Kind = cmp.Or(item.Kind, "fact")
					found = append(found, item)
				}
			}
		}
		answer, _ := json.Marshal(map[string]any{"items": found}) // Strings and numbers always encode.
		return Reply{Text: string(answer)}
	}
}
