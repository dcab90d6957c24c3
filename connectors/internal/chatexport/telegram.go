package chatexport

import (
	"cmp"
	"encoding/json"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/date"
)

func isTelegram(keys map[string]bool) bool {
	account := keys["chats.list"] || keys["left_chats.list"] || keys["personal_information.user_id"] ||
		keys["about"] && (keys["contacts.list"] || keys["profile_pictures"] || keys["frequent_contacts.list"])
	rows := keys["messages.date_unixtime"] || keys["messages.from_id"] || keys["messages.actor_id"]
	return account || rows || keys["messages"] && keys["name"] && keys["type"] && keys["id"]
}

type telegramHeader struct{ id, name, kind scalar }

type telegramRow struct {
	ID, Type, From, Photo, File scalar

	Date       scalar
	Unix       scalar       `json:"date_unixtime"`
	Edited     scalar       `json:"edited"`
	EditedUnix scalar       `json:"edited_unixtime"`
	FromID     scalar       `json:"from_id"`
	ReplyTo    scalar       `json:"reply_to_message_id"`
	ReplyPeer  scalar       `json:"reply_to_peer_id"`
	Text       telegramText `json:"text"`
	Entities   telegramText `json:"text_entities"`
	Rich       any          `json:"rich_message"`
	FileName   string       `json:"file_name"`
	FileSize   int64        `json:"file_size"`
	MediaType  string       `json:"mime_type"`
	Place      string       `json:"place_name"`
	Address    string       `json:"address"`
	Poll       struct {
		Question telegramText
		Answers  []struct{ Text telegramText }
	}
	Contact struct {
		First string `json:"first_name"`
		Last  string `json:"last_name"`
		Phone string `json:"phone_number"`
	} `json:"contact_information"`
}

// walkTelegram reads a chat, or an account with its lists of chats.
func walkTelegram(w *walker, messages func(*telegramHeader) error) error {
	return walkTelegramChat(w, messages, func(key string) error {
		if key != "chats" && key != "left_chats" {
			return w.skip()
		}
		skip := func(string) error { return w.skip() }
		return w.object(func(key string) error {
			if key != "list" {
				return w.skip()
			}
			return w.within('[', func() error { return walkTelegramChat(w, messages, skip) })
		})
	})
}

func walkTelegramChat(w *walker, messages func(*telegramHeader) error, other func(key string) error) error {
	var h telegramHeader
	return w.object(func(key string) error {
		switch key {
		case "id":
			return w.decode(&h.id)
		case "name":
			return w.decode(&h.name)
		case "type":
			return w.decode(&h.kind)
		case "messages":
			return messages(&h)
		}
		return other(key)
	})
}

func readTelegram(e Export) iter.Seq[Entry] {
	return layout[telegramHeader](walkTelegram).read(e, func(w *walker, h *telegramHeader, yield func(Entry) bool) error {
		c := telegramChat{chat: h.chat(), zone: e.zone(), times: sequence{}, sent: map[string]int64{}}
		return eachRow(w, yield, func(row *telegramRow) (Entry, bool) {
			if row.Type == "service" || row.Type == "unsupported" {
				return Entry{}, true
			}
			m, err := c.message(row)
			return Entry{Message: m, Files: row.files(), Err: err}, false
		})
	})
}

// chat puts the kind of peer in the id, as Telegram does, since a user, a group and a
// channel may have the same number.
func (h *telegramHeader) chat() chat {
	c := chat{name: string(cmp.Or(h.name, scalar(strings.ReplaceAll(string(h.kind), "_", " ")), "Telegram chat"))}
	switch kind := string(h.kind); {
	case h.id == "":
	case strings.HasSuffix(kind, "_supergroup") || strings.HasSuffix(kind, "_channel"):
		c.id = "telegram:channel" + string(h.id)
	case kind == "private_group":
		c.id = "telegram:chat" + string(h.id)
	default:
		c.id = "telegram:user" + string(h.id)
	}
	return c
}

type telegramChat struct {
	chat
	zone  *time.Location
	times sequence
	// sent holds the Unix time of the latest messages that are numbered by account, by id.
	sent map[string]int64
}

// markAccountNumbered marks a message of a private chat or small group. Each account numbers those
// messages for itself, so the id alone does not identify one across exports.
func (c *telegramChat) markAccountNumbered(m *connectors.Message) {
	const remembered = 1 << 19
	if len(c.sent) == remembered {
		clear(c.sent)
	}
	c.sent[m.ID] = m.Date.Unix()
	m.NumberedByAccount = true
	if seconds, found := c.sent[m.InReplyTo]; found {
		m.InReplyToDate = time.Unix(seconds, 0).UTC()
	}
}

func (c *telegramChat) message(row *telegramRow) (connectors.Message, error) {
	sent, err := c.time(row.Unix, row.Date)
	if err != nil {
		return connectors.Message{}, badDate("date", cmp.Or(row.Date, row.Unix), err)
	}
	text := row.text()
	id := string(row.ID)
	sent = c.times.next(sent)
	if id == "" || c.id == "" { // Other tools write the format without ids.
		content := digest(string(cmp.Or(row.Unix, row.Date)), sent.Format(".000000"), string(row.From), text)
		c.id = cmp.Or(c.id, "telegram:"+digest(c.name, content))
		id = cmp.Or(id, content)
	}
	m := c.chat.message(c.id+":"+id, sent, row.sender(), text)
	if edited, err := c.time(row.EditedUnix, row.Edited); err == nil && edited.Year() > 1970 { // Old exports write 1970 for never.
		m.Edited = edited
	}
	if row.ReplyTo != "" && (row.ReplyPeer == "" || "telegram:"+string(row.ReplyPeer) == c.id) {
		m.InReplyTo = c.id + ":" + string(row.ReplyTo)
	}
	m.Attachments = row.attachments()
	if row.ID != "" && !strings.HasPrefix(c.id, "telegram:channel") {
		c.markAccountNumbered(&m)
	}
	return m, nil
}

// time prefers Unix time to the clock of the machine that made the export.
func (c *telegramChat) time(unix, local scalar) (time.Time, error) {
	if t, err := date.Parse(string(unix)); err == nil {
		return t, nil
	}
	return date.ParseIn(string(local), c.zone)
}

func (row *telegramRow) sender() connectors.Address {
	from := connectors.Address{Name: string(row.From)}
	switch id := string(row.FromID); {
	case id == "":
	case id[0] <= '9': // as old exports write it
		from.Address = "telegram:user" + id
	default:
		from.Address = "telegram:" + id
	}
	return from
}

func (row *telegramRow) text() string {
	contact := strings.Join(strings.Fields(row.Contact.First+" "+row.Contact.Last+" "+row.Contact.Phone), " ")
	lines := []string{
		string(cmp.Or(row.Text, row.Entities)), richText(row.Rich), row.Place, row.Address, contact, string(row.Poll.Question),
	}
	for _, answer := range row.Poll.Answers {
		lines = append(lines, string(answer.Text))
	}
	return joinLines(lines...)
}

func (row *telegramRow) attachments() []connectors.Attachment {
	file := string(cmp.Or(row.File, row.Photo))
	switch {
	case file == "":
		return nil
	case !strings.HasPrefix(file, "("): // else a notice that the file was not downloaded
		file = path.Base(file)
	case row.Photo != "":
		file = "photo"
	default:
		file = "file"
	}
	return []connectors.Attachment{attachment(cmp.Or(row.FileName, file), row.MediaType, row.FileSize)}
}

// files returns the paths of the row's attachments.
func (row *telegramRow) files() []string {
	file := string(cmp.Or(row.File, row.Photo))
	if file == "" || strings.HasPrefix(file, "(") {
		return nil
	}
	return []string{file}
}

// A telegramText is a string, or a list of strings and styled pieces.
type telegramText string

func (t *telegramText) UnmarshalJSON(raw []byte) error {
	if raw[0] != '[' {
		return (*scalar)(t).UnmarshalJSON(raw)
	}
	var pieces []any
	err := lenient(json.Unmarshal(raw, &pieces))
	var text strings.Builder
	for _, piece := range pieces {
		styled, _ := piece.(map[string]any)
		plain, _ := piece.(string)
		words, _ := styled["text"].(string)
		text.WriteString(plain + words)
		if target, _ := styled["href"].(string); target != "" && target != words {
			text.WriteString(" (" + target + ")")
		}
	}
	*t = telegramText(text.String())
	return err
}

// richText gathers each "text" in a tree of blocks, whose kinds are an open list.
func richText(value any) string {
	var lines []string
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			plain, _ := element.(string)
			lines = append(lines, plain, richText(element))
		}
	case map[string]any:
		text, _ := value["text"].(string)
		lines = append(lines, text)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			lines = append(lines, richText(value[key]))
		}
	}
	return joinLines(lines...)
}
