package index

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
)

func FuzzProfile(f *testing.F) {
	f.Add("Re: Lease", "The rent stays, and stays. 家賃", "> Does the rent rise?")
	f.Fuzz(func(t *testing.T, subject, own, quote string) {
		m := &model.Message{Kind: model.Email, Subject: subject, Body: model.Body{OwnText: own, Text: own + "\n" + quote}}
		m.Claims.Parents = []string{"a@x"}
		words := Words(m)
		p := Profile(words.Profile)
		for _, term := range words.Terms {
			if p.Use(KeyOf(term)) == 0 && !strings.HasPrefix(term, "0w") && !strings.HasPrefix(term, "0s") {
				t.Errorf("the profile lacks %q", term)
			}
		}
		phraseTerms, bits := OfPhrase(analysis.NewPhrase(m.Text, false))
		for _, set := range phraseTerms {
			if !slices.Contains(words.Terms, set[0]) {
				t.Errorf("the message lacks the term %q of its own text", set[0])
			}
		}
		for _, bit := range bits {
			if words.Pairs[int(bit/8)%len(words.Pairs)]&(1<<(bit%8)) == 0 {
				t.Errorf("the message lacks a bit of its own text")
			}
		}
		length := 0
		for range analysis.Terms(own) {
			length++
		}
		if p.Length() != length {
			t.Errorf("the length is %d, want %d", p.Length(), length)
		}
	})
}

func FuzzChunks(f *testing.F) {
	f.Add("The rent stays.\n\nSee https://example.com ---- ", uint8(60))
	f.Add("家賃", uint8(200))
	f.Fuzz(func(t *testing.T, unit string, repeats uint8) {
		// The sink stores only valid UTF-8.
		text := strings.Repeat(strings.ToValidUTF8(unit, "?"), int(repeats))
		for start := 0; strings.TrimSpace(text[start:]) != ""; {
			span := nextSpan(text, start)
			if span.End <= start || span.End-span.Start > chunkBytes*5/4 || strings.TrimSpace(text[start:span.Start]) != "" || !utf8.ValidString(text[span.Start:span.End]) {
				t.Fatalf("from %d, the span is %v", start, span)
			}
			start = span.End
		}
	})
}
