package sink_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/sink"
)

// importText imports an export from a file of its own.
func importText(t *testing.T, c graphtest.Collection, name, text string, options files.Options) sink.Summary {
	t.Helper()
	f := newFolder(t)
	f.write(name, text)
	return f.syncTo(c, &files.Connector{Paths: []string{f.path}, Options: options})
}

// telegramExport returns an account's chat with Ben: a question, and Ben's reply.
func telegramExport(account, day string) string {
	return fmt.Sprintf(`{"name":"Ben","type":"personal_chat","id":8,"messages":[
		{"id":1,"type":"message","date":"%[2]sT09:00:00","from":"%[1]s","text":"%[1]s asks"},
		{"id":2,"type":"message","date":"%[2]sT09:01:00","from":"Ben","reply_to_message_id":1,"text":"Ben answers %[1]s"}]}`, account, day)
}

func TestTelegramAccountsNumberTheirOwnMessages(t *testing.T) {
	ada := telegramExport("Ada", "2024-03-25")
	cleo := telegramExport("Cleo", "2024-06-01")
	want := []string{"Ada asks (2)", "Ben answers Ada -> Ada asks (2)", "Ben answers Cleo -> Cleo asks (2)", "Cleo asks (2)"}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		together := s.NewCollection(t)
		importText(t, together, "result.json", ada+cleo, files.Options{})
		equal(t, "in one batch", replies(together), want)

		for _, hasRecords := range []bool{true, false} {
			c := s.NewCollection(t)
			for _, export := range []string{ada, cleo, cleo, ada} {
				importText(t, c, "result.json", export, files.Options{})
				if !hasRecords {
					dropChatRecords(t, c)
				}
			}
			equal(t, "lines", replies(c), want)
			equal(t, "the first id", storedIDs(c)[0], "telegram:user8:1")

			edited := strings.Replace(cleo, "Cleo asks", "Cleo asks again", 1)
			importText(t, c, "result.json", edited, files.Options{})
			equal(t, "after an edit", replies(c)[3:], []string{"Cleo asks again (2)"})

			summary := importText(t, c, "result.json", ada, files.Options{Zone: time.FixedZone("", 345*60)})
			equal(t, "summary in another zone", summary, sink.Summary{Updated: 2})
		}
	})
}

// whatsAppLines returns a chat of 50 lines, in which Ada and a friend each write two lines by turns.
func whatsAppLines(friend string) []string {
	var lines []string
	for i := range 50 {
		author := []string{"Ada", friend}[i/2%2]
		lines = append(lines, fmt.Sprintf("25/03/2024, 09:%02d - %s: line %d\n", i, author, i))
	}
	return lines
}

func importWhatsApp(t *testing.T, c graphtest.Collection, lines []string) sink.Summary {
	t.Helper()
	return importText(t, c, "chat.txt", strings.Join(lines, ""), files.Options{})
}

func TestWhatsAppExportsThatOverlapAreOneChat(t *testing.T) {
	all := whatsAppLines("Ben")
	for name, exports := range map[string][2][]string{
		"begins later":         {all[:40], all[11:]},
		"begins earlier":       {all[11:], all},
		"renamed":              {all[:40], whatsAppLines("Ben Okoro")},
		"renamed and later":    {all[:40], whatsAppLines("Ben Okoro")[11:]},
		"has a line no longer": {all[:40], slices.Concat(all[:21], all[22:])},
	} {
		t.Run(name, func(t *testing.T) {
			graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
				c := s.NewCollection(t)
				for _, lines := range [][]string{exports[0], exports[1], exports[0], exports[1]} {
					importWhatsApp(t, c, lines)
				}
				equal(t, "messages", len(c.All()), len(all))
				equal(t, "the first line and its thread", replies(c)[0], "line 0 (50)")
			})
		})
	}
}

func TestWhatsAppLinesWithoutRecordsAreNotDoubled(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		all := whatsAppLines("Ben")
		importWhatsApp(t, c, all[:40])
		dropChatRecords(t, c)
		equal(t, "new in a longer export", importWhatsApp(t, c, all).New, 10)
		equal(t, "new after a renaming", importWhatsApp(t, c, whatsAppLines("Ben Okoro")).New, 0)
	})
}

func TestWhatsAppChatsThatArePartlyAlikeStayApart(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		for _, friend := range []string{"Ben", "Cleo"} {
			lines := []string{"25/03/2024, 09:00 - " + friend + ": hi, this is " + friend + "\n"}
			lines = append(lines, slices.Repeat([]string{"25/03/2024, 09:01 - Ada: <Media omitted>\n"}, 12)...)
			lines = append(lines, "25/03/2024, 09:02 - "+friend+": thanks\n", "25/03/2024, 09:02 - Ada: ok\n")
			for range 8 { // These repeat within one chat.
				lines = append(lines, "25/03/2024, 09:03 - "+friend+": "+friend+"\n", "25/03/2024, 09:03 - Ada: "+friend+"\n")
			}
			equal(t, "summary for "+friend, importWhatsApp(t, c, lines), sink.Summary{New: len(lines)})
		}
	})
}
