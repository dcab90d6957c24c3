package chatexport

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/date"
)

func isDiscord(keys map[string]bool) bool {
	return keys["guild.id"] && keys["channel.id"] || keys["messages.author"] && keys["messages.timestampEdited"]
}

type discordHeader struct {
	guild   struct{ ID, Name scalar }
	channel struct{ ID, Type, Category, Name scalar }
}

type discordRow struct {
	ID, Type, Timestamp, TimestampEdited scalar
	discordBody
	Author           discordUser
	Mentions         []discordUser
	Reference        struct{ Type, MessageID, ChannelID scalar }
	ForwardedMessage discordBody
}

type discordBody struct {
	Content     scalar
	Attachments []struct {
		URL           scalar
		FileName      string
		FileSizeBytes int64
	}
	Stickers []struct{ Name string }
	Embeds   []struct {
		Title, Description string
		Fields             []struct{ Name, Value string }
	}
}

type discordUser struct {
	ID, Name, Nickname scalar
	IsBot              bool
}

var (
	discordNotices = []scalar{
		"RecipientAdd", "RecipientRemove", "Call", "ChannelNameChange", "ChannelIconChange",
		"ChannelPinnedMessage", "GuildMemberJoin", "ThreadCreated", "PollResult",
	}
	discordMention = regexp.MustCompile(`<@!?(\d+)>`)
)

func walkDiscord(w *walker, messages func(*discordHeader) error) error {
	var h discordHeader
	return w.object(func(key string) error {
		switch key {
		case "guild":
			return w.decode(&h.guild)
		case "channel":
			return w.decode(&h.channel)
		case "messages":
			return messages(&h)
		}
		return w.skip()
	})
}

func readDiscord(e Export) iter.Seq[Entry] {
	return layout[discordHeader](walkDiscord).read(e, func(w *walker, h *discordHeader, yield func(Entry) bool) error {
		return eachRow(w, yield, func(row *discordRow) (Entry, bool) {
			m, err := h.message(row, e)
			// The exporter has no name for most kinds of notice, and gives them no content.
			unnamed := row.Type != "" && row.Type != "Default" && row.Type != "Reply"
			empty := err == nil && m.Text == "" && len(m.Attachments) == 0
			files := append(row.files(), row.ForwardedMessage.files()...)
			return Entry{Message: m, Files: files, Err: err}, slices.Contains(discordNotices, row.Type) || unnamed && empty
		})
	})
}

func (h *discordHeader) isThread() bool { return strings.HasSuffix(string(h.channel.Type), "Thread") }

func (h *discordHeader) chat() chat {
	c := chat{id: "discord:" + string(h.channel.ID), name: string(cmp.Or(h.channel.Name, h.channel.ID))}
	switch {
	case strings.HasPrefix(string(h.channel.Type), "Direct"):
	case h.isThread():
		c.name = fmt.Sprintf("%s #%s / %s", h.guild.Name, h.channel.Category, c.name)
	default:
		c.name = strings.TrimSpace(fmt.Sprintf("%s #%s", h.guild.Name, c.name))
	}
	return c
}

func (h *discordHeader) message(row *discordRow, e Export) (connectors.Message, error) {
	if row.ID == "" {
		return connectors.Message{}, errors.New(`the message has no "id"; export the channel again`)
	}
	sent, err := date.ParseIn(string(row.Timestamp), e.zone())
	if err != nil {
		return connectors.Message{}, badDate("timestamp", row.Timestamp, err)
	}
	c := h.chat()
	m := c.message(c.id+":"+string(row.ID), sent, row.Author.address(), row.text())
	m.Edited, _ = date.ParseIn(string(row.TimestampEdited), e.zone()) // zero if there is none
	m.Attachments = append(row.attachments(), row.ForwardedMessage.attachments()...)
	// A forward and a crosspost have a reference too.
	if ref := row.Reference; ref.MessageID != "" && ref.Type != "Forward" && cmp.Or(ref.ChannelID, h.channel.ID) == h.channel.ID {
		m.InReplyTo = c.id + ":" + string(ref.MessageID)
	}
	if h.isThread() {
		m.ProviderThread = c.id
	}
	return m, nil
}

func badDate(field string, value scalar, err error) error {
	return fmt.Errorf("%q %.60q %w; write it as 2024-03-25T09:00:00Z", field, value, err)
}

func (u discordUser) name() string { return string(cmp.Or(u.Nickname, u.Name)) }

func (u discordUser) address() connectors.Address {
	if u.ID == "" {
		return connectors.Address{Name: u.name()}
	}
	return connectors.Address{Address: "discord:" + string(u.ID), Name: u.name()}
}

func (row *discordRow) text() string {
	text := joinLines(row.words(row.Author.IsBot), row.ForwardedMessage.words(false))
	return discordMention.ReplaceAllStringFunc(text, func(mention string) string {
		id := scalar(strings.Trim(mention, "<@!>"))
		if i := slices.IndexFunc(row.Mentions, func(u discordUser) bool { return u.ID == id }); i >= 0 {
			return "@" + row.Mentions[i].name()
		}
		return mention
	})
}

// words leaves out the embeds beside a person's text, which are previews of its links.
func (b discordBody) words(byBot bool) string {
	lines := []string{string(b.Content)}
	if byBot || b.Content == "" {
		for _, embed := range b.Embeds {
			lines = append(lines, embed.Title, embed.Description)
			for _, field := range embed.Fields {
				lines = append(lines, field.Name+": "+field.Value)
			}
		}
	}
	return joinLines(lines...)
}

func (b discordBody) attachments() (all []connectors.Attachment) {
	for _, a := range b.Attachments {
		all = append(all, attachment(a.FileName, "", a.FileSizeBytes))
	}
	for _, sticker := range b.Stickers {
		all = append(all, connectors.Attachment{Name: sticker.Name})
	}
	return all
}

// files returns the paths of the attachments. The exporter puts them in place of the links if it has saved the files.
func (b discordBody) files() []string {
	paths := make([]string, len(b.Attachments)+len(b.Stickers))
	for i, a := range b.Attachments {
		if !strings.Contains(string(a.URL), "://") {
			paths[i] = strings.ReplaceAll(string(a.URL), `\`, "/")
		}
	}
	return paths
}
