package imap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
)

const (
	// fetchMessages is how many bodies one command asks for. Servers time out on long ones.
	fetchMessages = 100
	// assumedSize stands in for a size that the server does not give.
	assumedSize = 100 << 10
)

var errNoBody = errors.New("the server sent no body")

// An item is what a FETCH said of one message.
type item struct {
	seq      uint32
	uid      imap.UID
	size     int64
	received time.Time
	flags    flagSet
	hasFlags bool
	body     []byte // nil if the server sent none
}

// fetch calls each for the answers, which may come in any order. It keeps at most
// limit bytes of a body.
func (m *mailbox) fetch(ctx context.Context, set imap.NumSet, what imap.FetchOptions, limit int64, each func(item)) error {
	what.UID = true
	err := m.do(ctx, func() error {
		command := m.client.Fetch(set, &what)
		for answer := command.Next(); answer != nil; answer = command.Next() {
			it, err := readItem(answer, limit)
			if err != nil {
				return err // The command is not closed, since its reader has lost its place in the answer.
			}
			each(it)
		}
		return command.Close()
	})
	if err != nil {
		return fmt.Errorf("fetch: %w", err)
	}
	return nil
}

func readItem(answer *imapclient.FetchMessageData, limit int64) (it item, err error) {
	it.seq = answer.SeqNum
	for data := answer.Next(); data != nil; data = answer.Next() {
		switch data := data.(type) {
		case imapclient.FetchItemDataUID:
			it.uid = data.UID
		case imapclient.FetchItemDataRFC822Size:
			it.size = data.Size
		case imapclient.FetchItemDataInternalDate:
			it.received = data.Time
		case imapclient.FetchItemDataFlags:
			it.flags = newFlagSet(data.Flags)
			it.hasFlags = true
		case imapclient.FetchItemDataBodySection:
			if it.body, err = readBody(data.Literal, limit); err != nil {
				return it, err
			}
		}
	}
	return it, nil
}

func readBody(literal imap.LiteralReader, limit int64) ([]byte, error) {
	if literal == nil || literal.Size() == 0 {
		return nil, nil
	}
	body := make([]byte, min(literal.Size(), limit))
	if _, err := io.ReadFull(literal, body); err != nil {
		return nil, err
	}
	_, err := io.CopyN(io.Discard, literal, literal.Size()-int64(len(body)))
	return body, err
}

// sizes returns the size of each message. They only serve to plan batches, so if
// one message makes the command fail, the missing sizes are assumed.
func (m *mailbox) sizes(ctx context.Context, uids []imap.UID) ([]int64, error) {
	known := make(map[imap.UID]int64, len(uids))
	err := m.fetch(ctx, imap.UIDSetNum(uids...), imap.FetchOptions{RFC822Size: true}, 0, func(it item) { known[it.uid] = it.size })
	sizes := make([]int64, len(uids))
	for i, uid := range uids {
		sizes[i] = known[uid]
		if sizes[i] == 0 {
			sizes[i] = assumedSize
		}
	}
	return sizes, m.recoverFrom(ctx, err)
}

// A bodyRequest says how much of a message to read.
type bodyRequest struct {
	limit int64
	// ranged has the server cut the body at limit. Not every server does that well,
	// so it is kept for the mail that needs it.
	ranged bool
}

func (r bodyRequest) options(withDate bool) imap.FetchOptions {
	section := &imap.FetchItemBodySection{Peek: true}
	if r.ranged {
		section.Partial = &imap.SectionPartial{Size: r.limit}
	}
	return imap.FetchOptions{Flags: true, InternalDate: withDate, BodySection: []*imap.FetchItemBodySection{section}}
}

// A failureFunc is told why a message could not be fetched.
type failureFunc func(uid imap.UID, err error)

// bodies calls got for each message, or failed where the fault is that message's
// own. It calls neither for one that was expunged.
func (m *mailbox) bodies(ctx context.Context, uids []imap.UID, r bodyRequest, got func(item), failed failureFunc) error {
	for group := range slices.Chunk(uids, m.perCommand(fetchMessages)) {
		missing := slices.Clone(group)
		err := m.fetch(ctx, imap.UIDSetNum(group...), r.options(true), r.limit, func(it item) {
			if i := slices.Index(missing, it.uid); i >= 0 && it.body != nil && it.hasFlags {
				missing = slices.Delete(missing, i, i+1)
				got(it)
			}
		})
		if err := m.recoverFrom(ctx, err); err != nil {
			return err
		}
		for _, uid := range missing {
			if err := m.bodyAlone(ctx, uid, r, got, failed); err != nil {
				return err
			}
		}
	}
	return nil
}

// bodyAlone fetches a message that was missing from its group's answer. The second try does
// not ask for the date, since go-imap closes the connection on a malformed one.
func (m *mailbox) bodyAlone(ctx context.Context, uid imap.UID, r bodyRequest, got func(item), failed failureFunc) error {
	var fault error
	for _, withDate := range []bool{true, false} {
		var it item
		it, fault = m.fetchByNumber(ctx, uid, r.options(withDate), r.limit)
		if fault == nil {
			if it.body != nil {
				got(it)
			}
			return nil
		}
		if err := m.recoverFrom(ctx, fault); err != nil {
			return err
		}
	}
	if err := m.checkServer(ctx, uid, fault); err != nil {
		return err
	}
	failed(uid, fault)
	return nil
}

// fetchByNumber returns a message, or the zero item if it has gone. It goes by
// sequence number because go-imap drops an answer whose UID follows its body.
func (m *mailbox) fetchByNumber(ctx context.Context, uid imap.UID, what imap.FetchOptions, limit int64) (found item, err error) {
	err = m.fetch(ctx, imap.UIDSetNum(uid), imap.FetchOptions{Flags: true}, 0, func(it item) { found = it })
	if err != nil || found.seq == 0 {
		return item{}, err
	}
	err = m.fetch(ctx, imap.SeqSetNum(found.seq), what, limit, func(it item) {
		if it.uid == uid {
			found.body = it.body
			found.received = it.received
		}
	})
	if err == nil && found.body == nil {
		err = errNoBody
	}
	return found, err
}

// checkServer tells a fault of one message from one of the server. It returns nil if the server can
// still send the start of another message. Otherwise it returns an error, and no mail may be skipped.
func (m *mailbox) checkServer(ctx context.Context, uid imap.UID, fault error) error {
	if m.NumMessages == 1 && (errors.Is(fault, errNoBody) || errors.Is(fault, errRefused)) {
		return nil
	}
	sample := bodyRequest{limit: 1 << 10, ranged: true}
	for _, seq := range slices.Compact([]uint32{1, (m.NumMessages + 1) / 2, m.NumMessages}) {
		works := false
		check := func(it item) { works = it.uid != uid && it.body != nil }
		err := m.fetch(ctx, imap.SeqSetNum(seq), sample.options(false), sample.limit, check)
		if works && err == nil {
			return nil
		}
		if err := m.recoverFrom(ctx, err); err != nil {
			return err
		}
	}
	return fault
}
