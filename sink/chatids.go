package sink

import (
	"context"
	"maps"
	"slices"

	"github.com/skein/skein/internal/drafts"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// Chats that come as JSON may each number their lines from 1. The first chat to use an id,
// for a line or in a reply, keeps it as it is. Any other chat gets it with a suffix.

// chatOf returns a short key for the chat within which a copy's ids hold, or "" if they
// hold everywhere. A connector that gives its chats ids has made its lines' ids unique too.
func chatOf(c drafts.Copy) string {
	hasChatID := c.Claims.Channel != "" && c.Claims.Channel != c.Conversation
	if !c.Editable || c.Conversation == "" || hasChatID || c.Restored {
		return ""
	}
	return model.Digest(c.Conversation)[:12]
}

func suffixed(id, chat string) string { return id + "#" + chat }

// idsIn returns the ids that a message has or refers to.
func idsIn(m *model.Message) []string {
	return slices.Concat([]string{m.MessageID}, m.Claims.Parents, m.Claims.Ancestors)
}

// chatIDs knows which chat has each of the ids in a batch.
type chatIDs struct {
	ns model.Namespace
	// owners holds the records of the ids, by the key of each.
	owners map[string]*string
	// stored holds the messages under the ids that have no record, with or without a suffix.
	stored  map[model.ID]*model.Message
	changes *model.Changeset
}

// withChatIDs returns the commit with the ids of its chats' lines told apart.
func (c *commit) withChatIDs(ctx context.Context, r store.Reader, changes *model.Changeset) (*commit, error) {
	lines := slices.DeleteFunc(slices.Clone(c.news.Copies), func(m drafts.Copy) bool { return chatOf(m) == "" })
	if len(lines) == 0 {
		return c, nil
	}
	ids := chatIDs{ns: c.ns, changes: changes}
	if err := ids.load(ctx, r, lines); err != nil {
		return nil, err
	}
	scoped := *c
	scoped.news.Copies = slices.Clone(c.news.Copies)
	for i, m := range c.news.Copies {
		if chat := chatOf(m); chat != "" {
			scoped.news.Copies[i].Message = ids.within(chat, m.Message)
		}
	}
	return &scoped, nil
}

func (x *chatIDs) load(ctx context.Context, r store.Reader, lines []drafts.Copy) (err error) {
	keys := map[string]bool{}
	for _, m := range lines {
		for _, id := range idsIn(m.Message) {
			keys[model.Digest(m.Kind, id)] = true
		}
	}
	x.owners, err = store.GetAll[string](ctx, r, model.ChatRecord, slices.Collect(maps.Keys(keys))...)
	if err != nil {
		return err
	}

	// Lines from an export or from a store of format 1 came without records.
	var unrecorded []model.ID
	for _, m := range lines {
		for _, id := range idsIn(m.Message) {
			if x.owners[model.Digest(m.Kind, id)] == nil {
				unrecorded = append(unrecorded, x.ns.Message(m.Kind, id), x.ns.Message(m.Kind, suffixed(id, chatOf(m))))
			}
		}
	}
	stored, err := r.Messages(ctx, store.Selection{IDs: unrecorded})
	if err != nil {
		return err
	}
	held, err := drafts.HeldUnder(ctx, r, unrecorded)
	x.stored = model.ByID(append(stored, held...))
	return err
}

// within returns a line with its ids as its chat has them in the store.
func (x *chatIDs) within(chat string, line *model.Message) *model.Message {
	resolveAll := func(ids []string) (resolved []string) {
		for _, id := range ids {
			resolved = append(resolved, x.resolve(chat, line.Kind, id))
		}
		return model.Union(resolved, nil)
	}
	m := *line
	m.MessageID = x.resolve(chat, m.Kind, m.MessageID)
	m.Claims.Parents = resolveAll(m.Claims.Parents)
	m.Claims.Ancestors = resolveAll(m.Claims.Ancestors)
	if slices.Equal(idsIn(&m), idsIn(line)) {
		return line
	}
	m.Digest = contentDigest(&m)
	m.Sightings = slices.Clone(m.Sightings)
	m.Sightings[0].Version = m.Digest
	return &m
}

// resolve returns the stored form of one of a chat's ids, and records the id's first use.
func (x *chatIDs) resolve(chat, kind, id string) string {
	key := model.Digest(kind, id)
	if x.owners[key] == nil {
		if x.stored[x.ns.Message(kind, suffixed(id, chat))] != nil {
			return suffixed(id, chat)
		}
		owner := chat
		if m := x.stored[x.ns.Message(kind, id)]; m != nil {
			owner = chatOf(drafts.Copy{Message: m})
		}
		if owner == "" && kind != model.Chat { // Any chat may reply to a mail.
			return id
		}
		x.owners[key] = &owner
		x.changes.Records = append(x.changes.Records, model.JSONRecord(model.ChatRecord, key, owner))
	}
	if *x.owners[key] != chat {
		return suffixed(id, chat)
	}
	return id
}
