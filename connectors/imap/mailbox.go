package imap

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/emersion/go-imap/v2"
)

// A mailbox is an open folder, with its counts as they were when it was opened.
type mailbox struct {
	*conn
	imap.SelectData
	pool *pool
	name string
}

func (c *conn) examine(ctx context.Context, name string, condStore bool) (data *imap.SelectData, err error) {
	c.condStore = c.condStore || condStore
	err = c.do(ctx, func() (err error) {
		data, err = c.client.Select(name, &imap.SelectOptions{ReadOnly: true, CondStore: condStore}).Wait()
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("open folder: %w", err)
	}
	if !condStore {
		data.HighestModSeq = 0
	}
	return data, nil
}

func (p *pool) open(ctx context.Context, name string) (*mailbox, error) {
	var data *imap.SelectData
	c, err := p.take(ctx, func(c *conn) (err error) {
		data, err = c.examine(ctx, name, c.caps.Has(imap.CapCondStore) && !p.noCondStore.Load())
		return err
	})
	if err != nil {
		return nil, err
	}
	return &mailbox{conn: c, SelectData: *data, pool: p, name: name}, nil
}

func (m *mailbox) release() { m.pool.put(m.conn) }

// recoverFrom returns nil if work can go on after a command's error, and reconnects
// if necessary. Dovecot, for one, hangs up when it cannot read a message.
func (m *mailbox) recoverFrom(ctx context.Context, err error) error {
	if err == nil || affectsAll(ctx, err) {
		return err
	}
	if m.alive() {
		return nil
	}
	again, err := m.pool.open(ctx, m.name)
	if err != nil {
		return err
	}
	m.conn = again.conn
	if again.UIDValidity != m.UIDValidity {
		return errors.New("the folder was renumbered during the sync")
	}
	return nil
}

// hasGrown reports whether the server has announced mail since the folder was opened.
func (m *mailbox) hasGrown() bool {
	now := m.client.Mailbox()
	return now != nil && now.NumMessages > m.NumMessages
}

// A span is the UIDs from first up to, but not including, end. An empty one must not
// be sent, since IMAP reads the range 5:4 as 4:5.
type span struct{ first, end imap.UID }

func (s span) isEmpty() bool { return s.first >= s.end }

func (s span) set() imap.UIDSet { return imap.UIDSet{{Start: s.first, Stop: s.end - 1}} }

// search returns a span's UIDs in ascending order. With since, it leaves out
// most that are older: the server compares whole days, in a zone of its own.
func (m *mailbox) search(ctx context.Context, s span, since time.Time) ([]imap.UID, error) {
	if since.IsZero() {
		return m.searchAll(ctx, s)
	}
	spans, err := m.divide(ctx, s)
	if err != nil {
		return nil, err
	}
	var uids []imap.UID
	for _, part := range spans {
		found, err := m.searchOnce(ctx, part, since)
		if err != nil {
			return nil, err
		}
		uids = append(uids, found...)
	}
	return uids, nil
}

// searchOnce is search in one command, which a server with a limit may cut short.
func (m *mailbox) searchOnce(ctx context.Context, s span, since time.Time) ([]imap.UID, error) {
	if s.isEmpty() {
		return nil, nil
	}
	criteria := imap.SearchCriteria{UID: []imap.UIDSet{s.set()}}
	if !since.IsZero() {
		criteria.Since = since.UTC().AddDate(0, 0, -1)
	}
	found, err := m.find(ctx, criteria)
	var uids []imap.UID
	for _, r := range found {
		for uid := max(r.Start, s.first); uid <= r.Stop && uid < s.end; uid++ {
			if len(uids) > int(m.NumMessages) { // An answer of "1:4294967295" would fill the memory.
				return nil, errors.New("search: the server found more mail than the folder holds")
			}
			uids = append(uids, uid)
		}
	}
	return uids, err
}

// inferUIDNext stands in for a UIDNEXT that the server left out.
func (m *mailbox) inferUIDNext(ctx context.Context, atLeast imap.UID) error {
	m.UIDNext = max(atLeast, 1)
	found, err := m.find(ctx, imap.SearchCriteria{UID: []imap.UIDSet{{{Start: m.UIDNext, Stop: 0}}}})
	for _, r := range found {
		m.UIDNext = max(m.UIDNext, r.Stop+1) // N:* finds the last mail even if that is below N
	}
	return err
}

// find runs a search. The criteria must have a UID range, since iCloud otherwise does not answer with UIDs.
func (m *mailbox) find(ctx context.Context, criteria imap.SearchCriteria) (found imap.UIDSet, err error) {
	if m.NumMessages == 0 { // Several servers refuse to search an empty folder.
		return nil, nil
	}
	err = m.do(ctx, func() error {
		data, err := m.client.UIDSearch(&criteria, &imap.SearchOptions{ReturnAll: m.caps.Has(imap.CapESearch)}).Wait()
		found, _ = data.All.(imap.UIDSet)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("search: %w", err)
	}
	return found, nil
}
