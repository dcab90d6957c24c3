package edits

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/threading"
	"github.com/skein/skein/internal/domain/tombstone"
	"github.com/skein/skein/internal/store"
)

// Redact removes the quotes of forgotten mail from a batch of staged messages, and returns the
// passages that each has lost. The set must have been made with bodies.
//
// A message of the batch may be the missing link between forgotten mail and replies that are
// already stored. Redact loads and redacts those replies too, and then their replies.
func (s *Set) Redact(ctx context.Context, forgotten *tombstone.Set, batch []*Staged) (map[model.ID][]tombstone.Passage, error) {
	lost := map[model.ID][]tombstone.Passage{}
	for {
		messages := make([]*model.Message, len(batch))
		for i, d := range batch {
			messages[i] = &d.Message
		}
		passages, err := forgotten.Redact(ctx, messages, s.parentOf)
		if err != nil {
			return nil, err
		}
		for i, d := range batch {
			if len(passages[i]) > 0 {
				lost[d.ID] = append(lost[d.ID], passages[i]...)
			}
		}
		batch, err = s.storedReplies(ctx, forgotten.TakeNewLinks())
		if err != nil {
			return nil, err
		}
		if len(batch) == 0 {
			return lost, nil
		}
	}
}

// parentOf returns the message that m's reply header names, or nil. It does not add that message to the set.
func (s *Set) parentOf(ctx context.Context, m *model.Message) (*model.Message, error) {
	if len(m.Claims.Parents) == 0 {
		return nil, nil
	}
	id := s.ns.Message(m.Kind, m.Claims.Parents[0])
	if d := s.byID[id]; d != nil {
		return &d.Message, nil
	}
	found, err := s.reader.Messages(ctx, store.Selection{IDs: []model.ID{id}})
	if err != nil {
		return nil, err
	}
	return model.ByID(found)[id], nil
}

// storedReplies loads every thread that has a reply to one of the messages, or a mail without
// reply headers that may be one. It loads whole threads, so that one pass covers a chain of replies.
func (s *Set) storedReplies(ctx context.Context, messages []*model.Message) ([]*Staged, error) {
	if len(messages) == 0 {
		return nil, nil
	}
	neighbours, err := threading.Neighbours(ctx, s.reader, s.ns, messages)
	if err != nil {
		return nil, err
	}
	answered := map[string]bool{}
	topics := map[string]bool{}
	for _, m := range messages {
		answered[m.MessageID] = true
		topics[m.Claims.Topic] = true
	}
	threads := map[model.ID]bool{}
	for _, m := range neighbours {
		named := slices.Concat(m.Claims.Parents, m.Claims.Ancestors)
		isReply := slices.ContainsFunc(named, func(id string) bool { return answered[id] })
		mayBeReply := len(named) == 0 && m.Claims.Quote != "" && topics[m.Claims.Topic]
		threads[m.Thread] = threads[m.Thread] || isReply || mayBeReply
	}
	var replies []model.ID
	for _, m := range neighbours {
		if threads[m.Thread] {
			replies = append(replies, m.ID)
		}
	}
	if err := s.Load(ctx, replies); err != nil {
		return nil, err
	}
	var found []*Staged
	for _, id := range replies {
		if d := s.byID[id]; d != nil {
			found = append(found, d)
		}
	}
	return found, nil
}

// WithNewText returns the staged messages whose text the store does not have yet.
func (s *Set) WithNewText() []*Staged {
	return slices.DeleteFunc(slices.Clone(s.all), func(d *Staged) bool { return d.stored != nil && !d.textChanged() })
}

// Unredact restores a redacted message's text from a copy of the same bytes, so that the caller
// can redact it again by today's rules. Format 1 also redacted mail that merely shared some words
// with forgotten mail, and this repairs such mail when its source is read again.
func (s *Set) Unredact(c Copy) {
	d := s.Original(c.Message)
	if d == nil || c.Restored || c.Digest == "" || c.Reader < d.Reader || !tombstone.IsRedacted(&d.Message) {
		return
	}
	// An editable message that was restored from an export has the digest of its redacted text.
	// Its sighting still has the digest of the original.
	neverEdited := d.Editable && d.Editor == nil && d.hasSeenVersionOf(c.Message)
	if c.Digest != d.Digest && !neverEdited {
		return
	}
	d.Subject = c.Subject
	d.Conversation = c.Conversation
	d.Body = c.Body
	d.Attachments = c.Attachments
}
