package llm

import (
	"encoding/json"
	"strings"
	"sync/atomic"
)

// openAI is the dialect of /chat/completions.
//
// No one request suits all servers. Ollama reads only max_tokens, and takes 1 for an absent temperature.
// OpenAI's reasoning models refuse both. So the first request has everything, and later ones lack what was refused.
type openAI struct {
	model string
	// onlyCap is the name of the one cap to send, or nil for both.
	onlyCap       atomic.Pointer[string]
	noTemperature atomic.Bool
	noBounds      atomic.Bool
}

const (
	oldCap = "max_tokens"
	newCap = "max_completion_tokens"
)

type turn struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

func (o *openAI) request(p Prompt) any {
	if o.noBounds.Load() {
		p.Schema = p.unboundedSchema()
	}
	body := map[string]any{
		"model":    o.model,
		"messages": []turn{{"system", p.System}, {"user", p.User}},
		"response_format": map[string]any{
			"type":        "json_schema",
			"json_schema": map[string]any{"name": "answer", "strict": true, "schema": p.Schema},
		},
	}
	if only := o.onlyCap.Load(); only != nil {
		body[*only] = p.AnswerTokens
	} else {
		body[oldCap] = p.AnswerTokens
		body[newCap] = p.AnswerTokens
	}
	if !o.noTemperature.Load() {
		body["temperature"] = 0
	}
	return body
}

func (o *openAI) adapt(message string) bool {
	switch {
	case strings.Contains(message, "temperature"):
		return !o.noTemperature.Swap(true)
	case strings.Contains(message, "maxItems"):
		return !o.noBounds.Swap(true)
	case strings.Contains(message, oldCap): // OpenAI names both: the one that it refuses, and the one to use.
		return o.onlyCap.CompareAndSwap(nil, new(newCap))
	case strings.Contains(message, newCap):
		return o.onlyCap.CompareAndSwap(nil, new(oldCap))
	}
	return false
}

func (o *openAI) parse(p Prompt, body []byte) (reply, bool) {
	var parsed struct {
		Choices []struct {
			Message      struct{ Content, Refusal string }
			FinishReason string `json:"finish_reason"`
		}
		Usage struct {
			Prompt     int `json:"prompt_tokens"`
			Completion int `json:"completion_tokens"`
		}
	}
	if json.Unmarshal(body, &parsed) != nil || len(parsed.Choices) == 0 {
		return reply{}, false
	}
	choice := parsed.Choices[0]
	r := reply{text: choice.Message.Content, usage: Usage{Input: parsed.Usage.Prompt, Output: parsed.Usage.Completion}}
	switch {
	case wasShortened(p, r.usage.Input):
		r.cause = TooLong
	case choice.Message.Refusal != "" || choice.FinishReason == "content_filter":
		r.cause = Refused
	case choice.FinishReason == "length":
		r.cause = CutOff
	case choice.FinishReason != "stop":
		r.cause = BadJSON
	}
	return r, true
}

// wasShortened reports whether a server has read only a part of the prompt, as Ollama does without saying so.
// The only sign is the count of tokens read: it is below that of the words, or it just fills a context of a usual size.
func wasShortened(p Prompt, read int) bool {
	if read <= 0 {
		return false
	}
	if read < len(strings.Fields(p.System))+len(strings.Fields(p.User)) {
		return true
	}
	const (
		smallestContext = 2048
		slack           = 4
	)
	size := smallestContext
	for size < read && size < p.Estimate().Input {
		size *= 2
	}
	return size-slack <= read && read <= size && size < p.Estimate().Input
}
