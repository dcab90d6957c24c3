package sentence

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSplit(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"sentences":     {"It came.  Can you sign it? thanks! ok. bye", "It came. | Can you sign it? | thanks! | ok. | bye"},
		"abbreviations": {"Ask Dr. Okri and John F. Smith, e.g. by 5 p.m. Friday. Acme Inc. Is it big?", "Ask Dr. Okri and John F. Smith, e.g. by 5 p.m. Friday. | Acme Inc. | Is it big?"},
		"wrapped lines": {"Could you please send the signed copy of the new contract over to\nMargaret by\nFriday?", "Could you please send the signed copy of the new contract over to Margaret by Friday?"},
		"short lines":   {"Hi Ben,\nplease call me\nThanks\nAda", "Hi Ben, | please call me | Thanks | Ada"},
		"list":          {"To do:\n- Book the room\n2. Send the notes\n   to everyone", "To do: | Book the room | Send the notes to everyone"},
		"quotes":        {"> Can you come?\nYes.", "Yes."},
		"code and logs": {"It fails:\n```\nplease(work)\n```\n$ make test\nError: please retry\nx = a[i] | b[j]\nWhy?", "It fails: | Why?"},
		"a link":        {"See https://example.com/?a=1&b=2&c=[3]", "See https://example.com/?a=1&b=2&c=[3]"},
		"nothing":       {"\n \n", ""},
	} {
		var got []string
		for _, s := range Split(c.text) {
			got = append(got, s.Text)
		}
		if diff := cmp.Diff(c.want, strings.Join(got, " | ")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestBlankLinesPartParagraphs(t *testing.T) {
	s := Split("One. Two.\n\nThree.")
	if s[0].Paragraph != s[1].Paragraph || s[1].Paragraph == s[2].Paragraph {
		t.Errorf("got %+v", s)
	}
}
