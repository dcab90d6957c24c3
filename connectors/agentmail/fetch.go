package agentmail

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/skein/skein/connectors"
)

// scanDelay is how long to wait for a scan. Most take seconds.
const scanDelay = 5 * time.Second

var (
	errNoKey    = connectors.Permanent(errors.New("the event lacks the mail; give the source an API key"))
	errExpired  = connectors.Permanent(errors.New("the link to the body has expired; give the source an API key"))
	errScanning = connectors.RetryAfter(errors.New("the mail is still being scanned by Agent Armor"), scanDelay)
)

// Fetch gets a mail that an event did not carry. The batch names its collection,
// which the item does not if it depends on the pod. A refused API key is not a
// permanent error here, so that the item is fetched once the user has corrected the key.
func (c *Connector) Fetch(ctx context.Context, item connectors.Item) (connectors.Batch, error) {
	batch, err := c.fetch(ctx, item)
	if isUnreadable(err) || errors.Is(err, errBadLink) {
		err = connectors.Permanent(err)
	}
	if err != nil {
		return connectors.Batch{}, fmt.Errorf("get %q: %w", item.ProviderID, err)
	}
	return batch, nil
}

func (c *Connector) fetch(ctx context.Context, item connectors.Item) (batch connectors.Batch, err error) {
	if batch.Stream.Collection, err = c.collectionOf(ctx, item.Place); err != nil {
		return batch, err
	}
	var m *message
	if c.opts.APIKey != "" {
		m, err = c.wholeMessage(ctx, item.Place, item.ProviderID)
	} else {
		m, err = c.followLink(ctx, item.Hint)
	}
	switch {
	case err != nil:
		return batch, err
	case m.status() == scanning:
		return batch, errScanning
	case m.status() == withheld:
		batch.Withdrawn = []connectors.Sighting{m.sighting()}
	case !c.opts.tooOld(m):
		batch.Live = true
		batch.Messages = []connectors.Message{m.read()}
	}
	return batch, nil
}

// collectionOf asks for the pod each time: an address may pass to another customer.
func (c *Connector) collectionOf(ctx context.Context, id string) (string, error) {
	if !c.opts.byPod() {
		return c.opts.collection(inbox{ID: id}), nil
	}
	found, err := c.api.inbox(ctx, id)
	if err != nil {
		return "", err
	}
	if found.Pod == "" {
		return "", errNoPod
	}
	return c.opts.collection(found), nil
}

// followLink completes the message that an event gave as a hint.
func (c *Connector) followLink(ctx context.Context, hint string) (*message, error) {
	var m message
	if json.Unmarshal([]byte(hint), &m) != nil {
		return nil, errNoKey
	}
	content, err := c.api.download(ctx, m.BodyURL, maxReply)
	switch {
	case hasStatus(err, http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusGone):
		return nil, errExpired
	case err != nil:
		return nil, err
	case json.Unmarshal(content, &m.body) != nil:
		return nil, errMalformed
	}
	return &m, nil
}
