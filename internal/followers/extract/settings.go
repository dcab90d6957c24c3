package extract

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/connectors/sourcetype"
	"github.com/skein/skein/internal/base/llm"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
)

const (
	defaultDailyTokens = 500_000
	// defaultContextTokens is Ollama's default, beyond which it cuts a prompt.
	defaultContextTokens = 4096
	defaultAnswerTokens  = 1000

	// MinAnswerTokens is enough for one or two proposals.
	MinAnswerTokens = 200
	// MinPromptTokens is how much of the context the answer must leave, for the instructions and some text.
	MinPromptTokens = 1500
)

// Settings are the table [extraction] of the config. The zero value is off.
type Settings struct {
	API       string            `toml:"api"`
	URL       string            `toml:"url"`
	Model     string            `toml:"model"`
	Key       sourcetype.Secret `toml:"api_key"`
	AllowHTTP bool              `toml:"allow_http"`
	Timeout   time.Duration     `toml:"timeout"`

	// Collections are names, or prefixes with a "*" after them.
	Collections []string `toml:"collections"`

	DailyTokens   int `toml:"daily_tokens"`
	ContextTokens int `toml:"context_tokens"`
	AnswerTokens  int `toml:"answer_tokens"`
	// The prices are for a million tokens, in any one currency. Only estimates use them.
	InputPrice  float64 `toml:"input_price"`
	OutputPrice float64 `toml:"output_price"`
}

// IsOn reports whether the config names a server.
func (s Settings) IsOn() bool { return s.URL != "" }

// WithDefaults returns a copy of s in which each limit has a value.
func (s Settings) WithDefaults() Settings {
	s.DailyTokens = cmp.Or(s.DailyTokens, defaultDailyTokens)
	s.ContextTokens = cmp.Or(s.ContextTokens, defaultContextTokens)
	s.AnswerTokens = cmp.Or(s.AnswerTokens, defaultAnswerTokens)
	return s
}

// Covers reports whether a collection's messages may be sent to the model.
func (s Settings) Covers(collection string) bool {
	return slices.ContainsFunc(s.Collections, func(pattern string) bool {
		prefix, isPrefix := strings.CutSuffix(pattern, "*")
		return collection == pattern || isPrefix && strings.HasPrefix(collection, prefix)
	})
}

// CheckCovers returns a mistake unless a collection's messages may be sent to the model.
func (s Settings) CheckCovers(collection string) error {
	if s.Covers(collection) {
		return nil
	}
	return usererr.Errorf(usererr.Invalid,
		"the collection %q may not be sent to the model; add it to collections under [extraction]", collection)
}

// Lease names the lease under which extraction runs. Daemons that are set up for other collections do not wait for it.
func (s Settings) Lease() string { return "extract/" + model.Digest(s.Collections...)[:8] }

// Client reads the key, and returns a client for the server.
func (s Settings) Client() (llm.Client, error) {
	key, err := s.Key.Read()
	if err != nil {
		return nil, err
	}
	return llm.New(llm.Options{API: s.API, URL: s.URL, Model: s.Model, Key: key, Timeout: s.Timeout})
}

// price returns what some tokens cost.
func (s Settings) price(u llm.Usage) float64 {
	return (float64(u.Input)*s.InputPrice + float64(u.Output)*s.OutputPrice) / 1e6
}
