package fingerprint

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skein/skein/internal/model"
)

// prose returns n distinct words without digits.
func prose(from, n int) string {
	var b strings.Builder
	for i := from; i < from+n; i++ {
		fmt.Fprintf(&b, "w%c%c%c ", 'a'+i%26, 'a'+i/26%26, 'a'+i/676)
	}
	return b.String()
}

func TestSame(t *testing.T) {
	type mail struct {
		subject, text, list, file string
		partial                   bool
	}
	cases := map[string]struct {
		a, b mail
		same bool
	}{
		"other line breaks":        {mail{text: "Bring the keys.\nThanks"}, mail{text: "Bring the\r\nkeys. Thanks"}, true},
		"a list's tag":             {mail{subject: "Keys", text: "Here."}, mail{subject: "[hall] Re: Keys", text: "Here."}, true},
		"a rewritten link":         {mail{text: "See http://example.com/a"}, mail{text: "See https://scan.example.net/?u=7"}, true},
		"a list's footer":          {mail{text: "Yes."}, mail{text: "Yes. " + prose(0, 30), list: "hall"}, true},
		"a stripped attachment":    {mail{text: "Plan.", file: "a.pdf"}, mail{text: "Plan."}, true},
		"long, with a footer":      {mail{text: prose(0, 3000)}, mail{text: prose(0, 3040), list: "hall"}, true},
		"long, cut short":          {mail{text: prose(0, 100) + "wx", partial: true}, mail{text: prose(0, 3000)}, true},
		"more words, and no list":  {mail{text: "Yes."}, mail{text: "Yes, but not before Friday."}, false},
		"far more than a footer":   {mail{text: "Yes."}, mail{text: "Yes. " + prose(0, 300), list: "hall"}, false},
		"another word":             {mail{text: "We accept the offer."}, mail{text: "We refuse the offer."}, false},
		"another number":           {mail{text: prose(0, 300) + "1234"}, mail{text: prose(0, 300) + "9999"}, false},
		"another subject":          {mail{subject: "Lunch?"}, mail{subject: "Dinner?"}, false},
		"another attachment":       {mail{text: "Scan.", file: "a.pdf"}, mail{text: "Scan.", file: "b.pdf"}, false},
		"long, and half different": {mail{text: prose(0, 3000)}, mail{text: prose(1500, 3000)}, false},
		"partial, and different":   {mail{text: "The roof leaks badly", partial: true}, mail{text: "The choir meets on Monday"}, false},
	}
	provenance := func(m mail) *model.Provenance {
		message := &model.Message{Subject: m.subject, Body: model.Body{OwnText: m.text}}
		if m.file != "" {
			message.Attachments = []model.Attachment{{Name: m.file}}
		}
		return &model.Provenance{Fingerprint: Of(message), List: m.list, Partial: m.partial}
	}
	for name, tc := range cases {
		a, b := provenance(tc.a), provenance(tc.b)
		if Same(a, b) != tc.same || Same(b, a) != tc.same {
			t.Errorf("%s: Same = %v and, reversed, %v; want %v", name, Same(a, b), Same(b, a), tc.same)
		}
	}
}
