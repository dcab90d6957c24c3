package chatexport

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
)

const androidExport = `25/03/2024, 09:00 - Messages and calls are end-to-end encrypted.
25/03/2024, 09:00 - Ada created group "Kiln: spring"
25/03/2024, 09:00 - Ada: Plan:

26/03/2024 14:00 dentist
25/03/2024, 09:00 - Ben: ok
25/03/2024, 09:00 - Ada: <Media omitted>
25/03/2024, 09:01 - Ben: recipe.pdf (file attached)
Cone 6 <This message was edited>
25/03/2024, 09:00 - Ben: ok
25/03/2024, 09:02 - Ben left
`

const iosExport = "[25.03.24, 09:00:05] Kiln: \u200eMessages and calls are end-to-end encrypted.\r\n" +
	"[25.03.24, 09:00:05] \u202a+44\u00a07700\u00a0900123\u202c: Hallo\r\n" +
	"\u200e[25.03.24, 09:00:05] Ada: \u200e<Anhang: 00000012-PHOTO.jpg>\r\n" +
	"\u200e[25.03.24, 09:01:00] Ada: \u200eimage omitted\r\n" +
	"[25.03.24, 09:02:00] Ada: \u200eLocation: https://example.com\r\n" +
	"[25.03.24, 09:03:00] Ada: \u200eMissed voice call\r\n"

func summary(m connectors.Message) string {
	line := fmt.Sprintf("%s %s: %q", sent(m)[11:], m.From.Name, m.Text)
	for _, a := range m.Attachments {
		line += " +" + a.Name
	}
	return line
}

func TestWhatsApp(t *testing.T) {
	for text, want := range map[string][]string{
		androidExport: {
			`09:00:00 Ada: "Plan:\n\n26/03/2024 14:00 dentist"`, `09:00:00.000001 Ben: "ok"`, `09:00:00.000002 Ada: ""`,
			`09:01:00 Ben: "Cone 6" +recipe.pdf`, `09:00:00.000003 Ben: "ok"`,
		},
		iosExport: {
			`09:00:05 +44 7700 900123: "Hallo"`, `09:00:05.000001 Ada: "" +00000012-PHOTO.jpg`, `09:01:00 Ada: ""`,
			`09:02:00 Ada: "Location: https://example.com"`,
		},
	} {
		got, errs := read(t, Export{}, text)
		equal(t, "messages", each(got, summary), want)
		equal(t, "errors", errs, nil)
	}
}

func TestWhatsAppLocales(t *testing.T) {
	want, _ := read(t, Export{}, "24/07/2025, 14:05 - Ada: hi")
	equal(t, "date", each(want, sent), []string{"2025-07-24 14:05:00"})
	for _, stamp := range []string{
		"7/24/25, 2:05 PM - ", "7/24/25, 2:05\u202fPM - ", "24-07-2025, 02.05 pm - ", "[7/24/25 2:05:00 p.\u00a0m.] ",
		"[2025/07/24, 14:05:00] ", "[2025-07-24 14:05:00] ", "[07.24.25 14:05:00] ", "24.07.25 14.05.00: ", "24.7.2025 klo 14.05.00 - ",
		"24. 7. 2025. 14:05:00 ", "\u200e[24/07/2025, 14:05:00] ", "24/07/2025 à 14:05 - ", "24.07.25, 2:05 nachm. - ",
		"2025/7/24 下午2:05 - ", "2025. 7. 24. 오후 2:05 - ", "٢٤\u200f/٧\u200f/٢٠٢٥، ٢:٠٥ م - ", "24.07.2025 ÖS 2:05 - ", "\n\n24/07/2025 14:05 - ",
	} {
		got, errs := read(t, Export{}, stamp+"Ada: hi\n")
		equal(t, stamp, got, want)
		equal(t, stamp, errs, nil)
	}
	got, _ := read(t, Export{Zone: time.FixedZone("", -60*60)}, "7/24/25, 12:05 AM - Ada: hi")
	equal(t, "midnight in another zone", each(got, sent), []string{"2025-07-24 01:05:00"})
}

func TestDayAndMonth(t *testing.T) {
	for _, tt := range []struct {
		dates   string
		given   Order
		want    string
		guessed bool
	}{
		{"1/2/24 13/2/24", MonthFirst, "02-01", false},
		{"1/2/24 1/13/24", "", "01-02", false},
		{"2/2/24", "", "02-02", false},
		{"1/2/24", DayFirst, "02-01", false},
		{"1/2/24", "", "01-02", true},
		{"01/02/2024", "", "02-01", true},
		{"01/02/2024 01/03/2024", "", "01-02", true},
		{"1/2/24 2/2/24", "", "02-01", true},
	} {
		text := strings.ReplaceAll(tt.dates+" ", " ", ", 09:00 - Ada: hi\n")
		got, errs := read(t, Export{Order: tt.given}, text)
		equal(t, tt.dates, got[0].Date.Format("01-02"), tt.want)
		equal(t, tt.dates+" is a guess", len(errs) == 1, tt.guessed)
		other, _ := read(t, Export{Order: MonthFirst, Zone: time.FixedZone("", 60)}, text)
		equal(t, "ids under other options", each(other, id), each(got, id))
	}
}

// talk writes lines such as "Ada: hi", all in one minute.
func talk(lines ...string) string {
	return "25/03/2024, 09:00 - " + strings.Join(lines, "\n25/03/2024, 09:00 - ")
}

func TestWhatsAppIDs(t *testing.T) {
	ids := func(text string) []string {
		got, _ := read(t, Export{}, text)
		return each(got, id)
	}
	distinct := func(ids ...[]string) int {
		return len(slices.Compact(slices.Sorted(slices.Values(slices.Concat(ids...)))))
	}

	lines := []string{"Ada: hi", "Ben: ok", "Ada: ok", "Ben: ok", "Ben: ok", "Ada: bye", "Ben: bye"}
	all := ids(talk(lines...))
	equal(t, "repeats are kept", distinct(all), len(lines))
	for n := 1; n < len(lines); n++ {
		equal(t, "a shorter export", ids(talk(lines[:n]...)), all[:n])
	}
	equal(t, "an export that begins later", ids(talk(lines[1:]...))[1:], all[2:])
	equal(t, "the same words to two chats", distinct(ids(talk("Ben: hi", "Ada: a", "Ada: b")), ids(talk("Cleo: hi", "Ada: a", "Ada: b"))), 6)
	equal(t, "two groups", distinct(ids(talk(`Ada created group "A"`, "Ada: hi")), ids(talk(`Ada created group "B"`, "Ada: hi"))), 2)
	equal(t, "1 February and 2 January", distinct(ids("1/2/24, 09:00 - Ada: pills\n2/1/24, 09:00 - Ada: pills")), 2)
	equal(t, "saved by an editor", ids(talk("Zoe\u0308:\u00a0a\u00a0b \nc ")), ids(talk("Zoë: a b\nc")))
	equal(t, "with and without media", ids(talk("Ada: IMG-20240325-WA0001.jpg (Datei angehängt)")), ids(talk("Ada: <Medien ausgeschlossen>")))

	ben, _ := read(t, Export{}, talk("Ada: hi", "Ben: hi"))
	cleo, _ := read(t, Export{}, talk("Ada: hi", "Cleo: hi"))
	equal(t, "chats that open alike are one", ben[1].ConversationID == cleo[1].ConversationID, false)
}

func TestWhatsAppChatName(t *testing.T) {
	for path, want := range map[string]string{
		"/in/WhatsApp Chat with Ben Ito (1).txt": "Ben Ito",
		"/in/WhatsApp Chat - Ben.zip/_chat.txt":  "Ben",
		"/in/Chat de WhatsApp con Ben.txt":       "Ben",
		"/in/WhatsApp-Chat mit Ben/WhatsApp.txt": "Ben",
		"/in/chat (1).txt":                       "Kiln: spring",
	} {
		got, _ := read(t, Export{Path: path}, androidExport)
		equal(t, path, got[0].Conversation, want)
	}
	got, _ := read(t, Export{}, talk("Ada: hi", "Ben: hi"))
	equal(t, "without a name", got[0].Conversation, "Ada, Ben")
}
