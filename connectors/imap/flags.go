package imap

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"

	"github.com/skein/skein/connectors"
)

// changesPerBatch bounds a transaction when a whole folder is marked as read.
const changesPerBatch = 2000

// A flagSet is the labels that a message's flags give it, sorted, with spaces between.
type flagSet string

// flagLabels are the names that a Maildir's flags have too.
var flagLabels = map[imap.Flag]string{
	imap.FlagAnswered: "Answered", imap.FlagDeleted: "Deleted", imap.FlagDraft: "Draft",
	imap.FlagFlagged: "Flagged", imap.FlagForwarded: "Forwarded",
}

func newFlagSet(flags []imap.Flag) flagSet {
	var labels []string
	if !slices.Contains(flags, imap.FlagSeen) {
		labels = append(labels, "Unread")
	}
	for _, flag := range flags {
		if label, ok := flagLabels[flag]; ok {
			labels = append(labels, label)
		} else if !strings.HasPrefix(string(flag), `\`) {
			labels = append(labels, strings.ToValidUTF8(string(flag), "\uFFFD"))
		}
	}
	slices.Sort(labels)
	return flagSet(strings.Join(slices.Compact(labels), " "))
}

func (f flagSet) labels() []string { return strings.Fields(string(f)) }

// A snapshot holds every message's flags as runs of equal ones. A run lasts until
// the next begins, so gaps among the UIDs cost nothing.
type snapshot struct {
	Sets   []flagSet  `json:"sets"`
	Starts []imap.UID `json:"starts"`
	Runs   []int      `json:"runs"` // indexes into Sets
}

func (s *snapshot) at(uid imap.UID) (flagSet, bool) {
	i, _ := slices.BinarySearch(s.Starts, uid+1)
	if i == 0 {
		return "", false
	}
	return s.Sets[s.Runs[i-1]], true
}

// add takes UIDs in ascending order.
func (s *snapshot) add(uid imap.UID, flags flagSet) {
	if last, ok := s.at(uid); ok && last == flags {
		return
	}
	if !slices.Contains(s.Sets, flags) {
		s.Sets = append(s.Sets, flags)
	}
	s.Starts = append(s.Starts, uid)
	s.Runs = append(s.Runs, slices.Index(s.Sets, flags))
}

type flagged struct {
	uid   imap.UID
	flags flagSet
}

// flags returns, in ascending order, a span's flags: all of them, or those that
// changed after a mod-sequence.
func (m *mailbox) flags(ctx context.Context, s span, changedSince uint64) (all []flagged, err error) {
	if s.isEmpty() || m.NumMessages == 0 {
		return nil, nil
	}
	spans, err := m.divide(ctx, s)
	if err != nil {
		return nil, err
	}
	for _, part := range spans {
		err := m.fetch(ctx, part.set(), imap.FetchOptions{Flags: true, ChangedSince: changedSince}, 0, func(it item) {
			if it.hasFlags {
				all = append(all, flagged{it.uid, it.flags})
			}
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(all, func(a, b flagged) int { return cmp.Compare(a.uid, b.uid) })
	return all, nil
}

// syncFlags emits the labels that have changed among the mail of earlier passes.
func (p *pass) syncFlags(ctx context.Context) error {
	if p.box.HighestModSeq == 0 {
		return p.scanFlags(ctx)
	}
	if since := p.state.ModSeq; since != p.box.HighestModSeq {
		if since > p.box.HighestModSeq { // The server has reset its counter.
			since = 0
		}
		changed, err := p.box.flags(ctx, p.earlier, since)
		if err != nil {
			return err
		}
		if err := p.relabel(ctx, changed, nil); err != nil {
			return err
		}
	}
	p.state.ModSeq = p.box.HighestModSeq
	return nil
}

// scanFlags compares all flags with the snapshot. It serves servers without CONDSTORE.
func (p *pass) scanFlags(ctx context.Context) error {
	all, err := p.box.flags(ctx, span{1, p.state.Next}, 0)
	if err != nil {
		return err
	}
	var now snapshot
	var changed []flagged
	for _, m := range all {
		now.add(m.uid, m.flags)
		before, known := p.state.Flags.at(m.uid)
		if known && before != m.flags || !known && m.uid < p.earlier.end {
			changed = append(changed, m)
		}
	}
	if err := p.relabel(ctx, changed, nil); err != nil {
		return err
	}
	p.state.Flags = now
	return nil
}

func (p *pass) relabel(ctx context.Context, messages []flagged, onUnknown func(connectors.Sighting)) error {
	for group := range slices.Chunk(messages, changesPerBatch) {
		batch := connectors.Batch{OnUnknown: onUnknown}
		for _, m := range group {
			batch.Changed = append(batch.Changed, p.sighting(m.uid, m.flags))
		}
		if err := p.commit(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}
