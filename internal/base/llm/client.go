package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/skein/skein/internal/base/httpclient"
)

const (
	// DefaultTimeout leaves a local server time to load its model.
	DefaultTimeout = 5 * time.Minute
	maxReplyBytes  = 4 << 20
	// pingTokens caps the answer that only shows whether the server answers at all.
	pingTokens = 16
)

// Options say which model to ask.
type Options struct {
	// API is [OpenAI], which is the default, or [Anthropic].
	API string
	// URL is the API's base, which usually ends in /v1.
	URL, Model, Key string
	// Timeout is for one request.
	Timeout time.Duration
	// Timer times the pauses between retries. It is nil except in tests.
	Timer backoff.Timer
}

// A dialect is the form of one API's requests and replies.
type dialect interface {
	request(p Prompt) any
	// adapt reports whether an error's message names a part of the request that the next one will do without.
	adapt(message string) bool
	// parse returns false if the body is not a reply of this API.
	parse(p Prompt, body []byte) (_ reply, ok bool)
}

// A reply is what a server said with the status 200.
type reply struct {
	text  string
	usage Usage
	// cause is empty if the model finished its answer.
	cause Cause
}

type client struct {
	dialect  dialect
	endpoint *url.URL
	key      string
	http     *httpclient.Client
}

// New returns a client. It does not call the server.
func New(o Options) (Client, error) {
	base, ok := httpclient.ParseBaseURL(o.URL)
	if !ok {
		return nil, errors.New("the model server's URL is no plain web address; write it as in http://localhost:11434/v1")
	}
	c := &client{key: strings.TrimSpace(o.Key), http: httpclient.New(cmp.Or(o.Timeout, DefaultTimeout))}
	if !httpclient.IsToken(c.key) {
		return nil, errors.New("the model server's API key has a space or a line break; give the key alone")
	}
	c.http.Timer = o.Timer
	// A redirect would take the prompt to a server that the user has not chosen.
	c.http.HTTP.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if o.API == Anthropic {
		c.dialect = anthropic{model: o.Model}
		c.endpoint = base.JoinPath("messages")
		c.http.HTTP.Transport = withAnthropicVersion{c.http.HTTP.Transport}
	} else {
		c.dialect = &openAI{model: o.Model}
		c.endpoint = base.JoinPath("chat", "completions")
	}
	return c, nil
}

func (c *client) Ask(ctx context.Context, p Prompt, answer any) (Usage, error) {
	var (
		used Usage
		text string
	)
	err := c.http.Retry(ctx, func() (err error) {
		text, err = c.attempt(ctx, p, &used)
		if isLost(err) {
			return backoff.Permanent(err)
		}
		return err
	})
	if ctx.Err() != nil {
		return used, ctx.Err()
	}
	switch {
	case isLost(err):
		err = c.blame(ctx, Prompt{System: "Answer in JSON.", Schema: p.Schema, AnswerTokens: pingTokens}, Unanswered, &used)
	case mayBeThePrompt(err):
		err = c.blame(ctx, p, Rejected, &used)
	}
	if _, isAnswerError := errors.AsType[*AnswerError](err); isAnswerError {
		return used, err
	}
	if err != nil {
		return used, fmt.Errorf("model server %s: %w", c.endpoint, explain(err))
	}
	return used, decode(text, p.Schema, answer)
}

// attempt returns the text of a finished answer, and adds what it may have cost to used.
func (c *client) attempt(ctx context.Context, p Prompt, used *Usage) (string, error) {
	request := httpclient.Request{URL: c.endpoint.String(), Token: c.key, JSON: c.dialect.request(p)}
	body, _, err := c.http.Read(ctx, request, maxReplyBytes)
	if isLost(err) || errors.Is(err, httpclient.ErrTooLarge) {
		used.Add(p.Estimate())
		return "", err
	}
	if status, ok := errors.AsType[*httpclient.StatusError](err); ok {
		fault := readFault(status.Body)
		switch {
		case fault.isQuota():
			return "", errQuota
		case !isBadRequest(status.Code):
			return "", err
		case fault.isTooLong() || status.Code == http.StatusRequestEntityTooLarge:
			return "", &AnswerError{TooLong}
		case fault.Code == "content_filter":
			return "", &AnswerError{Refused}
		case c.dialect.adapt(fault.Message):
			return c.attempt(ctx, p, used)
		}
		return "", err
	}
	if err != nil {
		return "", err
	}

	r, ok := c.dialect.parse(p, body)
	if !ok {
		return "", errBadReply
	}
	if r.usage.Input <= 0 || r.usage.Output < 0 {
		r.usage = Usage{Input: p.Estimate().Input, Output: EstimateTokens(r.text)}
	}
	used.Add(r.usage)
	if r.cause != "" {
		return "", &AnswerError{r.cause}
	}
	return r.text, nil
}

// blame finds out whether a failure was the prompt's fault, by sending a request without its text.
func (c *client) blame(ctx context.Context, p Prompt, cause Cause, used *Usage) error {
	p.User = "There is nothing to read."
	_, err := c.attempt(ctx, p, used)
	if _, answered := errors.AsType[*AnswerError](err); answered || err == nil {
		return &AnswerError{cause}
	}
	// This request had no text of the user's, so the server's message cannot repeat any.
	if status, ok := errors.AsType[*httpclient.StatusError](err); ok {
		message := readFault(status.Body).Message
		if c.key != "" {
			message = strings.ReplaceAll(message, c.key, "[key]")
		}
		return fmt.Errorf("%w %.200q", err, message)
	}
	return err
}

// decode checks the answer itself, since not every server enforces a schema.
func decode(text string, schema json.RawMessage, answer any) error {
	// A server that enforces none lets the model put a Markdown fence around its JSON.
	text = strings.TrimPrefix(strings.Trim(strings.TrimSpace(text), "`"), "json")
	var shape struct{ Required []string }
	if err := json.Unmarshal(schema, &shape); err != nil {
		return fmt.Errorf("read the schema: %w", err)
	}
	var properties map[string]any
	if json.Unmarshal([]byte(text), &properties) != nil || json.Unmarshal([]byte(text), answer) != nil {
		return &AnswerError{BadJSON}
	}
	for _, name := range shape.Required {
		if properties[name] == nil {
			return &AnswerError{BadJSON}
		}
	}
	return nil
}
