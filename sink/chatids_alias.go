package sink

import (
	"context"

	"github.com/skein/skein/internal/base/model"
)

// followAliases gives each line the id under which an earlier export has stored it, if
// there is one, and puts the lines in that export's chat.
func (x *chatIDs) followAliases(ctx context.Context, lines []line) error {
	var keys []string
	for _, m := range lines {
		keys = append(keys, channelKey(m.Claims.Channel))
		for _, alias := range m.origin.Aliases {
			keys = append(keys, aliasKey(alias))
		}
	}
	if err := x.loadRecords(ctx, keys); err != nil {
		return err
	}
	var ids []model.ID
	for _, m := range lines {
		ids = append(ids, x.ns.Message(m.Kind, m.MessageID), x.ns.Message(m.Kind, x.idByAlias(m)))
	}
	if err := x.loadMessages(ctx, ids); err != nil {
		return err
	}

	resolved := make([]string, len(lines))
	for i, m := range lines {
		resolved[i] = m.MessageID
		if x.message(m.Kind, m.MessageID) == nil {
			resolved[i] = x.idByAlias(m)
		}
		for _, alias := range m.origin.Aliases {
			x.recordOnce(aliasKey(alias), resolved[i])
		}
	}
	x.joinChannels(lines, resolved)
	for i, m := range lines {
		claims := m.Claims
		claims.Channel = x.recordOnce(channelKey(claims.Channel), claims.Channel)
		setIDs(m.Copy, resolved[i], claims)
	}
	return nil
}

// aliasKey is the key of the record that leads from an alias to a line's stored id.
func aliasKey(alias string) string { return model.Digest("alias", alias) }

// channelKey is the key of the record that leads from an export's id for a chat to the stored one.
func channelKey(channel string) string { return model.Digest("channel", channel) }

// idByAlias returns the id that is recorded for one of a line's aliases, or else its own.
func (x *chatIDs) idByAlias(m line) string {
	for _, alias := range m.origin.Aliases {
		if id, found := x.records[aliasKey(alias)]; found {
			return id
		}
	}
	return m.MessageID
}

// joinChannels records that an export's chat is the same as a stored chat if they share lines by
// two senders. One sender would not do, since the same words may be sent to many chats.
func (x *chatIDs) joinChannels(lines []line, resolved []string) {
	type pair struct{ exported, stored string }
	firstSender := map[pair]string{}
	for i, m := range lines {
		stored := x.message(m.Kind, resolved[i])
		if stored == nil {
			continue
		}
		channels := pair{m.Claims.Channel, stored.Claims.Channel}
		sender, seen := firstSender[channels]
		if !seen {
			firstSender[channels] = m.From.Name
		} else if sender != m.From.Name {
			x.recordOnce(channelKey(channels.exported), channels.stored)
		}
	}
}
