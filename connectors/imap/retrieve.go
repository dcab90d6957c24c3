package imap

import (
	"context"
	"errors"
	"fmt"

	"github.com/emersion/go-imap/v2"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/mail"
)

const (
	errRenumbered connectors.GoneError = "the server has renumbered its folder since the last sync"
	errNoFolder   connectors.GoneError = "its folder is gone, or cannot be opened"
)

var _ connectors.Retriever = (*Connector)(nil)

// Retrieve implements [connectors.Retriever]. It downloads the whole mail even for one
// attachment, since only that shows whether the UID is still that mail's.
func (c *Connector) Retrieve(
	ctx context.Context, _ connectors.CursorFunc, wanted connectors.Wanted,
) (connectors.Original, error) {
	it, err := c.fetchAgain(ctx, wanted)
	if c.pool.noteQuirk(err) {
		it, err = c.fetchAgain(ctx, wanted)
	}
	if err != nil {
		return connectors.Original{}, err
	}
	return mail.Retrieve(it.body, it.received, wanted)
}

func (c *Connector) fetchAgain(ctx context.Context, wanted connectors.Wanted) (item, error) {
	var validity uint32
	var uid imap.UID
	_, err := fmt.Sscanf(wanted.Sighting.ProviderID, "%d:%d", &validity, &uid)
	if err != nil || uid == 0 {
		return item{}, connectors.ErrRemoved
	}
	box, err := c.pool.open(ctx, wanted.Sighting.Place)
	if errors.Is(err, errRefused) && !connectors.IsPermanent(err) { // not a refused sign-in
		return item{}, errNoFolder
	}
	if err != nil {
		return item{}, err
	}
	defer box.release()
	if box.UIDValidity != validity {
		return item{}, errRenumbered
	}

	limit := c.limits.message
	if wanted.Attachment == 0 {
		limit = min(limit, wanted.MaxBytes)
	}
	return box.wholeMail(ctx, uid, limit)
}

// wholeMail returns a mail unless it is longer than limit. It asks for the size first, to spare the download.
func (m *mailbox) wholeMail(ctx context.Context, uid imap.UID, limit int64) (item, error) {
	var size int64
	err := m.fetch(ctx, imap.UIDSetNum(uid), imap.FetchOptions{RFC822Size: true}, 0, func(it item) { size = max(size, it.size) })
	if err := m.recoverFrom(ctx, err); err != nil {
		return item{}, err
	}
	if size > limit {
		return item{}, connectors.ErrTooLarge
	}

	var found item
	var fault error
	request := bodyRequest{limit: limit + 1} // The size may have been an estimate.
	err = m.bodyAlone(ctx, uid, request, func(it item) { found = it }, func(_ imap.UID, err error) { fault = err })
	switch {
	case err != nil:
		return item{}, err
	case fault != nil:
		return item{}, fault
	case found.body == nil:
		return item{}, connectors.ErrRemoved
	case int64(len(found.body)) > limit:
		return item{}, connectors.ErrTooLarge
	}
	return found, nil
}
