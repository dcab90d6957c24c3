package sink_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/domain/messagejson"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/internal/text/filetext/filetexttest"
)

func withFiles(m connectors.Message, extension string, files ...[]byte) connectors.Message {
	for i, content := range files {
		m.Attachments = append(m.Attachments, connectors.Attachment{Name: fmt.Sprint(i, extension), Size: int64(len(content)), Content: content})
	}
	return m
}

// costly returns a mail with more text than ordinary mail has, and less than any limit.
func costly(id string) connectors.Message {
	return withFiles(graphtest.Mail(id, "See the file."), ".docx", filetexttest.DOCX(strings.Repeat(id+" lease ", 100), 2000))
}

func shown(t *testing.T, c graphtest.Collection, id string) messagejson.Message {
	t.Helper()
	m, err := lookup.Message(t.Context(), c, id)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestAttachmentsShareOneBudgetOfText(t *testing.T) {
	var files [][]byte
	for i := range 6 {
		files = append(files, filetexttest.LongDOCX(fmt.Sprint("house", i)))
	}
	m := withFiles(graphtest.Mail("a", "See the files."), ".docx", files...)
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		c.Add(m)
		got := shown(t, c, "a")
		equal(t, "notes", strings.Join(got.Notes, "|"), "text is missing from 3 of the attachments: the message is over the limit of 16 MiB of text")
		text := len(got.Text)
		for _, a := range got.Attachments {
			text += len(a.Text)
		}
		if text > 16<<20 || text < 16<<20-100 {
			t.Errorf("%d bytes of text", text)
		}
		equal(t, "first file", got.Attachments[0].Note, "cut at 4 MiB of text")
		equal(t, "last file", got.Attachments[5].Note, "over the limit of 16 MiB of text for one message")
		equal(t, "second reading", c.Add(m).Unchanged, 1)
	})
}

func TestManyOrdinaryAttachmentsAreReadWhole(t *testing.T) {
	var files [][]byte
	for i := range 200 {
		files = append(files, filetexttest.DOCX(fmt.Sprintf("Invoice %d is due at the end of the month.", i), 500))
	}
	for i := range 20 {
		files = append(files, filetexttest.PDF(fmt.Sprint("Receipt ", i), 0))
	}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		c.Add(withFiles(graphtest.Mail("a", "See the files."), ".docx", files...))
		got := shown(t, c, "a")
		equal(t, "notes", len(got.Notes), 0)
		equal(t, "attachments", len(got.Attachments), len(files))
		for i, a := range got.Attachments {
			whole := strings.Count(a.Text, fmt.Sprintf("Invoice %d is", i)) == 500 || a.Text == fmt.Sprint("Receipt ", i-200)
			if !whole || a.Note != "" {
				t.Errorf("file %d has the text %.30q and the note %q", i, a.Text, a.Note)
			}
		}
	})
}

func TestDifferentWordsAreLimited(t *testing.T) {
	var table []byte
	for i := range 400_010 {
		table = fmt.Appendf(table, "%d\n", i)
	}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		c.Add(withFiles(graphtest.Mail("a", "1"), ".csv", table))
		got := shown(t, c, "a")
		equal(t, "notes", strings.Join(got.Notes, "|"), "text is missing from 1 of the attachments: the message is over the limit of 400000 different words")
		equal(t, "lines", strings.Count(got.Attachments[0].Text, "\n"), 400_000)
	})
}

func TestLimitsHoldForAnyConnectorAndAreNoted(t *testing.T) {
	line := graphtest.Line("a", 0, "a"+strings.Repeat("é ", connectors.MaxText/2))
	line.Subject = strings.Repeat("s ", 1<<20)
	for i := range connectors.MaxRecipients + 1 {
		line.Cc = append(line.Cc, connectors.Address{Address: fmt.Sprintf("m%d@example.org", i)})
	}
	line.To = line.Cc[:2]
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		c.Add(line)
		got := shown(t, c, "a")
		equal(t, "notes", strings.Join(got.Notes, "|"),
			"a subject, name or address is cut at 64 KiB|only the first 5000 recipients in Cc are kept|the text is cut at 8 MiB")
		equal(t, "sizes", [4]int{len(got.Text), len(got.Subject), len(got.To), len(got.Cc)}, [4]int{connectors.MaxText - 1, 64 << 10, 2, 5000})
	})
}

func TestCostlyMailIsCommittedAloneAndInOrder(t *testing.T) {
	stream := connectors.Stream{Name: "inbox"}
	batch := connectors.Batch{
		Stream: stream, Cursor: "end", Restart: true, Rejects: []connectors.Reject{{Place: "inbox:9", Cause: "no mail"}},
		Messages: []connectors.Message{costly("one"), graphtest.Mail("plain", "Hello."), {Kind: connectors.Email}, costly("two")},
	}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		summary := c.Commit(batch)
		equal(t, "new and rejected", [2]int{summary.New, summary.Rejected}, [2]int{3, 2})
		equal(t, "transactions", c.Now().Revision, 3)
		seen := func(id string) int64 { return shown(t, c, id).Sightings[0].Time.UnixMicro() }
		if seen("one") > seen("plain") || seen("plain") > seen("two") {
			t.Error("the mail was committed out of order")
		}
		rejects, err := lookup.Rejects(t.Context(), c)
		if err != nil || len(rejects) != 2 {
			t.Errorf("rejects = %v, %v", rejects, err)
		}
		_, err = c.Sync(connectors.Func(func(ctx context.Context, cursor connectors.CursorFunc, _ connectors.EmitFunc) error {
			at, err := cursor(ctx, stream)
			equal(t, "cursor", at, "end")
			return err
		}))
		if err != nil {
			t.Error(err)
		}
	})
}

func TestABatchThatFailsHalfwayLeavesItsCursor(t *testing.T) {
	stream := connectors.Stream{Name: "inbox"}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		c.Commit(connectors.Batch{Stream: stream, Cursor: "start"})
		_, err := c.Sync(connectors.Func(func(ctx context.Context, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
			if _, err := cursor(ctx, stream); err != nil {
				return err
			}
			// A cursor that is not UTF-8 fails the last transaction alone.
			batch := connectors.Batch{Stream: stream, Cursor: "\xff", Messages: []connectors.Message{costly("one"), graphtest.Mail("plain", "Hello.")}}
			equal(t, "failed", emit(ctx, batch) != nil, true)
			equal(t, "messages after the failure", c.Now().Messages, 1)
			at, err := cursor(ctx, stream)
			if err != nil {
				return err
			}
			equal(t, "cursor", at, "start")
			batch.Cursor = "end"
			return emit(ctx, batch)
		}))
		equal(t, "error", err, nil)
		equal(t, "messages", c.Now().Messages, 2)
	})
}

// An mbox may hold a mail twice, once deleted and once not.
func TestCostlyMailDoesNotPartACopyFromItsExclusion(t *testing.T) {
	deleted := graphtest.Mail("twice", "Hello.")
	deleted.Reader = 1
	deleted.Digest = "deleted"
	kept := deleted
	kept.Reader = 2
	kept.Digest = "kept"
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		c.Add(deleted)
		c.Commit(connectors.Batch{
			Messages: []connectors.Message{kept, costly("one")},
			Excluded: []connectors.Exclusion{{ID: deleted.ID, Digest: deleted.Digest, Sighting: deleted.Sighting, Trash: true}},
		})
		equal(t, "messages", c.Now().Messages, 2)
	})
}

func TestALaterEditWinsOverACostlyOne(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		c.Add(graphtest.Line("a", 0, strings.Repeat("draft ", 200_000)), graphtest.Line("a", 0, "final"))
		equal(t, "text", fmt.Sprintf("%.20s", shown(t, c, "a").Text), "final")
	})
}

func TestABatchOfSmallFilesWithMuchTextIsSplit(t *testing.T) {
	const mails = 80
	var batch []connectors.Message
	for i := range mails {
		batch = append(batch, withFiles(graphtest.Mail(fmt.Sprint(i), "See the file."), ".docx", filetexttest.DOCX(strings.Repeat("lease ", 100), 800)))
	}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		equal(t, "new", c.Add(batch...).New, mails)
		if n := c.Now().Revision; n < 2 {
			t.Errorf("%d transaction for 38 MB of text", n)
		}
	})
}
