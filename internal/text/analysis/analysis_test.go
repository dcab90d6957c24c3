package analysis

import (
	"hash/crc32"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestTerms(t *testing.T) {
	for text, want := range map[string]string{
		"What did the Builders charge?":      "builder charg",
		"Ada's café, CAFE\u0301 and Straße":  "ada cafe cafe strass",
		"Færge in Łódź; ＡＢＣ ﬁne":             "faerg lodz abc fine",
		"foo_bar ada@example.com x310 4.10":  "foo bar ada exampl com x310 4 10",
		`"NEAR(a*" OR -b:{c} \ AND`:          "near b c",
		"thermo\u00adstat":                   "thermostat",
		"合同寄给":                               "合 合同 同 同寄 寄 寄给 给",
		"Go言語のﾃﾞｰﾀ":                          "go 言 言語 語 語の のデ デー ータ",
		"서울에서":                               "서울 울에 에서",
		"Who told WHO about IT?":             "told who it",
		"Привет हिन्दी":                      "привет हिन्दी",
		"?! … 🙂":                             "",
		strings.Repeat("é", 60) + " will be": strings.Repeat("e", 40) + " will",
	} {
		var got []string
		for _, term := range Terms(text) {
			got = append(got, term)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("Terms(%q) = %q, want %q", text, got, want)
		}
	}
}

// Both stores rely on terms being short, and free of anything that is syntax.
func FuzzTerms(f *testing.F) {
	for _, seed := range []string{"Ada's café", "ﷺ ŀ ͺ ℀", "ﾞ々ㄱㅏ ำ กำ", "a\xff\u0301b", "各\u0301\u00ad種", "ᾈ İ ǅ Ꭰꭰ"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for at, term := range Terms(text) {
			odd := strings.ContainsFunc(term, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
			if odd || len(term) > maxWordBytes || !utf8.ValidString(term) || at > len(text) {
				t.Errorf("Terms(%q) yields %q at %d", text, term, at)
			}
		}
	})
}

func TestTopic(t *testing.T) {
	for subject, want := range map[string]string{
		"Re: [hall] AW[2]: Fwd: Keys": "Keys",
		"回复：合同":                       "合同",
		"Research: keys [draft]":      "Research: keys [draft]",
	} {
		if got := Topic(subject); got != want {
			t.Errorf("Topic(%q) = %q, want %q", subject, got, want)
		}
	}
}

func TestWithoutURLsKeepsOffsets(t *testing.T) {
	const (
		text = "Shop <https://t.example/a?b=c> or http://x.example，好"
		want = "Shop <                       > or                 ，好"
	)
	if got := WithoutURLs(text); got != want {
		t.Errorf("WithoutURLs = %q, want %q", got, want)
	}
}

// Stored profiles and fingerprints hold these sums.
func TestChecksumIsCRC32(t *testing.T) {
	for _, word := range []string{"", "a", "straße", strings.Repeat("合同", 9)} {
		if got, want := Checksum(word), crc32.ChecksumIEEE([]byte(word)); got != want {
			t.Errorf("Checksum(%q) = %x, want %x", word, got, want)
		}
	}
}
