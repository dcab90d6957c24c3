package index

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/skein/skein/internal/base/model"
)

func TestProfileSaysWhereATermIs(t *testing.T) {
	m := &model.Message{
		Subject: "Re: Lease", Date: time.Date(2026, 3, 5, 0, 0, 0, 0, time.UTC),
		Details: model.Details{From: model.Address{Name: "Ada"}, Bulk: true},
		Body:    model.Body{OwnText: "Keys, keys! https://t.example/tracker", Text: "Keys, keys! https://t.example/tracker\n> Gate keys?"},
	}
	words := Words(m)
	terms := words.Terms
	profile := Profile(words.Profile)
	for term, want := range map[string]Use{"key": 2 | inText, "gate": inText, "leas": InSubject, "ada": InSender, DateTerm("march"): InDate, "march": 0, "tracker": inText} {
		if got := profile.Use(KeyOf(term)); got != want || slices.Contains(terms, term) != (want != 0) {
			t.Errorf("%s: use %08b, indexed %v; want %08b", term, got, slices.Contains(terms, term), want)
		}
	}
	if profile.Length() != 2 {
		t.Errorf("Length = %d, want 2", profile.Length())
	}
}

func TestChunksCoverTheTextAndCutNoCharacter(t *testing.T) {
	var sentences, han strings.Builder
	for i := range 900 {
		sentences.WriteString(string(rune('a'+i%23)) + string(rune('a'+i%19)) + "x. ")
		han.WriteRune(rune(0x4e00 + i))
	}
	for _, text := range []string{"Short.", sentences.String(), "a" + han.String()} {
		var joined strings.Builder
		for _, c := range Chunks(&model.Message{Kind: "email", Body: model.Body{OwnText: text}}, true, false) {
			part := text[c.Start:c.End]
			joined.WriteString(part)
			if !utf8.ValidString(part) || len(part) > chunkBytes*5/4 {
				t.Errorf("bad chunk %q", part)
			}
		}
		if joined.String() != text {
			t.Errorf("chunks of %.20q… give %d bytes of %d", text, joined.Len(), len(text))
		}
	}
}

func TestAMessageWithoutTextIsEmbeddedByItsSubject(t *testing.T) {
	if chunks := Chunks(&model.Message{}, true, false); len(chunks) != 0 {
		t.Errorf("an empty message has chunks %v", chunks)
	}
	m := &model.Message{Subject: "Re: Lunch?"}
	chunks := Chunks(m, true, false)
	if text, _ := ChunkText(model.Namespace{}, m, "", model.Span{}); len(chunks) != 1 || text != "Lunch?" {
		t.Errorf("chunks = %v with the text %q, want one of the subject", chunks, text)
	}
}

func TestPersonFacets(t *testing.T) {
	facets := Facets(&model.Message{Details: model.Details{From: model.Address{Address: "z.varga@mail.example.com", Name: "Zoë Varga (boss@other.org)"}}})
	for person, want := range map[string]bool{
		"Z.Varga@mail.example.com": true, "Anyone <z.varga@mail.example.com>": true, "z.varga": true, "example.com": true,
		"@mail.example.com": true, "zoe": true, "Varga, Zoë": true,
		"@example.com": false, "varga@mail.example.com": false, "boss@other.org": false, "other.org": false, "Zoe Park": false, "*": false,
	} {
		got := !slices.ContainsFunc(PersonFacets("from", person), func(f string) bool { return !slices.Contains(facets, f) })
		if got != want {
			t.Errorf("from:%q matches = %v, want %v", person, got, want)
		}
	}
}
