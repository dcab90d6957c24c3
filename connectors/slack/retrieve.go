package slack

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/slackjson"
	"github.com/skein/skein/internal/base/httpclient"
)

const (
	errNotHosted connectors.GoneError = "the file is not kept at Slack, and Skein follows no link to another host"
	errNoAccess  connectors.GoneError = "Slack refuses the file; check that the app has the scope files:read"
)

// goneCodes say that a message, its channel or its file is no longer there for the token.
var goneCodes = []string{"channel_not_found", "not_in_channel", "thread_not_found", "file_not_found", "file_deleted"}

var _ connectors.Retriever = (*Connector)(nil)

// Retrieve implements [connectors.Retriever]. It reads the message again for its file's link.
func (c *Connector) Retrieve(
	ctx context.Context, _ connectors.CursorFunc, wanted connectors.Wanted,
) (connectors.Original, error) {
	if wanted.Attachment == 0 {
		return connectors.Original{}, connectors.ErrNoRawForm
	}
	content, err := c.fetchAgain(ctx, wanted)
	switch status := httpclient.Status(err); {
	case hasCode(err, goneCodes...), status == http.StatusNotFound, status == http.StatusGone:
		return connectors.Original{}, connectors.ErrRemoved
	case errors.Is(err, errSignIn):
		return connectors.Original{}, errNoAccess
	case errors.Is(err, httpclient.ErrTooLarge):
		return connectors.Original{}, connectors.ErrTooLarge
	case err != nil:
		return connectors.Original{}, err
	}
	return wanted.Found(content)
}

func (c *Connector) fetchAgain(ctx context.Context, wanted connectors.Wanted) ([]byte, error) {
	channel := slackjson.Channel{ID: wanted.Sighting.Place}
	row, err := c.api.row(ctx, channel.ID, wanted.Sighting.ProviderID)
	if err != nil {
		return nil, err
	}
	row, err = c.describeFiles(ctx, new(connectors.Batch), channel, *row)
	if err != nil {
		return nil, err
	}
	m := channel.Message(row, &lookup{directory: &c.names})
	files := row.Files()
	matches := wanted.Matches(&m) && wanted.Attachment <= len(files)
	if !matches && row.HasDeletedFiles() {
		return nil, connectors.ErrRemoved
	}
	if !matches {
		return nil, connectors.ErrChanged
	}
	file := files[wanted.Attachment-1]
	link := c.api.fileLink(file)
	if link == nil {
		return nil, errNotHosted
	}
	return c.api.fileContent(ctx, file, link, wanted.MaxBytes)
}

// row returns one message. Unlike the history, conversations.replies also finds a reply by its own time.
// It gives the thread's root as well.
func (c client) row(ctx context.Context, channel, ts string) (*slackjson.Row, error) {
	query := url.Values{"channel": {channel}, "ts": {ts}, "oldest": {ts}, "latest": {ts}, "inclusive": {"true"}}
	a, err := c.call(ctx, "conversations.replies", query)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(a.Messages, func(r slackjson.Row) bool { return r.TS.String() == ts && r.IsMessage() })
	if i < 0 {
		return nil, connectors.ErrRemoved
	}
	return &a.Messages[i], nil
}
