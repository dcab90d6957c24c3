package fingerprint

import (
	"strings"
	"testing"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
)

func FuzzCopies(f *testing.F) {
	f.Add("Re: Keys", "Bring the keys.\n\nAda at home", "> Shall I bring anything along on Friday?")
	f.Add("", prose(200), "")
	f.Fuzz(func(t *testing.T, subject, own, quote string) {
		copyWith := func(own string) *model.Message {
			return &model.Message{Subject: subject, Body: model.Body{OwnText: own, Text: "> a\n" + own + "\n" + quote}}
		}
		same := func(other string) bool {
			return Same(Parse(&model.Provenance{Fingerprint: Of(copyWith(own))}), Parse(&model.Provenance{Fingerprint: Of(copyWith(other))}))
		}
		hasWords := strings.ContainsFunc(strings.Join(analysis.WordsOf(own), ""), func(r rune) bool { return r != 'a' && r != 't' })
		if !same(own) || hasWords && !same("Caution: external mail.\n\n"+own+"\n\nSent by the hall's list.") {
			t.Error("a copy is taken for another mail")
		}
		if same(own + "\n\n" + prose(2*edgeWords)) {
			t.Error("a much longer mail is taken for a copy")
		}
	})
}
