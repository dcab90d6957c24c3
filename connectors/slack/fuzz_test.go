package slack

import (
	"encoding/json"
	"testing"

	"github.com/skein/skein/connectors/internal/checkpoint"
	"github.com/skein/skein/connectors/internal/valid"
)

func FuzzReceive(f *testing.F) {
	for _, event := range []string{
		`"channel_type":"channel","ts":"1.5","thread_ts":"1.0","user":"U1","text":"<@U2>","files":[{"name":"a.txt","url_private":"https://files.slack.com/a"}]`,
		`"channel_type":"channel","subtype":"message_changed","message":{"ts":"1.5","edited":{"ts":"2.0"},"text":"b"}`,
		`"channel_type":"im","subtype":"message_deleted","deleted_ts":"1.5"`,
	} {
		f.Add([]byte(`{"type":"event_callback","event":{"type":"message","channel":"C1",` + event + `}}`))
	}
	c, err := New(Options{Token: "xoxb-1", ExcludeChannels: []string{"C2"}})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		e, _ := c.Receive("", body)
		if err := valid.Batch(e.Batch); err != nil {
			t.Error(err)
		}
		// The hint is all that Fetch will have, and it is stored as text.
		for _, item := range e.Fetch {
			hinted, err := parseEvent([]byte(item.Hint))
			if err != nil || hinted.channel.ID != item.Place || hinted.row.TS.String() != item.ProviderID {
				t.Errorf("%+v leads to %+v, %v", item, hinted, err)
			}
			if !hinted.channel.IsPublic() || item.Place == "C2" {
				t.Errorf("%+v is of a channel that was not chosen", item)
			}
		}
	})
}

func FuzzCursor(f *testing.F) {
	f.Add(`{"reader":1,"at":{"newest":"2.5","recent":{"1.5":{"sum":7,"thread":{"n":1,"last":"2.0"}}},"spans":[{"before":"1.5"}],"swept":"2026-01-05T09:00:00Z"}}`)
	f.Fuzz(func(t *testing.T, saved string) {
		// An idle sync compares cursors as text.
		var c, again stored[channelCursor]
		if json.Unmarshal([]byte(saved), &c) != nil {
			return
		}
		once := checkpoint.JSON(c)
		if json.Valid([]byte(once)) && (json.Unmarshal([]byte(once), &again) != nil || checkpoint.JSON(again) != once) {
			t.Errorf("%s changes when it is saved again", once)
		}
	})
}
