package llmtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// A body has the fields of both APIs. It has none for tools, so a request with tools is refused.
type body struct {
	Model, System       string
	Messages            []struct{ Role, Content string }
	Temperature         *float64
	MaxTokens           int `json:"max_tokens"`
	MaxCompletionTokens int `json:"max_completion_tokens"`
	ResponseFormat      struct {
		Type       string
		JSONSchema struct {
			Name   string
			Strict bool
			Schema *schema
		} `json:"json_schema"`
	} `json:"response_format"`
	OutputConfig struct {
		Format struct {
			Type   string
			Schema *schema
		}
	} `json:"output_config"`
}

// A schema has only the keywords that Skein needs, so one with any other is refused.
type schema struct {
	Type                 string
	Enum                 []string
	MaxItems             int
	Items                *schema
	Properties           map[string]*schema
	Required             []string
	AdditionalProperties *bool
}

// check refuses maxItems unless the vendor enforces it.
func (s *schema) check(v Vendor) error {
	switch {
	case s == nil:
		return errors.New("a schema is missing")
	case s.MaxItems > 0 && (v == OpenAI || v == Anthropic):
		return errors.New("'maxItems' is not permitted")
	case s.Type == "array":
		return s.Items.check(v)
	case s.Type != "object":
		return nil
	case s.AdditionalProperties == nil || *s.AdditionalProperties:
		return errors.New("additionalProperties must be false")
	case !slices.Equal(slices.Sorted(maps.Keys(s.Properties)), slices.Sorted(slices.Values(s.Required))):
		return errors.New("every property must be required")
	}
	for _, property := range s.Properties {
		if err := property.check(v); err != nil {
			return err
		}
	}
	return nil
}

func (v Vendor) read(r *http.Request) (Request, error) {
	var b body
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&b); err != nil {
		return Request{}, err
	}
	if strings.HasPrefix(b.Model, "unknown") {
		return Request{}, fmt.Errorf("the model %s does not exist", b.Model)
	}
	request := Request{Context: r.Context(), System: b.System, Cap: cmp.Or(b.MaxCompletionTokens, b.MaxTokens), Temperature: 1}
	if v == Ollama {
		request.Cap = b.MaxTokens
	}
	if b.Temperature != nil {
		request.Temperature = *b.Temperature
	}
	for _, m := range b.Messages {
		if m.Role == "system" && v != Anthropic {
			request.System += m.Content
		} else {
			request.User += m.Content
		}
	}
	if v == Anthropic {
		return request, b.checkForAnthropic(r.Header)
	}
	return request, b.checkForOpenAI(v)
}

func (b body) checkForAnthropic(header http.Header) error {
	switch {
	case header.Get("Anthropic-Version") == "":
		return errors.New("anthropic-version: header is required")
	case b.MaxTokens == 0:
		return errors.New("max_tokens: Field required")
	case b.Temperature != nil || b.MaxCompletionTokens != 0 || b.OutputConfig.Format.Type != "json_schema":
		return errors.New("extra inputs are not permitted")
	}
	return b.OutputConfig.Format.Schema.check(Anthropic)
}

func (b body) checkForOpenAI(v Vendor) error {
	format := b.ResponseFormat
	switch {
	case format.Type != "json_schema" || format.JSONSchema.Name == "" || !format.JSONSchema.Strict:
		return errors.New("response_format needs a strict json_schema with a name")
	case v == OpenAI && b.MaxTokens != 0:
		return errors.New("unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead")
	case v == OpenAI && b.Temperature != nil:
		return errors.New("unsupported value: 'temperature' does not support 0 with this model")
	}
	return format.JSONSchema.Schema.check(v)
}
