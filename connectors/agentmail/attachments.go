package agentmail

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/skein/skein/internal/text/filetype"
)

const (
	// mailBytes is how much of one mail's attachments is downloaded.
	mailBytes = 64 << 20
	// batchBytes of attachments end a batch, once the mails under way have arrived.
	batchBytes = 4 << 20
)

func (a attachment) hasText() bool {
	return a.ID != "" && a.Size <= filetype.MaxBytes && filetype.Supported(a.Name, a.mediaType())
}

// downloaded returns the size of the attachments that m holds. m may be nil.
func (m *message) downloaded() (size int64) {
	if m != nil {
		for _, a := range m.Attachments {
			size += int64(len(a.content))
		}
	}
	return size
}

// wholeMessage gets a mail and, if it may be stored, the attachments that hold text.
// If one of those is worth asking for again, it returns the mail with the error.
func (c *Connector) wholeMessage(ctx context.Context, inbox, id string) (*message, error) {
	m, err := c.api.message(ctx, inbox, id)
	if err != nil || m.status() != admitted || c.opts.tooOld(m) {
		return m, err
	}
	room := mailBytes
	for i, a := range m.Attachments {
		if !a.hasText() || a.Size > int64(room) {
			continue
		}
		content, err := c.api.attachment(ctx, m, a.ID, min(room, filetype.MaxBytes))
		if err != nil && !isUnobtainable(err) {
			return m, fmt.Errorf("attachment %q: %w", a.Name, err)
		}
		m.Attachments[i].content = content
		room -= len(content)
	}
	return m, nil
}

// attachment asks for a link and follows it at once, since it expires.
func (c client) attachment(ctx context.Context, m *message, id string, limit int) ([]byte, error) {
	var link struct {
		URL string `json:"download_url"`
	}
	if err := c.get(ctx, path("inboxes", m.Inbox, "messages", m.ID, "attachments", id), nil, &link); err != nil {
		return nil, err
	}
	return c.download(ctx, link.URL, int64(limit))
}

// isUnobtainable reports whether asking again would not bring an attachment. That includes
// 401 and 403: the same key has just fetched the mail, so the key is not the problem.
func isUnobtainable(err error) bool {
	return isUnreadable(err) || errors.Is(err, errBadLink) || isDenied(err) || hasStatus(err, http.StatusGone)
}
