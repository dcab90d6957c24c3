package fingerprint

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/internal/base/model"
)

// prose returns n distinct words without digits.
func prose(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "w%c%c%c ", 'a'+i%26, 'a'+i/26%26, 'a'+i/676)
	}
	return b.String()
}

func TestSame(t *testing.T) {
	type mail struct {
		from, subject, text, quote, list, file string
		minute                                 int
		partial                                bool
	}
	const banner, footer = "Caution: external mail.\n\n", "\n\nSent by the hall's list."
	long := prose(3000)
	cases := map[string]struct {
		a, b mail
		same bool
	}{
		"other line breaks":       {mail{text: "Bring the keys.\n\nThanks"}, mail{text: "Bring the\nkeys. Thanks"}, true},
		"a list's tag and sender": {mail{from: "ada", subject: "Keys"}, mail{from: "hall", subject: "[hall 17] Re: Keys", list: "hall"}, true},
		"an archive's addresses":  {mail{text: "Ask ben@example.com"}, mail{text: "Ask ben at example.com"}, true},
		"a footer":                {mail{text: "Yes."}, mail{text: "Yes." + footer}, true},
		"a banner and a footer":   {mail{text: long}, mail{text: banner + long + footer}, true},
		"two lists' footers":      {mail{text: long + footer, list: "hall"}, mail{text: long + "\n\nChoir news.", list: "choir"}, true},
		"a stripped attachment":   {mail{text: "Plan.", file: "a.pdf"}, mail{text: "Plan."}, true},
		"a provider's own clock":  {mail{text: "Plan."}, mail{text: "Plan.", minute: 90}, true},
		"cut short":               {mail{text: prose(100) + "wx", partial: true}, mail{text: long}, true},
		"without its body":        {mail{subject: "Keys", partial: true}, mail{subject: "Keys", text: long}, true},

		"a longer sentence":      {mail{text: "Yes."}, mail{text: "Yes, but not before Friday."}, false},
		"a later postscript":     {mail{text: "Yes."}, mail{text: "Yes." + footer, minute: 90}, false},
		"far more than a footer": {mail{text: "Yes."}, mail{text: "Yes.\n\n" + prose(300)}, false},
		"nothing and something":  {mail{}, mail{text: "Yes.", list: "hall"}, false},
		"one more word":          {mail{text: long + "will sign " + long}, mail{text: long + "will not sign " + long}, false},
		"another last paragraph": {mail{text: long + "\n\nPay 1234."}, mail{text: long + "\n\nPay 9999."}, false},
		"swapped words":          {mail{text: "Ada pays Ben"}, mail{text: "Ben pays Ada"}, false},
		"another link":           {mail{text: "Pay https://bank.example"}, mail{text: "Pay https://evil.example"}, false},
		"another sender":         {mail{from: "ada", text: "Yes."}, mail{from: "ben", text: "Yes."}, false},
		"another day":            {mail{text: "Backup done."}, mail{text: "Backup done.", minute: 24 * 60}, false},
		"another subject":        {mail{subject: "Lunch?"}, mail{subject: "Dinner?"}, false},
		"another ticket":         {mail{subject: "[T-101] Closed"}, mail{subject: "[T-202] Closed"}, false},
		"another attachment":     {mail{text: "Scan.", file: "a.pdf"}, mail{text: "Scan.", file: "b.pdf"}, false},
		"another quote":          {mail{text: "FYI", quote: "The roof leaks"}, mail{text: "FYI", quote: "The choir meets"}, false},
		"partial, and different": {mail{text: "The roof leaks badly", partial: true}, mail{text: "The choir meets on Monday"}, false},
		"partial, another's":     {mail{from: "ada", text: "Hello", partial: true}, mail{from: "eve", text: "Hello, pay me", list: "x"}, false},
	}
	parse := func(m mail) *Print {
		message := &model.Message{Subject: m.subject, Date: time.Date(2026, 1, 5, 9, m.minute, 0, 0, time.UTC)}
		message.From.Address, message.OwnText, message.Text = m.from, m.text, m.text+"\n> "+m.quote
		if m.file != "" {
			message.Attachments = []model.Attachment{{Name: m.file}}
		}
		return Parse(&model.Provenance{Fingerprint: Of(message), List: m.list, Partial: m.partial})
	}
	for name, tc := range cases {
		a := parse(tc.a)
		b := parse(tc.b)
		if Same(a, b) != tc.same || Same(b, a) != tc.same || !Same(a, a) || !Same(b, b) {
			t.Errorf("%s: Same = %v and, reversed, %v; want %v", name, Same(a, b), Same(b, a), tc.same)
		}
	}
}

// An export may bring any bytes as a fingerprint.
func FuzzSame(f *testing.F) {
	f.Add(Of(&model.Message{Body: model.Body{OwnText: "a\n\nb"}}), Of(&model.Message{Body: model.Body{OwnText: prose(200)}}), false)
	f.Fuzz(func(t *testing.T, x, y []byte, partial bool) {
		a := Parse(&model.Provenance{Fingerprint: x, List: "x", Partial: partial})
		b := Parse(&model.Provenance{Fingerprint: y, List: "y"})
		if Same(a, b) != Same(b, a) {
			t.Error("Same is not symmetric")
		}
	})
}
