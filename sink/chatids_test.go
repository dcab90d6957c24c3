package sink_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/push"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/sink"
)

// posted returns the message that a webhook makes of a line of chat with more fields.
func posted(t *testing.T, chat, id, fields string) connectors.Message {
	t.Helper()
	event, err := push.Receiver{}.Receive("", fmt.Appendf(nil, `{"kind":"chat","conversation":%q,"message_id":%q,"text":"%[1]s %[2]s"%s}`, chat, id, fields))
	if err != nil {
		t.Fatal(err)
	}
	return event.Batch.Messages[0]
}

// replies describes each message by its text, its parent's text and the size of its thread.
func replies(c graphtest.Collection) (lines []string) {
	c.Shape()
	all := c.All()
	byID := model.ByID(all)
	sizes := map[model.ID]int{}
	for _, m := range all {
		sizes[m.Thread]++
	}
	for _, m := range all {
		line := m.Text
		if m.ParentStored {
			line += " -> " + byID[m.Parent].Text
		}
		lines = append(lines, fmt.Sprintf("%s (%d)", line, sizes[m.Thread]))
	}
	slices.Sort(lines)
	return lines
}

func TestChatsNumberTheirOwnLines(t *testing.T) {
	const date = `,"date":"2026-01-05T09:00:00Z"`
	lines := []connectors.Message{
		posted(t, "ada", "1", date), posted(t, "ada", "2", date+`,"in_reply_to":"1"`),
		posted(t, "ben", "1", date), posted(t, "ben", "3", date+`,"in_reply_to":"1"`),
		posted(t, "cleo", "2", date+`,"in_reply_to":"1"`),
	}
	want := []string{"ada 1 (2)", "ada 2 -> ada 1 (2)", "ben 1 (2)", "ben 3 -> ben 1 (2)", "cleo 2 (1)"}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		together := s.NewCollection(t)
		together.Add(lines...)
		equal(t, "in one batch", replies(together), want)

		for _, order := range [][]int{{0, 1, 2, 3, 4}, {4, 3, 2, 1, 0}, {3, 0, 4, 2, 1}} {
			c := s.NewCollection(t)
			for _, i := range order {
				c.Add(lines[i])
			}
			equal(t, fmt.Sprint("in the order ", order), replies(c), want)
			equal(t, "summary of a repeat", c.Add(lines...), sink.Summary{Unchanged: len(lines)})

			edit := lines[2]
			edit.Text = "ben 1, edited"
			equal(t, "summary of an edit", c.Add(edit), sink.Summary{Updated: 1})
			equal(t, "the other chat after the edit", replies(c)[:2], want[:2])
		}
	})
}

// dropChatRecords leaves a collection as format 1 or an export would have filled it.
func dropChatRecords(t *testing.T, c graphtest.Collection) {
	t.Helper()
	err := c.Update(t.Context(), func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		records, err := r.Records(ctx, store.RecordQuery{Kind: model.ChatRecord, Scan: true})
		for i := range records {
			records[i].Value = nil
		}
		return &model.Changeset{Records: records}, err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestStoredLinesKeepTheirIDs(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		ada := posted(t, "ada", "1", "")
		ben := posted(t, "ben", "1", "")
		cleo := posted(t, "cleo", "1", "")
		c.Add(ben, cleo)
		dropChatRecords(t, c)
		equal(t, "summary", c.Add(ada, cleo, ben), sink.Summary{New: 1, Unchanged: 2})
		equal(t, "the first id", storedIDs(c)[0], "1")
	})
}

func TestLinesWithoutADateShareAThread(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		c.Add(posted(t, "ada", "1", ""), posted(t, "ben", "1", ""))
		c.Add(posted(t, "ada", "2", ""), posted(t, "ada", "3", `,"in_reply_to":"2"`))
		equal(t, "lines", replies(c), []string{"ada 1 (3)", "ada 2 (3)", "ada 3 -> ada 2 (3)", "ben 1 (1)"})
	})
}

func TestLinesWithoutAChatHaveIDsOfTheirOwn(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		for _, kind := range []string{`,"kind":"chat"`, `,"kind":"email"`} {
			lines := []connectors.Message{posted(t, "ada", "1", kind), posted(t, "", "1", kind), posted(t, "", "2", kind+`,"in_reply_to":"1"`)}
			want := []string{" 1 (2)", " 2 ->  1 (2)", "ada 1 (1)"}
			together := s.NewCollection(t)
			together.Add(lines...)
			equal(t, kind+" in one batch", replies(together), want)

			for _, order := range [][]int{{0, 1, 2}, {1, 0, 2}, {2, 1, 0}} {
				c := s.NewCollection(t)
				for _, i := range order {
					c.Add(lines[i])
				}
				equal(t, fmt.Sprint(kind, " in the order ", order), replies(c), want)
				equal(t, "summary of a repeat", c.Add(lines...), sink.Summary{Unchanged: len(lines)})
				dropChatRecords(t, c)
				equal(t, "summary of a repeat without records", c.Add(lines...), sink.Summary{Unchanged: len(lines)})
			}
		}
	})
}

func TestAReplyNeedNotNameItsChat(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		c.Add(posted(t, "ada", "1", ""), posted(t, "", "2", `,"in_reply_to":"1"`))
		equal(t, "lines", replies(c), []string{" 2 -> ada 1 (2)", "ada 1 (2)"})
	})
}

func TestLinesOfOneDateAreOrderedByNumber(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		c.Add(posted(t, "ben", "m-2", ""))
		c.Add(posted(t, "ada", "m-10", ""), posted(t, "ada", "m-2", ""), posted(t, "ada", "m-009", ""), posted(t, "ada", "m-1", ""))
		var texts []string
		for _, m := range c.All() {
			if m.Conversation == "ada" {
				texts = append(texts, m.Text)
			}
		}
		equal(t, "order", texts, []string{"ada m-1", "ada m-2", "ada m-009", "ada m-10"})
	})
}

func TestAChatMayAnswerAMailThatComesLater(t *testing.T) {
	const mail = `,"kind":"email"`
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		c.Add(posted(t, "ada", "2", mail+`,"in_reply_to":"1"`))
		c.Add(posted(t, "", "1", mail))
		equal(t, "lines", replies(c), []string{" 1 (2)", "ada 2 ->  1 (2)"})
		equal(t, "the chat's own line under that id", c.Add(posted(t, "ada", "1", mail)), sink.Summary{New: 1})
	})
}
