package slackjson

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/skein/skein/connectors"
)

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func convert(t *testing.T, fields string) connectors.Message {
	t.Helper()
	var r Row
	if err := json.Unmarshal([]byte("{"+fields+"}"), &r); err != nil {
		t.Fatal(err)
	}
	ada := User{Profile: profile{RealName: "Ada Park", Email: "ada@example.com"}}
	return Channel{ID: "C1", Name: "general"}.Message(&r, exportNames{map[string]User{"U1": ada}, map[string]string{"C1": "general"}})
}

func TestMapping(t *testing.T) {
	equal(t, convert(t, `"ts":"1767603660.000200","thread_ts":1767603600.1,"user":"U1","text":"Yes","edited":{"ts":"1767603700.000000"},
		"reply_count":"odd","files":[{"name":null,"title":"Plan","mimetype":"text/plain; charset=utf-8","size":3},{"mode":"tombstone"}]`),
		connectors.Message{
			Kind: connectors.Chat, ID: "slack:C1:1767603660.000200", Editable: true, Edited: time.Unix(1767603700, 0), Date: time.Unix(1767603660, 200e3),
			From: connectors.Address{Address: "slack:U1", Name: "Ada Park", Email: "ada@example.com"}, Text: "Yes",
			Attachments: []connectors.Attachment{{Name: "Plan", Type: "text/plain", Size: 3}},
			InReplyTo:   "slack:C1:1767603600.100000", ProviderThread: "slack:C1:1767603600.100000", Conversation: "#general", ConversationID: "slack:C1",
			Reader: Version, Sighting: connectors.Sighting{Place: "C1", ProviderID: "1767603660.000200"},
		})
	equal(t, convert(t, `"bot_id":"B1","username":"Builds"`).From, connectors.Address{Address: "slack:B1", Name: "Builds"})
	equal(t, convert(t, `"user":"U2","user_profile":{"real_name":"Guest","email":"ada@example.com"}`).From, connectors.Address{Address: "slack:U2", Name: "Guest"})
	equal(t, []bool{convert(t, `"user":"U2"`).Partial, convert(t, `"user":"U1","text":"<@U2>"`).Partial}, []bool{true, true})
}

func TestAProfileWithoutAMailAddressLinksNobody(t *testing.T) {
	names := exportNames{map[string]User{"U1": {Profile: profile{RealName: "Ada", Email: "redacted"}}}, nil}
	equal(t, Channel{ID: "C1"}.Message(&Row{User: "U1"}, names).From, connectors.Address{Address: "slack:U1", Name: "Ada"})
}

func TestText(t *testing.T) {
	for fields, want := range map[string]string{
		`"text":"<@U1> <@U1|old> <@U2|ben> <@U3> <#C1|> <#C2|eng> <#C3>"`:                                                               "@Ada Park @Ada Park @ben @U3 #general #eng #C3",
		`"text":"<!here> <!subteam^S1|@ops> <!date^1^{date}|1 January>"`:                                                                "@here @ops 1 January",
		`"text":"<https://a.example?x&amp;y> <http://a.example|a.example> <https://a.example|docs>"`:                                    "https://a.example?x&y a.example docs (https://a.example)",
		`"text":"<mailto:a@example.com|a@example.com> &lt;@U1&gt; &amp;lt; a <b> <>\r\r\nc"`:                                            "a@example.com <@U1> &lt; a <b> <>\n\nc",
		`"text":"See","attachments":[{"from_url":"u","title":"Preview"},{"is_share":true,"text":"F"}]`:                                  "See\nF",
		`"bot_id":"B1","attachments":[{"fallback":"x","title":"Build","fields":[{"title":"State","value":"red"}]},{"fallback":"Only"}]`: "Build\nState: red\nOnly",
		`"text":"Alert","blocks":[{"type":"header","text":{"text":"Alert"}},{"type":"section","text":"Disk","fields":[{"text":"91%"}]},
			{"type":"actions","elements":[{"text":{"text":"Mute"}}]},{"type":"rich_text","elements":[{"type":"text","text":"again"}]}]`: "Alert\nDisk\n91%",
		`"blocks":[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"<@U1> is "},{"type":"user","user_id":"U1"}]}]}]`: "<@U1> is @Ada Park",
	} {
		equal(t, convert(t, fields).Text, want)
	}
}

const day = `[
{"ts":"1767603660.000000","user":"U1","text":"second"},
{"ts":"1767603600.000000","user":"U1","text":"first"},
{"ts":"1767603601.000000","subtype":"channel_join"},
{"ts":"1767603602.000000","subtype":"message_changed","text":"no message"},
{"ts":"1767603603.000000","subtype":"message_deleted","original_ts":"1767603500.000000"},
{"ts":"1767603604.000000","subtype":"tombstone"}
]`

// read returns what an export holds, one line an item.
func read(t *testing.T, chosen Channels, files map[string]string) (lines []string, leftOut map[Reason][]string) {
	t.Helper()
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	e, err := OpenExport(fsys, chosen)
	if err != nil || !IsExport(fsys) {
		t.Fatalf("no export: %v", err)
	}
	rejects := e.Rejects
	for _, name := range e.Days() {
		b, err := e.ReadDay(name)
		equal(t, err, nil)
		for _, m := range b.Messages {
			lines = append(lines, fmt.Sprintf("%s %s: %s", m.Conversation, m.From.Name, m.Text))
		}
		for _, d := range b.Deleted {
			lines = append(lines, "deleted "+d.ID)
		}
		rejects = append(rejects, b.Rejects...)
	}
	for _, r := range rejects {
		lines = append(lines, "reject "+r.Place)
	}
	return lines, e.LeftOut
}

func TestAnExportAsPeopleSaveIt(t *testing.T) {
	want := []string{"#café Ada: first", "#café Ada: second", "deleted slack:C1:1767603500.000000", "deleted slack:C1:1767603604.000000"}
	for _, folder := range []string{"café", "cafe\u0301", "caf├⌐", "cafÃ©", "C1"} {
		for _, save := range []func(string) string{
			func(s string) string { return s },
			func(s string) string { return "\ufeff\r\n" + strings.ReplaceAll(s, "\n", "\r\n\r\n") },
			func(s string) string {
				wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
				return wide
			},
		} {
			got, _ := read(t, Channels{}, map[string]string{
				"channels.json": save(`[{"id":"C1","name":"café"}]`), "org_users.json": save(`[{"id":"U1","real_name":"Ada"}]`),
				folder + "/2026-01-05.json": save(day), folder + "/._2026-01-05.json": "junk",
			})
			equal(t, got, want)
		}
	}
}

func TestDamageKeepsWhatPrecedesIt(t *testing.T) {
	got, _ := read(t, Channels{}, map[string]string{
		"channels.json": "[{\"id\":\"C1\",\"name\":\"a\"},\n{\"id\":", "a/2026-01-05.json": day[:80],
		"a/2026-01-06.json": "[\n{\"text\":\"no ts\"},\n7,\n{\"ts\":\"1.0\",\"text\":\"third\"}]", "a/2026-01-07.json": "",
	})
	equal(t, got, []string{
		"#a : second", "#a : third", "reject channels.json:2", "reject a/2026-01-05.json:3",
		"reject a/2026-01-06.json:2", "reject a/2026-01-06.json:3", "reject a/2026-01-07.json:1",
	})
}

func TestARowOfAnotherTypeIsAReject(t *testing.T) {
	got, _ := read(t, Channels{}, map[string]string{
		"channels.json":     `[{"id":"C1","name":"a"}]`,
		"a/2026-01-05.json": "[\n" + `{"type":"canvas","ts":"1.0","text":"x"},{"type":"Message","ts":"2.0","text":"y"}]`,
	})
	equal(t, got, []string{"#a : y", "reject a/2026-01-05.json:2"})
}

func TestWhatIsLeftOutIsNamed(t *testing.T) {
	files := map[string]string{
		"channels.json": `[{"id":"C1","name":"a"},{"id":"C2","name":"b"}]`, "groups.json": `[{"id":"G1","name":"c"}]`,
		"dms.json": `[{"id":"D1"}]`, "mpims.json": `null`,
	}
	for _, folder := range []string{"a", "b", "c", "D1", "stray"} {
		files[folder+"/2026-01-05.json"] = `[{"ts":"1.0","text":"x"}]`
	}
	got, leftOut := read(t, Channels{Exclude: []string{"b"}}, files)
	equal(t, got, []string{"#a : x"})
	equal(t, leftOut, map[Reason][]string{NotChosen: {"#b"}, Private: {"#c"}, Direct: {"DM D1"}, Unlisted: {"stray"}})

	got, _ = read(t, Channels{Private: true, Direct: true}, files)
	equal(t, got, []string{"DM D1 : x", "#a : x", "#b : x", "#c : x"})
	equal(t, IsExport(fstest.MapFS{"channels.json": {}, "a/notes.json": {}}), false)
}
