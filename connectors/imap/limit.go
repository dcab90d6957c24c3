package imap

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
)

// Servers have two kinds of limit. MESSAGELIMIT (RFC 9738) caps the messages that one
// command handles: past it the server returns a part, and still answers OK. Yahoo and
// Gmail may also cap a folder, and show only its newest messages.

// gmailCaps are the folder sizes to which Gmail's users can limit IMAP.
var gmailCaps = []uint32{1000, 2000, 5000, 10000}

// messageLimit returns the most messages that one command may handle, or 0 for any number.
func (m *mailbox) messageLimit() int {
	for capability := range m.caps {
		if digits, ok := strings.CutPrefix(string(capability), "MESSAGELIMIT="); ok {
			limit, _ := strconv.Atoi(digits)
			return max(limit, 0)
		}
	}
	return 0
}

// perCommand lowers a number of messages to what one command may handle.
func (m *mailbox) perCommand(n int) int {
	if limit := m.messageLimit(); limit > 0 {
		return min(n, limit)
	}
	return n
}

// mayTruncate reports whether the server might handle only part of a command on the span.
func (m *mailbox) mayTruncate(s span) bool {
	limit := m.messageLimit()
	return limit > 0 && !s.isEmpty() && int64(s.end-s.first) > int64(limit)
}

// searchAll returns all of a span's UIDs in ascending order. go-imap does not pass on
// that an answer was cut short, so both sides of a long one are searched again.
func (m *mailbox) searchAll(ctx context.Context, s span) ([]imap.UID, error) {
	found, err := m.searchOnce(ctx, s, time.Time{})
	if err != nil {
		return nil, err
	}
	// Yahoo cuts only roughly at its limit.
	if !m.mayTruncate(s) || 2*len(found) < m.messageLimit() {
		return found, nil
	}
	below, err := m.searchAll(ctx, span{s.first, found[0]})
	if err != nil {
		return nil, err
	}
	above, err := m.searchAll(ctx, span{found[len(found)-1] + 1, s.end})
	if err != nil {
		return nil, err
	}
	return slices.Concat(below, found, above), nil
}

// divide returns ascending spans that hold all of a span's messages, each few enough for one command.
func (m *mailbox) divide(ctx context.Context, s span) ([]span, error) {
	if !m.mayTruncate(s) {
		return []span{s}, nil
	}
	uids, err := m.searchAll(ctx, s)
	if err != nil {
		return nil, err
	}
	var spans []span
	for group := range slices.Chunk(uids, m.messageLimit()) {
		spans = append(spans, span{group[0], group[len(group)-1] + 1})
	}
	return spans, nil
}

// mayBeCapped reports whether the folder's size looks like a cap, which hides its older mail.
// Yahoo's is 1,000 or 10,000 messages, as reports differ, and its MESSAGELIMIT is 1,000.
func (m *mailbox) mayBeCapped() bool {
	if m.isGmail() {
		return slices.Contains(gmailCaps, m.NumMessages)
	}
	limit := m.messageLimit()
	return limit > 0 && m.NumMessages > 0 && int(m.NumMessages)%limit == 0
}

// capNotice tells the user how to bring a capped folder's older mail into view.
func (m *mailbox) capNotice() string {
	fix := "move some to another"
	if m.isGmail() {
		fix = "lift the folder size limit in Gmail's IMAP settings"
	}
	return fmt.Sprintf("the server may be showing only the newest %d messages; if the folder has more, %s", m.NumMessages, fix)
}

// followLimits makes the backfill check again for mail that a server's limit may have hidden.
func (p *pass) followLimits(ctx context.Context) error {
	if p.state.MessageLimit != p.box.messageLimit() {
		p.state.MessageLimit = p.box.messageLimit()
		p.state.recheckBelow(p.state.Next)
	}
	if p.box.NumMessages == 0 || p.state.OldestShown == 0 && !p.box.mayBeCapped() {
		return nil
	}
	var oldest imap.UID
	err := p.box.fetch(ctx, imap.SeqSetNum(1), imap.FetchOptions{}, 0, func(it item) { oldest = it.uid })
	if err != nil {
		return err
	}
	// When mail leaves a capped folder, older mail comes into view.
	if oldest < p.state.OldestShown {
		p.state.recheckBelow(p.state.OldestShown)
	}
	p.state.OldestShown = 0
	if p.box.mayBeCapped() {
		p.state.OldestShown = oldest
	}
	return nil
}
