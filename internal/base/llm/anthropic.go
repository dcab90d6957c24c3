package llm

import (
	"encoding/json"
	"net/http"
)

const anthropicVersion = "2026-10-21"

// withAnthropicVersion adds the header that each request to Anthropic needs.
type withAnthropicVersion struct{ next http.RoundTripper }

func (t withAnthropicVersion) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Anthropic-Version", anthropicVersion)
	return t.next.RoundTrip(r)
}

// anthropic is the dialect of /messages. This version of the API has no temperature.
type anthropic struct{ model string }

func (a anthropic) request(p Prompt) any {
	return map[string]any{
		"model":         a.model,
		"max_tokens":    p.AnswerTokens,
		"system":        p.System,
		"messages":      []turn{{"user", p.User}},
		"output_config": map[string]any{"format": map[string]any{"type": "json_schema", "schema": p.unboundedSchema()}},
	}
}

func (anthropic) adapt(string) bool { return false }

func (anthropic) parse(_ Prompt, body []byte) (reply, bool) {
	var parsed struct {
		Content    []struct{ Type, Text string }
		StopReason string `json:"stop_reason"`
		Usage      struct {
			Input        int `json:"input_tokens"`
			CacheRead    int `json:"cache_read_input_tokens"`
			CacheWritten int `json:"cache_creation_input_tokens"`
			Output       int `json:"output_tokens"`
		}
	}
	if json.Unmarshal(body, &parsed) != nil || parsed.StopReason == "" {
		return reply{}, false
	}
	used := parsed.Usage
	r := reply{usage: Usage{Input: used.Input + used.CacheRead + used.CacheWritten, Output: used.Output}}
	for _, block := range parsed.Content {
		if block.Type == "text" {
			r.text += block.Text
		}
	}
	switch parsed.StopReason {
	case "end_turn":
	case "max_tokens":
		r.cause = CutOff
	case "refusal":
		r.cause = Refused
	case "model_context_window_exceeded":
		r.cause = TooLong
	default:
		r.cause = BadJSON
	}
	return r, true
}
