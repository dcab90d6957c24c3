package agentmail

import (
	"context"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/httpclient"
)

const (
	pageSize       = 100
	maxBatchGet    = 500
	maxReply       = 128 << 20 // bytes
	requestTimeout = time.Minute
)

// A client makes single requests to the REST API.
type client struct {
	http      *httpclient.Client
	base, key string
}

func newClient(base, key string) client { return client{httpclient.New(requestTimeout), base, key} }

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

func (c client) inbox(ctx context.Context, id string) (inbox, error) {
	var found inbox
	if err := c.get(ctx, path("inboxes", id), nil, &found); err != nil {
		return inbox{}, err
	}
	if found.ID == "" {
		return inbox{}, errMalformed
	}
	return found, nil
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
	var reply struct{ Messages []message }
	err := c.call(ctx, path("inboxes", inbox, "messages", "batch-get"), map[string][]string{"message_ids": ids}, &reply)
	return reply.Messages, err
}

func (c client) get(ctx context.Context, path string, query url.Values, reply any) error {
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	return c.call(ctx, path, nil, reply)
}

// call decodes the API's answer into reply. It posts body, unless that is nil.
func (c client) call(ctx context.Context, path string, body, reply any) error {
	answer, _, err := c.http.Read(ctx, httpclient.Request{URL: c.base + path, Token: c.key, JSON: body}, maxReply)
	if err != nil {
		return explain(err)
	}
	if json.Unmarshal(answer, reply) != nil {
		return errMalformed
	}
	return nil
}

// download follows a signed link. It leads to another host, which must not see the key.
func (c client) download(ctx context.Context, link string, maxBytes int64) ([]byte, error) {
	u, err := url.Parse(link)
	if err != nil {
		return nil, errBadLink
	}
	plainAllowed := u.Scheme == "http" && strings.HasPrefix(c.base, "http:")
	if u.Scheme != "https" && !plainAllowed {
		return nil, errBadLink
	}
	content, _, err := c.http.Read(ctx, httpclient.Request{URL: link}, maxBytes)
	if err != nil {
		return nil, explain(err)
	}
	return content, nil
}
