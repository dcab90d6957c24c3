package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/slackjson"
	"github.com/skein/skein/internal/base/httpclient"
	"github.com/skein/skein/internal/text/filetype"
)

// errSignIn is how Slack refuses a file: with status 200 and a page of its own.
var errSignIn = errors.New("the answer is a sign-in page")

// add puts what a row says into a batch, with its users' names and its files' contents.
func (c *Connector) add(ctx context.Context, b *connectors.Batch, channel slackjson.Channel, r *slackjson.Row) error {
	if gone := r.Deletes(); gone != 0 {
		b.Deleted = append(b.Deleted, channel.Deletion(gone))
	} else if err := r.Fault(); err != nil {
		b.Rejects = append(b.Rejects, connectors.Reject{Place: fmt.Sprintf("%s %s", channel.Title(), r.TS), Cause: err.Error()})
	}
	if !r.IsMessage() {
		return nil
	}
	r, err := c.describeFiles(ctx, b, channel, *r)
	if err != nil {
		return err
	}
	names := lookup{directory: &c.names, ask: func(id string) (slackjson.User, error) { return c.api.user(ctx, id) }}
	m := channel.Message(r, &names)
	if names.err != nil {
		return names.err
	}
	for i, file := range r.Files() {
		content, err := c.api.download(ctx, file)
		if isFinal(err) || errors.Is(err, errSignIn) || errors.Is(err, httpclient.ErrTooLarge) {
			b.Rejects = append(b.Rejects, connectors.Reject{
				Place: fmt.Sprintf("%s %s %s", channel.Title(), r.TS, m.Attachments[i].Name),
				Cause: fmt.Sprintf("the message is kept without this file's text: %v; check that the app has the scope files:read", err),
			})
		} else if err != nil {
			return fmt.Errorf("get a file of message %s: %w", r.TS, err)
		}
		m.Attachments[i].Content = content
		if content != nil {
			m.Attachments[i].Checksum = connectors.Checksum(content)
		}
	}
	b.Messages = append(b.Messages, m)
	return nil
}

// fileCodes are the answers of files.info that asking again will not change.
var fileCodes = []string{"file_not_found", "file_deleted", "not_visible", "access_denied", "no_permission", "missing_scope"}

// describeFiles returns the row with Slack's full description in place of each file's stub.
// A file that Slack will not describe stays a stub, and becomes a reject.
func (c *Connector) describeFiles(
	ctx context.Context, b *connectors.Batch, channel slackjson.Channel, r slackjson.Row,
) (*slackjson.Row, error) {
	r.FileList = slices.Clone(r.FileList)
	for i, file := range r.FileList {
		if !file.IsStub() {
			continue
		}
		a, err := c.api.call(ctx, "files.info", url.Values{"file": {file.ID}})
		switch {
		case hasCode(err, fileCodes...):
			b.Rejects = append(b.Rejects, connectors.Reject{
				Place: fmt.Sprintf("%s %s %s", channel.Title(), r.TS, file.ID),
				Cause: fmt.Sprintf("the message is kept without this file: %v", err),
			})
		case err != nil:
			return nil, fmt.Errorf("look up a file of message %s: %w", r.TS, err)
		default:
			r.FileList[i] = a.File
		}
	}
	return &r, nil
}

// fileLink returns where Slack serves a file, or nil if it does not.
func (c client) fileLink(f slackjson.File) *url.URL {
	link, err := url.Parse(f.URL)
	if err != nil || f.External || !c.servesFiles(link) {
		return nil
	}
	return link
}

// textLink is fileLink for a file that may hold text.
func (c client) textLink(f slackjson.File) *url.URL {
	if f.Size > filetype.MaxBytes || !filetype.Supported(cmp.Or(f.Name, f.Title), f.Type) {
		return nil
	}
	return c.fileLink(f)
}

// download returns nil for a file that has no textLink.
func (c client) download(ctx context.Context, f slackjson.File) ([]byte, error) {
	link := c.textLink(f)
	if link == nil {
		return nil, nil
	}
	return c.fileContent(ctx, f, link, filetype.MaxBytes)
}

func (c client) fileContent(ctx context.Context, f slackjson.File, link *url.URL, maxBytes int64) ([]byte, error) {
	content, header, err := c.get(ctx, link, maxBytes)
	if err != nil {
		return nil, err
	}
	unexpectedHTML := strings.HasPrefix(header.Get("Content-Type"), "text/html") && !strings.HasPrefix(f.Type, "text/html")
	if unexpectedHTML && int64(len(content)) != f.Size {
		return nil, errSignIn
	}
	return content, nil
}
