package chatexport

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skein/skein/connectors"
)

func opener(text string) func() io.Reader {
	return func() io.Reader { return strings.NewReader(text) }
}

// read returns the messages of text, and its errors as "line: error".
func read(t *testing.T, e Export, text string) (messages []connectors.Message, errs []string) {
	t.Helper()
	reader, err := Detect([]byte(text))
	if reader == nil {
		t.Fatalf("Detect(%q) = nil, %v", text, err)
	}
	e.Open = opener(text)
	for entry := range reader(e) {
		if entry.Err != nil {
			errs = append(errs, fmt.Sprintf("%d: %v", entry.Line, entry.Err))
		} else {
			messages = append(messages, entry.Message)
		}
	}
	return messages, errs
}

func each(messages []connectors.Message, field func(connectors.Message) string) (values []string) {
	for _, m := range messages {
		values = append(values, field(m))
	}
	return values
}

func id(m connectors.Message) string   { return m.ID }
func sent(m connectors.Message) string { return m.Date.Format("2006-01-02 15:04:05.999999") }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestUnsupportedExportsAreNamed(t *testing.T) {
	for head, want := range map[string]string{
		`{"participants":[{"name":"Ada"}],"messages":[{"sender_name":"Ada","timestamp_ms":1}]}`: "Messenger or Instagram",
		"[2024-03-25, 09:00] Ada Park: Hello\n":                                                 "Signal",
		"<!DOCTYPE html>\n<html><head><title>Exported Data</title>":                             "Telegram export saved as HTML",
		"<!DOCTYPE html><style>.preamble__guild-icon{}":                                         "Discord export saved as HTML",
		strings.Repeat("=", 62) + "\r\nGuild: Kiln\r\nChannel: Text / general\r\n":              "Discord export saved as text",
		"AuthorID,Author,Date,Content,Attachments,Reactions\n":                                  "Discord export saved as CSV",
	} {
		if reader, err := Detect([]byte(head)); reader != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Detect(%q) gives %v, want %q", head, err, want)
		}
	}
}

func TestOtherTextIsNoChat(t *testing.T) {
	for _, head := range []string{
		"", "Buy clay.", "2024-03-25 09:00:00 kiln: lit", "[2024-03-25 09:00:00] production.ERROR: no clay",
		"25/03/2024 09:00 dentist", `{"message_id":"a","text":"b","guild":{"id":1},"channel":{"id":2}}`,
		`{"messages":[{"role":"user","content":"Hello"}]}`,
	} {
		if reader, err := Detect([]byte(head)); reader != nil || err != nil {
			t.Errorf("Detect(%q) takes it for a chat (%v)", head, err)
		}
	}
}

func TestJSONCutAnywhereKeepsWhatWasRead(t *testing.T) {
	for text, reader := range map[string]Reader{discordExport: readDiscord, telegramAccount: readTelegram} {
		whole, _ := read(t, Export{}, text)
		kept := 0
		for cut := range len(text) {
			entries := slices.Collect(reader(Export{Open: opener(text[:cut])}))
			last := entries[len(entries)-1]
			messages := entries[:len(entries)-1]
			if !errors.Is(last.Err, errCutShort) || last.Line != strings.Count(text[:cut], "\n")+1 || len(messages) < kept {
				t.Fatalf("cut at %d: %d messages, then line %d: %v", cut, len(messages), last.Line, last.Err)
			}
			for i, e := range messages {
				equal(t, "message", e.Message, whole[i])
			}
			kept = len(messages)
		}
		equal(t, "messages before the last byte", kept, len(whole))
	}
}

func TestOversizedMessageIsRefused(t *testing.T) {
	large := strings.Repeat("x", maxMessage+1<<16)
	for text, reader := range map[string]Reader{`{"messages":[{"text":"` + large + `"}]}`: readTelegram, "25/03/2024, 09:00 - Ada: " + large: readWhatsApp} {
		entries := slices.Collect(reader(Export{Open: opener(text)}))
		equal(t, "error", fmt.Sprint(entries[0].Err), errTooLarge.Error())
	}
}
