package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skein/skein/connectors/internal/slackjson"
	"github.com/skein/skein/internal/base/httpclient"
)

const (
	pageSize       = 200
	listSize       = 999
	maxReply       = 64 << 20 // bytes
	requestTimeout = 2 * time.Minute
	fileOrigin     = "https://files.slack.com"
)

// A client makes single requests to the Web API. It is not slack-go/slack, which loses a whole
// page for one field of an unexpected type; docs/architecture.md has the comparison.
type client struct {
	http  *httpclient.Client
	base  *url.URL
	token string
}

func newClient(base *url.URL, token string) client {
	c := client{http: httpclient.New(requestTimeout), base: base, token: token}
	usualCheck := c.http.HTTP.CheckRedirect
	c.http.HTTP.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if !c.servesFiles(next.URL) {
			return http.ErrUseLastResponse
		}
		return usualCheck(next, via)
	}
	return c
}

// servesFiles reports whether a link may be followed with the token. Any member can set a
// file's link, so it must not lead to another host, nor to a method of Slack's API.
func (c client) servesFiles(link *url.URL) bool {
	if link.Scheme+"://"+link.Host == fileOrigin {
		return true
	}
	return c.base.String() != defaultBaseURL && link.Scheme == c.base.Scheme && link.Host == c.base.Host
}

// mustJoin reports whether the token is a bot's that cannot read the channel until it is invited.
func (c client) mustJoin(channel slackjson.Channel) bool {
	return strings.Contains(c.token, "xoxb-") && !channel.Joined && !channel.IM && !channel.GroupIM
}

// A response has the fields of all the methods that are called.
type response struct {
	OK       bool   `json:"ok"`
	Error    string `json:"error"`
	Needed   string `json:"needed"`
	HasMore  bool   `json:"has_more"`
	Metadata struct {
		Next string `json:"next_cursor"`
	} `json:"response_metadata"`

	Channels []slackjson.Channel `json:"channels"`
	Messages []slackjson.Row     `json:"messages"`
	User     responseUser        `json:"user"`
	UserID   string              `json:"user_id"`
	File     slackjson.File      `json:"file"`
	Teams    []team              `json:"teams"`
}

// A responseUser is an object, except that auth.test gives only a name.
type responseUser slackjson.User

func (u *responseUser) UnmarshalJSON(raw []byte) error {
	if raw[0] == '"' {
		return nil
	}
	return json.Unmarshal(raw, (*slackjson.User)(u))
}

// user returns the zero User for one whom Slack does not show, as from another organization.
func (c client) user(ctx context.Context, id string) (slackjson.User, error) {
	a, err := c.call(ctx, "users.info", url.Values{"user": {id}})
	if hasCode(err, "user_not_found", "user_not_visible") {
		err = nil
	}
	return slackjson.User(a.User), err
}

// A page is consecutive rows of a channel or a thread, oldest first. It is empty only if
// there are no more.
type page struct {
	rows []slackjson.Row
	more bool
}

// newest returns a channel's newest page, without what is older than floor. It sends
// no bound: given "oldest" alone, Slack answers with the oldest page instead.
func (c client) newest(ctx context.Context, channel string, floor slackjson.TS) (page, error) {
	p, err := c.history(ctx, channel, 0, 0)
	if err != nil {
		return page{}, err
	}
	if len(p.rows) > 0 && p.rows[0].TS < floor {
		p.rows = slices.DeleteFunc(p.rows, func(r slackjson.Row) bool { return r.TS < floor })
		p.more = false
	}
	return p, nil
}

// history returns the newest page between two times. Zero means no bound.
// If after is set, before must be set too; see newest.
func (c client) history(ctx context.Context, channel string, after, before slackjson.TS) (page, error) {
	return c.page(ctx, "conversations.history", url.Values{"channel": {channel}}, after, before)
}

// replies returns a thread's oldest page after a time, which must not be before the root's.
func (c client) replies(ctx context.Context, channel string, root, after slackjson.TS) (page, error) {
	return c.page(ctx, "conversations.replies", url.Values{"channel": {channel}, "ts": {root.String()}}, after, 0)
}

// page returns the first page that is not empty. Callers ask for the next page by time and
// not by Slack's cursor, since that expires and so cannot be stored.
func (c client) page(ctx context.Context, method string, query url.Values, after, before slackjson.TS) (page, error) {
	query.Set("limit", strconv.Itoa(pageSize))
	if after > 0 {
		query.Set("oldest", after.String())
	}
	if before > 0 {
		query.Set("latest", before.String())
	}
	// A thread's root comes with every page, whatever the bounds.
	outOfBounds := func(r slackjson.Row) bool { return r.TS <= max(0, after) || before > 0 && r.TS >= before }
	for {
		a, err := c.call(ctx, method, query)
		if err != nil {
			return page{}, err
		}
		rows := slices.DeleteFunc(a.Messages, outOfBounds)
		if len(rows) > 0 {
			slices.SortFunc(rows, func(a, b slackjson.Row) int { return cmp.Compare(a.TS, b.TS) })
			return page{rows: rows, more: a.HasMore || a.Metadata.Next != ""}, nil
		}
		if a.Metadata.Next == "" {
			return page{}, nil
		}
		query.Set("cursor", a.Metadata.Next)
	}
}

func (c client) call(ctx context.Context, method string, query url.Values) (a response, _ error) {
	link := c.base.JoinPath(method)
	link.RawQuery = query.Encode()
	body, _, err := c.get(ctx, link, maxReply)
	switch {
	case err != nil:
		return a, classify(err)
	case json.Unmarshal(body, &a) != nil || !a.OK && a.Error == "":
		return response{}, fmt.Errorf("the answer to %s is not Slack's; if this lasts, check the base URL", method)
	case !a.OK:
		return response{}, classify(apiError{code: sanitizeCode(a.Error), needed: sanitizeCode(a.Needed)})
	}
	return a, nil
}

func (c client) get(ctx context.Context, link *url.URL, maxBytes int64) ([]byte, http.Header, error) {
	body, header, err := c.http.Read(ctx, httpclient.Request{URL: link.String(), Token: c.token}, maxBytes)
	if err != nil {
		return nil, nil, explain(err)
	}
	return body, header, nil
}
