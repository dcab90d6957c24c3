package slackjson

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/skein/skein/connectors/internal/valid"
)

func FuzzExport(f *testing.F) {
	f.Add(day, `[{"id":"U1","profile":{"real_name":"Ada","email":"ada@example.com"}}]`)
	f.Add(`[{"ts":1.5,"thread_ts":"1","bot_id":"B1","files":[{"title":"a","size":"1"}],"attachments":[{"fields":[{"value":"<!here>"}]}],
		"blocks":[{"type":"rich_text_quote","elements":[{"type":"link","url":"a:b"},{"type":"user","user_id":"U1"}]}]},7]`, "null")
	f.Fuzz(func(t *testing.T, day, users string) {
		const name = "a/2026-01-05.json"
		e, err := OpenExport(fstest.MapFS{
			"channels.json": {Data: []byte(`[{"id":"C1","name":"a"}]`)}, "users.json": {Data: []byte(users)}, name: {Data: []byte(day)},
		}, Channels{})
		if err != nil {
			t.Fatal(err)
		}
		b, err := e.ReadDay(name)
		equal(t, err, nil)
		equal(t, valid.Batch(b), nil)
		if !strings.Contains(day, "]") && !strings.Contains(strings.ReplaceAll(day, "\x00", ""), "null") && len(b.Rejects) == 0 {
			t.Error("a list without an end is no reject")
		}
	})
}

func FuzzMarkup(f *testing.F) {
	f.Add("<@U1|ada> <#C1> <!subteam^S1> <https://a.example|a.example> &amp;lt; <b>")
	f.Fuzz(func(t *testing.T, text string) {
		w := textWriter{names: exportNames{}}
		if got := w.plain(text); strings.Contains(got, "\r") {
			t.Errorf("got %q", got)
		}
		// Whatever somebody types comes out as they typed it.
		if !strings.Contains(text, "\r") {
			equal(t, w.plain(escaper.Replace(text)), text)
		}
	})
}

func FuzzTS(f *testing.F) {
	f.Add(`"1767603660.000200"`)
	f.Add(`1767603600.1`)
	f.Fuzz(func(t *testing.T, text string) {
		var ts, again TS
		equal(t, ts.UnmarshalJSON([]byte(text)), nil)
		written, _ := json.Marshal(ts)
		equal(t, json.Unmarshal(written, &again), nil)
		equal(t, []TS{again, At(ts.Time())}, []TS{ts, ts})
	})
}
