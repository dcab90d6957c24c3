package chatexport

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
)

const discordExport = `{
 "guild": {"id": "1", "name": "Kiln"},
 "channel": {"id": "20", "type": "GuildTextChat", "category": "Text", "name": "glazes"},
 "messages": [
  {"id": "300", "type": "GuildMemberJoin", "timestamp": "2024-03-25T08:00:00+00:00", "content": "Joined the server."},
  {"id": "301", "type": "Default", "timestamp": "2024-03-25T10:00:00.5+01:00", "timestampEdited": "2024-03-25T09:05:00Z",
   "content": "<@8>, see this", "author": {"id": "7", "name": "ada", "nickname": "Ada"}, "mentions": [{"id": "8", "name": "ben"}],
   "embeds": [{"title": "A preview"}], "attachments": [{"fileName": "recipe.pdf", "fileSizeBytes": 812}]},
  {"id": "302", "type": "Reply", "timestamp": "2024-03-25T09:10:00Z", "timestampEdited": null, "content": "Fired:",
   "author": {"id": "9", "name": "oven", "isBot": true}, "reference": {"messageId": "301", "channelId": "20"},
   "embeds": [{"title": "Cone 6", "fields": [{"name": "Peak", "value": "1222"}]}]},
  {"id": "303", "type": "8", "timestamp": "2024-03-25T09:11:00Z", "content": ""},
  {"id": "304", "type": "Default", "timestamp": "2024-03-25T09:12:00Z", "content": "", "author": {"id": "8", "name": "ben"},
   "reference": {"type": "Forward", "messageId": "301", "channelId": "20"}, "forwardedMessage": {"content": "Passed on"}}
 ],
 "messageCount": 5
}`

const telegramAccount = `{
 "about": "Here is the data you requested.",
 "contacts": {"list": [{"first_name": "Ben"}]},
 "chats": {"about": "", "list": [
  {"name": "Ben", "type": "personal_chat", "id": 8, "messages": [
   {"id": 1, "type": "service", "date": "2024-03-25T09:00:00", "actor_id": "user8", "action": "phone_call"},
   {"id": 2, "type": "message", "date": "2024-03-25T14:00:00", "date_unixtime": "1711357200", "edited_unixtime": "1711357500",
    "from": "Ada", "from_id": "user7", "text": ["See ", {"type": "text_link", "text": "this", "href": "https://example.com"}]},
   {"id": 3, "type": "message", "date": "2024-03-25T11:00:00", "edited": "1970-01-01T02:00:00", "from": null, "from_id": 8,
    "reply_to_message_id": 2, "file": "files/recipe.pdf", "mime_type": "application/pdf", "file_size": 812, "text": ""},
   {"id": 4, "type": "unsupported"}]}]},
 "left_chats": {"list": [
  {"name": "Kiln", "type": "private_supergroup", "id": 8, "messages": [
   {"id": 2, "type": "message", "date_unixtime": "1711357200", "from": "Ada", "from_id": "user7",
    "reply_to_message_id": 1, "reply_to_peer_id": "channel5", "photo": "(File not included.)",
    "rich_message": {"blocks": [{"type": "paragraph", "text": "Which day?"}]}, "poll": {"question": "Fire", "answers": [{"text": "Friday"}]}}]}]}
}`

func at(minute int, extra time.Duration) time.Time {
	return time.Date(2024, 3, 25, 9, minute, 0, 0, time.UTC).Add(extra)
}

var recipe = []connectors.Attachment{{Name: "recipe.pdf", Type: "application/pdf", Size: 812}}

func inChat(id, name string, messages ...connectors.Message) []connectors.Message {
	for i := range messages {
		m := &messages[i]
		m.Kind = connectors.Chat
		m.Editable = true
		m.Reader = Version
		m.ConversationID = id
		m.Conversation = name
	}
	return messages
}

func TestDiscord(t *testing.T) {
	got, errs := read(t, Export{}, discordExport)
	equal(t, "errors", errs, nil)
	equal(t, "messages", got, inChat("discord:20", "Kiln #glazes",
		connectors.Message{
			ID: "discord:20:301", Date: at(0, time.Second/2), Edited: at(5, 0), Text: "@ben, see this", Attachments: recipe,
			From: connectors.Address{Address: "discord:7", Name: "Ada"},
		},
		connectors.Message{
			ID: "discord:20:302", Date: at(10, 0), Text: "Fired:\nCone 6\nPeak: 1222", InReplyTo: "discord:20:301",
			From: connectors.Address{Address: "discord:9", Name: "oven"},
		},
		connectors.Message{ID: "discord:20:304", Date: at(12, 0), Text: "Passed on", From: connectors.Address{Address: "discord:8", Name: "ben"}},
	))

	got, _ = read(t, Export{}, strings.Replace(discordExport, "GuildTextChat", "GuildPublicThread", 1))
	equal(t, "a thread", []string{got[0].ProviderThread, got[0].Conversation}, []string{"discord:20", "Kiln #Text / glazes"})
}

func TestTelegram(t *testing.T) {
	got, errs := read(t, Export{Zone: time.FixedZone("", 2*60*60)}, telegramAccount)
	ada := connectors.Address{Address: "telegram:user7", Name: "Ada"}
	equal(t, "errors", errs, nil)
	equal(t, "messages", got, append(inChat("telegram:user8", "Ben",
		connectors.Message{ID: "telegram:user8:2", Date: at(0, 0), Edited: at(5, 0), From: ada, Text: "See this (https://example.com)", NumberedByAccount: true},
		connectors.Message{
			ID: "telegram:user8:3", Date: at(0, time.Microsecond), InReplyTo: "telegram:user8:2", Attachments: recipe,
			From: connectors.Address{Address: "telegram:user8"}, NumberedByAccount: true, InReplyToDate: at(0, 0),
		}),
		inChat("telegram:channel8", "Kiln", connectors.Message{
			ID: "telegram:channel8:2", Date: at(0, 0), From: ada, Text: "Which day?\nFire\nFriday",
			Attachments: []connectors.Attachment{{Name: "photo"}},
		})...,
	))
}

func TestTelegramWithoutIDs(t *testing.T) {
	const row = `{"type":"message","date_unixtime":"1711357200","from":"Ada","text":"ok"}`
	short, _ := read(t, Export{}, `{"name":"Kiln","messages":[`+row+`]}`)
	long, _ := read(t, Export{}, `{"name":"Kiln","messages":[`+row+`,`+row+`]}`)
	other, _ := read(t, Export{}, `{"name":"Fair","messages":[`+row+`]}`)
	equal(t, "the start of a longer export", long[:1], short)
	equal(t, "a repeat and another chat differ", long[1].ID != short[0].ID && other[0].ID != short[0].ID, true)
}

func TestKeyOrderAndJoinedFiles(t *testing.T) {
	for _, text := range []string{discordExport, telegramAccount} {
		var value any
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		sorted, _ := json.Marshal(value) // which puts "messages" before "name"
		want, _ := read(t, Export{}, text)
		got, errs := read(t, Export{}, string(sorted)+"\n"+text)
		equal(t, "messages", got, append(want, want...))
		equal(t, "errors", errs, nil)
	}
}

func TestBadRowCostsThatRow(t *testing.T) {
	for old, want := range map[[2]string]string{
		{`"2024-03-25T09:10:00Z"`, `"01/02/2024"`}: `9: "timestamp" "01/02/2024" is ambiguous; write it as 2024-03-25T09:00:00Z`,
		{`"id": "302", `, ``}:                      `9: the message has no "id"; export the channel again`,
		{`Fired`, "Fir\xe9d"}:                      "9: " + errNotUTF8.Error(),
	} {
		got, errs := read(t, Export{}, strings.Replace(discordExport, old[0], old[1], 1))
		equal(t, "ids", each(got, id), []string{"discord:20:301", "discord:20:304"})
		equal(t, "errors", errs, []string{want})
	}
}
