// Package llm asks a language model for one answer in JSON. It speaks OpenAI's chat API, which Ollama,
// llama.cpp and vLLM serve too, and Anthropic's. The model is given no tools.
package llm

import (
	"context"
	"encoding/json"
	"regexp"
	"unicode"
)

// The APIs.
const (
	OpenAI    = "openai"
	Anthropic = "anthropic"
)

// A Client is safe for concurrent use.
type Client interface {
	// Ask decodes the model's answer into the struct that answer points to. An [*AnswerError] is the fault
	// of this prompt. Any other error is the server's or the settings', and would meet any prompt.
	// The usage is valid with an error too, since an answer that is of no use is still paid for.
	// A request that the server may have worked on is not repeated, so that the caller can budget for each.
	Ask(ctx context.Context, p Prompt, answer any) (Usage, error)
}

// A Prompt is one question.
type Prompt struct {
	// System comes first. Servers cache it while it stays the same.
	System, User string
	// Schema describes an object. To suit every server, it has only plain types, enums and arrays,
	// and each object requires all of its properties and allows no others. An array may
	// also have maxItems, as its first keyword, which is left out for a server that refuses it.
	Schema json.RawMessage
	// AnswerTokens caps the answer, with any reasoning.
	AnswerTokens int
}

var bound = regexp.MustCompile(`"maxItems":\s*\d+,`)

func (p Prompt) unboundedSchema() json.RawMessage { return bound.ReplaceAll(p.Schema, nil) }

// Estimate returns the usage of the prompt with the longest answer that it allows.
func (p Prompt) Estimate() Usage {
	const framing = 20 // the tokens that mark the speakers
	return Usage{Input: EstimateTokens(p.System) + EstimateTokens(p.User) + framing, Output: p.AnswerTokens}
}

// Usage counts tokens.
type Usage struct {
	Input  int `json:"input"`
	Output int `json:"output"`
}

// Total returns the sum of both counts.
func (u Usage) Total() int { return u.Input + u.Output }

// Add adds more to u.
func (u *Usage) Add(more Usage) {
	u.Input += more.Input
	u.Output += more.Output
}

// EstimateTokens guesses the tokens of a text, for any model. It errs on the high side for prose.
func EstimateTokens(text string) int {
	quarters := 0
	for _, r := range text {
		if r == ' ' || r <= unicode.MaxASCII && unicode.IsLetter(r) {
			quarters++
		} else {
			quarters += 4
		}
	}
	return (quarters + 3) / 4
}

// A Cause says why a prompt got no usable answer.
type Cause string

// The causes.
const (
	// Refused means that the model or the provider's filter declined to answer.
	Refused Cause = "refused"
	// CutOff means that the answer reached its cap.
	CutOff Cause = "cut_off"
	// BadJSON means that the answer does not fit the schema.
	BadJSON Cause = "bad_json"
	// Rejected means that the server failed on this prompt, but took another.
	Rejected Cause = "rejected"
	// Unanswered means that the request timed out or broke off, but the server answered another.
	Unanswered Cause = "unanswered"
	// TooLong means that the prompt does not fit the server's context.
	TooLong Cause = "too_long"
)

var explanations = map[Cause]string{
	Refused:    "the model refused to answer",
	CutOff:     "the answer was cut off at its cap",
	BadJSON:    "the answer was not the JSON that was asked for",
	Rejected:   "the server failed on this text, though it takes others",
	Unanswered: "the request timed out or broke off, though the server answers others",
	TooLong:    "the prompt does not fit the server's context",
}

// Explain returns the cause as a clause.
func (c Cause) Explain() string { return explanations[c] }

// An AnswerError says that one prompt got no usable answer. It has none of the model's words.
type AnswerError struct{ Cause Cause }

func (e *AnswerError) Error() string { return e.Cause.Explain() }
