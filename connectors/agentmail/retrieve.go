package agentmail

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/mail"
	"github.com/skein/skein/internal/base/httpclient"
)

const (
	errNotChosen connectors.GoneError = "the source no longer reads its inbox"
	errWithheld  connectors.GoneError = "AgentMail now holds it, or has it among spam or trash"
)

var _ connectors.Retriever = (*Connector)(nil)

// Retrieve implements [connectors.Retriever].
func (c *Connector) Retrieve(
	ctx context.Context, _ connectors.CursorFunc, wanted connectors.Wanted,
) (connectors.Original, error) {
	content, err := c.fetchAgain(ctx, wanted)
	switch {
	case hasStatus(err, http.StatusNotFound, http.StatusGone):
		return connectors.Original{}, connectors.ErrRemoved
	case errors.Is(err, httpclient.ErrTooLarge):
		return connectors.Original{}, connectors.ErrTooLarge
	case err != nil:
		return connectors.Original{}, err
	}
	return wanted.Found(content)
}

func (c *Connector) fetchAgain(ctx context.Context, wanted connectors.Wanted) ([]byte, error) {
	if !c.opts.chosen(wanted.Sighting.Place) {
		return nil, errNotChosen
	}
	m, err := c.api.message(ctx, wanted.Sighting.Place, wanted.Sighting.ProviderID)
	if err != nil {
		return nil, err
	}
	if m.status() != admitted {
		return nil, errWithheld
	}
	read := m.read()
	if !wanted.Matches(&read) {
		return nil, connectors.ErrChanged
	}
	if wanted.Attachment > 0 {
		files := m.listedIn(read.Attachments)
		if wanted.Attachment > len(files) || files[wanted.Attachment-1].ID == "" {
			return nil, connectors.ErrNoContent
		}
		return c.api.attachment(ctx, m, files[wanted.Attachment-1].ID, int(wanted.MaxBytes))
	}

	raw, err := c.api.raw(ctx, m, wanted.MaxBytes)
	if err != nil {
		return nil, err
	}
	if !sameID(raw, &read) {
		return nil, connectors.ErrChanged
	}
	return raw, nil
}

// sameID reports whether a raw mail can be the one that AgentMail has described.
// A mail that came without a Message-ID has one of AgentMail's, and goes by its sender and subject.
func sameID(raw []byte, described *connectors.Message) bool {
	if mail.ID(raw) == described.ID {
		return true
	}
	m, err := mail.Read(raw, time.Time{})
	return err == nil && mail.IsMadeUpID(m.ID) && m.From.Address == described.From.Address && m.Subject == described.Subject
}

// raw asks for a link to the mail as it was sent, and follows it at once.
func (c client) raw(ctx context.Context, m *message, maxBytes int64) ([]byte, error) {
	var link struct {
		URL  string `json:"download_url"`
		Size int64  `json:"size"`
	}
	if err := c.get(ctx, path("inboxes", m.Inbox, "messages", m.ID, "raw"), nil, &link); err != nil {
		return nil, err
	}
	if link.Size > maxBytes {
		return nil, connectors.ErrTooLarge
	}
	return c.download(ctx, link.URL, maxBytes)
}
