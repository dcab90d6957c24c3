package sink

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/edits"
)

// noChat stands for the chat of the lines that name none.
const noChat = "none"

// chatOf returns a short key for the chat within which a message's id holds, or "" if it
// holds everywhere. A connector that gives its chats ids has made its lines' ids unique too.
func chatOf(m *model.Message) string {
	hasChatID := m.Claims.Channel != "" && m.Claims.Channel != m.Conversation
	switch {
	case !m.Editable || hasChatID:
		return ""
	case m.Conversation == "":
		return noChat
	}
	return model.Digest(m.Conversation)[:12]
}

// separateChats lets each chat number its own lines. The first chat to use an id, for a
// line or in a reply, keeps it as it is. Any other chat gets it with a suffix.
func (x *chatIDs) separateChats(ctx context.Context, lines []*edits.Copy) error {
	var keys []string
	var ids []model.ID
	for _, m := range lines {
		chat := chatOf(m.Message)
		for _, id := range slices.Concat([]string{m.MessageID}, m.Claims.Parents, m.Claims.Ancestors) {
			keys = append(keys, ownerKey(m.Kind, id))
			ids = append(ids, x.ns.Message(m.Kind, id), x.ns.Message(m.Kind, suffixed(id, chat)))
		}
	}
	if err := x.loadRecords(ctx, keys); err != nil {
		return err
	}
	if err := x.loadMessages(ctx, ids); err != nil {
		return err
	}

	// The lines' own ids come first, so that a reply finds a parent that is later in the batch.
	own := make([]string, len(lines))
	for i, m := range lines {
		own[i] = x.storedID(chatOf(m.Message), m.Kind, m.MessageID)
		if x.message(m.Kind, own[i]) == nil {
			x.stored[x.ns.Message(m.Kind, own[i])] = m.Message
		}
	}
	for i, m := range lines {
		chat := chatOf(m.Message)
		resolve := func(id string) string { return x.reference(chat, m.Kind, id) }
		claims := m.Claims
		claims.Parents = mapIDs(claims.Parents, resolve)
		claims.Ancestors = mapIDs(claims.Ancestors, resolve)
		setIDs(m, own[i], claims)
	}
	return nil
}

// ownerKey is the key of the record that says which chat has an id.
func ownerKey(kind, id string) string { return model.Digest(kind, id) }

// storedID returns the stored form of one of a chat's ids, and records the id's first use.
func (x *chatIDs) storedID(chat, kind, id string) string {
	if x.message(kind, suffixed(id, chat)) != nil {
		return suffixed(id, chat)
	}
	var owner string
	stored := x.message(kind, id)
	switch {
	case stored != nil:
		owner = chatOf(stored)
		if owner != "" && owner != noChat { // A line from an export or from format 1 has no record yet.
			x.recordOnce(ownerKey(kind, id), owner)
		}
	case chat == noChat && kind != model.Chat: // A chat's reply may be waiting for this mail.
		owner = chat
	default:
		owner = x.recordOnce(ownerKey(kind, id), chat)
	}
	isCopyOfMail := owner == "" && kind != model.Chat
	if owner == chat || isCopyOfMail {
		return id
	}
	return suffixed(id, chat)
}

// reference returns the stored form of an id that a chat's line replies to.
func (x *chatIDs) reference(chat, kind, id string) string {
	if x.message(kind, suffixed(id, chat)) != nil {
		return suffixed(id, chat)
	}
	// A reply that names no chat may answer any line, and any chat may answer a mail.
	parent := x.message(kind, id)
	if chat == noChat || kind != model.Chat && parent != nil && chatOf(parent) == noChat {
		return id
	}
	return x.storedID(chat, kind, id)
}
