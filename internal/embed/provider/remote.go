package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/skein/skein/internal/base/httpclient"
	"github.com/skein/skein/internal/embed/embedder"
)

const (
	batchSize      = 32              // texts a request; the most that Text Embeddings Inference takes by default
	maxTextBytes   = 8000            // OpenAI refuses over 8,192 tokens, and none is shorter than a byte
	maxReplyBytes  = 32 << 20        // a batch of 4,096-value vectors is about 3 MiB
	requestTimeout = 5 * time.Minute // a local server may have to load its model first
)

// remote embeds through an OpenAI-compatible server.
type remote struct {
	model    string
	prefixes prefixes
	key      string
	endpoint *url.URL
	client   *httpclient.Client
	// overdue counts the questions that the server has left unanswered for longer than [embedder.Patience].
	overdue atomic.Int64
}

func openRemote(opts Options) (embedder.Embedder, error) {
	base, err := url.Parse(opts.URL)
	if err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https") {
		// The URL may hold a secret, so it is not repeated.
		return nil, errors.New("embedding URL is not an http or https address; write it as in http://localhost:11434/v1")
	}
	key := strings.TrimSpace(opts.APIKey)
	if strings.ContainsFunc(key, unicode.IsControl) {
		return nil, errors.New("embedding API key holds a line break or control character; give the key alone")
	}
	return &remote{
		model:    opts.Model,
		prefixes: opts.prefixes(),
		key:      key,
		endpoint: base.JoinPath("embeddings"),
		client:   httpclient.New(requestTimeout),
	}, nil
}

// Model has the passages' prefix in it, since stored vectors depend on that. The questions' prefix can change freely.
func (r *remote) Model() string {
	if r.prefixes.passage == "" {
		return r.model
	}
	return identify(r.model, nil, prefixes{passage: r.prefixes.passage})
}

func (r *remote) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, 0, len(texts))
	refused := map[int]string{}
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = r.prefixes.passage + text
	}
	for batch := range slices.Chunk(texts, batchSize) {
		more, err := r.embedBatch(ctx, batch, len(vectors), refused)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			return nil, r.report(err)
		}
		vectors = append(vectors, more...)
	}
	for _, v := range vectors {
		if len(v) != len(vectors[0]) {
			return nil, r.report(badReply(fmt.Errorf("vectors of %d and %d values", len(vectors[0]), len(v))))
		}
	}
	if len(refused) == 0 {
		return vectors, nil
	}
	refusal := &embedder.RefusedError{Causes: refused, Dimensions: len(vectors[0])}
	for i := range refused {
		vectors[i] = nil
	}
	return vectors, refusal
}

// request makes one attempt to embed texts.
func (r *remote) request(ctx context.Context, texts []string) ([][]float32, error) {
	input := make([]string, len(texts))
	for i, text := range texts {
		text = strings.ToValidUTF8(text[:min(len(text), maxTextBytes)], "")
		input[i] = cmp.Or(text, " ") // OpenAI refuses an empty string
	}
	request := httpclient.Request{URL: r.endpoint.String(), Token: r.key, JSON: map[string]any{"model": r.model, "input": input}}
	reply, _, err := r.client.Read(ctx, request, maxReplyBytes)
	if status := httpclient.Status(err); slices.Contains(suspectStatuses, status) {
		return nil, suspectError{r.explain(err), fmt.Sprint("HTTP ", status)}
	}
	if err != nil {
		return nil, r.explain(err)
	}
	vectors, err := parseVectors(reply, len(texts))
	if err != nil {
		return nil, suspectError{badReply(err), "a bad reply"}
	}
	return vectors, nil
}

// parseVectors returns a reply's n vectors in the order of their texts.
func parseVectors(reply []byte, n int) ([][]float32, error) {
	var parsed struct {
		Data []struct {
			Index     int       `json:"index"`
			Embedding []float32 `json:"embedding"`
		} `json:"data"`
	}
	if err := json.Unmarshal(reply, &parsed); err != nil {
		return nil, errors.New("not a JSON list of embeddings")
	}
	if len(parsed.Data) != n {
		return nil, fmt.Errorf("%d vectors for %d texts", len(parsed.Data), n)
	}
	vectors := make([][]float32, n)
	for _, item := range parsed.Data {
		if item.Index < 0 || item.Index >= n || vectors[item.Index] != nil {
			return nil, fmt.Errorf("index %d is repeated or out of range", item.Index)
		}
		if err := normalize(item.Embedding); err != nil {
			return nil, err
		}
		vectors[item.Index] = item.Embedding
	}
	return vectors, nil
}

// report adds the server's address to err. It keeps only err's text, so that no caller can unwrap a secret.
func (r *remote) report(err error) error {
	public := url.URL{Scheme: r.endpoint.Scheme, Host: r.endpoint.Host, Path: r.endpoint.Path}
	return errors.New(r.redact(fmt.Sprintf("embedding server %s: %v", &public, err)))
}

func (r *remote) redact(s string) string {
	if r.key == "" {
		return s
	}
	return strings.ReplaceAll(s, r.key, "[key]")
}

func badReply(cause error) error {
	return fmt.Errorf("bad reply: %w; check that the URL is an OpenAI-compatible API and the model is for embeddings", cause)
}

// explain adds the fix to the error of a request.
func (r *remote) explain(err error) error {
	status, answered := errors.AsType[*httpclient.StatusError](err)
	switch {
	case errors.Is(err, httpclient.ErrTooLarge):
		return badReply(err)
	case httpclient.IsUnreachable(err):
		return fmt.Errorf("nothing answers (%w); start the server or correct the URL", err)
	case httpclient.IsTLSFailure(err):
		return fmt.Errorf("%w; check the URL and the server's certificate", err)
	case !answered:
		return fmt.Errorf("%w; check the server and try again", err)
	case status.Code == http.StatusUnauthorized, status.Code == http.StatusForbidden:
		// The body is left out, because it may quote part of the key.
		return fmt.Errorf("%w; check the API key", err)
	}
	message := serverMessage(r.redact(string(status.Body)))
	if httpclient.IsTransient(err) {
		return fmt.Errorf("%w%s; try again later", err, message)
	}
	return fmt.Errorf("%w%s; check the model's name and the URL, which often ends in /v1", err, message)
}

// serverMessage quotes the start of the message in an error's body, if it has one.
func serverMessage(body string) string {
	var parsed struct {
		Error struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	if json.Unmarshal([]byte(body), &parsed) == nil {
		body = cmp.Or(parsed.Error.Message, body)
	}
	body = strings.TrimSpace(body)
	if body == "" {
		return ""
	}
	return fmt.Sprintf(" %.200q", body)
}
