package agentmail

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	pageSize       = 100
	maxBatchGet    = 500
	maxReply       = 128 << 20 // bytes
	maxRedirects   = 5
	requestTimeout = time.Minute
	idleConns      = 4 * parallelFetches // Skein syncs four parts at once.
)

// A client makes single requests to the REST API.
type client struct {
	http      *http.Client
	base, key string
}

func newClient(base, key string) client {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: idleConns, IdleConnTimeout: time.Minute}
	stayEncrypted := func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects || via[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return client{&http.Client{Transport: transport, CheckRedirect: stayEncrypted, Timeout: requestTimeout}, base, key}
}

// path escapes each segment, since a message's id may hold any character.
func path(segments ...string) string {
	var b strings.Builder
	for _, segment := range segments {
		b.WriteString("/" + url.PathEscape(segment))
	}
	return b.String()
}

func paging(token string) url.Values {
	query := url.Values{"limit": {strconv.Itoa(pageSize)}}
	if token != "" {
		query.Set("page_token", token)
	}
	return query
}

func (c client) inbox(ctx context.Context, id string) (found inbox, err error) {
	err = c.get(ctx, path("inboxes", id), nil, &found)
	if err == nil && found.ID == "" {
		err = errMalformed
	}
	return found, err
}

func (c client) message(ctx context.Context, inbox, id string) (*message, error) {
	var m message
	if err := c.get(ctx, path("inboxes", inbox, "messages", id), nil, &m); err != nil {
		return nil, err
	}
	if m.ID == "" {
		return nil, errMalformed
	}
	m.Inbox = inbox
	m.ID = id
	return &m, nil
}

// items returns the messages without their bodies. It leaves out those that are
// deleted, or hidden from the key.
func (c client) items(ctx context.Context, inbox string, ids []string) ([]message, error) {
	body, _ := json.Marshal(map[string][]string{"message_ids": ids}) // Strings always encode.
	var reply struct{ Messages []message }
	err := c.call(ctx, http.MethodPost, path("inboxes", inbox, "messages", "batch-get"), body, &reply)
	return reply.Messages, err
}

func (c client) get(ctx context.Context, path string, query url.Values, reply any) error {
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	return c.call(ctx, http.MethodGet, path, nil, reply)
}

func (c client) call(ctx context.Context, method, path string, body []byte, reply any) error {
	r, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	r.Header = c.authorization()
	if body != nil {
		r.Header.Set("Content-Type", "application/json")
	}
	return c.do(r, reply)
}

func (c client) authorization() http.Header {
	return http.Header{"Authorization": {"Bearer " + c.key}}
}

// download follows a signed link. It leads to another host, which must not see the key.
func (c client) download(ctx context.Context, link string, reply any) error {
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	if err != nil || r.URL.Scheme != "https" && (r.URL.Scheme != "http" || !strings.HasPrefix(c.base, "http:")) {
		return errBadLink
	}
	return c.do(r, reply)
}

// do decodes an answer as JSON, unless reply is a *file.
func (c client) do(r *http.Request, reply any) error {
	response, err := c.http.Do(r)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	limit := maxReply
	raw, isFile := reply.(*file)
	if isFile {
		limit = raw.limit
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	switch {
	case response.StatusCode != http.StatusOK:
		return refused(response, body)
	case err != nil:
		return fmt.Errorf("read AgentMail's answer: %w", err)
	case len(body) > limit:
		return fmt.Errorf("%w: it is over %d MiB", errMalformed, limit>>20)
	case isFile:
		raw.content = body
	case json.Unmarshal(body, reply) != nil:
		return errMalformed
	}
	return nil
}

// withoutURL keeps a link's signature out of errors.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("reach AgentMail: %w", err)
}
