package config

import (
	"cmp"
	"math"
	"net/netip"
	"strings"

	"github.com/skein/skein/internal/base/httpclient"
	"github.com/skein/skein/internal/base/llm"
	"github.com/skein/skein/internal/followers/extract"
	"github.com/skein/skein/internal/store"
)

// checkExtraction checks the table [extraction]. Where mail goes and which mail goes have no defaults.
func (t table) checkExtraction(s extract.Settings) error {
	if len(t.values) == 0 {
		return nil
	}
	return cmp.Or(
		t.Require("url"),
		t.Require("model"),
		t.Require("collections"),
		t.OneOf("api", llm.OpenAI, llm.Anthropic),
		t.checkModelServer(s),
		t.checkCollectionPatterns(s.Collections),
		t.checkTokens(s),
	)
}

func (t table) checkModelServer(s extract.Settings) error {
	u, ok := httpclient.ParseBaseURL(s.URL)
	if !ok {
		return t.Errorf("url", `url is no plain web address; write it like "http://localhost:11434/v1", with no password or query`)
	}
	address, _ := netip.ParseAddr(u.Hostname()) // A name gives the zero address, which is no loopback.
	switch {
	case u.Scheme == "http" && !s.AllowHTTP && u.Hostname() != "localhost" && !address.IsLoopback():
		return t.Errorf("url", "the url is not encrypted; use https://, or set allow_http = true on a network that you trust")
	case strings.TrimSpace(s.Model) == "":
		return t.Errorf("model", "model is empty; give the server's name for it")
	}
	return nil
}

func (t table) checkCollectionPatterns(patterns []string) error {
	if len(patterns) == 0 {
		return t.Errorf("collections", `collections is empty; name those that may be sent, as in ["default"], or ["*"] for all`)
	}
	for _, pattern := range patterns {
		if err := store.CheckName(pattern); err != nil {
			return t.Errorf("collections", "%v", err)
		}
		if strings.Contains(strings.TrimSuffix(pattern, "*"), "*") {
			return t.Errorf("collections", `%q has a * before its end; write a prefix, as in "team-*"`, pattern)
		}
	}
	return nil
}

func (t table) checkTokens(s extract.Settings) error {
	// A 0 would stand for the default, which is not what someone who writes it wants.
	for _, key := range []string{"daily_tokens", "context_tokens", "answer_tokens"} {
		if n, isSet := t.values[key].(int64); isSet && n <= 0 {
			return t.Errorf(key, "%s must be above 0; to turn extraction off, remove the table", key)
		}
	}
	isPrice := func(price float64) bool { return price >= 0 && !math.IsInf(price, 1) }
	s = s.WithDefaults()
	switch {
	case s.AnswerTokens < extract.MinAnswerTokens:
		return t.Errorf("answer_tokens", "answer_tokens is too few for an answer; use at least %d", extract.MinAnswerTokens)
	case s.ContextTokens-s.AnswerTokens < extract.MinPromptTokens:
		return t.Errorf("context_tokens", "the answer leaves no room for mail; set context_tokens to at least %d",
			s.AnswerTokens+extract.MinPromptTokens)
	case s.DailyTokens < s.LargestRequest():
		return t.Errorf("daily_tokens", "daily_tokens is too few for one request; use at least %d", s.LargestRequest())
	case !isPrice(s.InputPrice):
		return t.Errorf("input_price", "input_price is no price; give what a million tokens cost, as in 0.25")
	case !isPrice(s.OutputPrice):
		return t.Errorf("output_price", "output_price is no price; give what a million tokens cost, as in 2.00")
	}
	return nil
}
