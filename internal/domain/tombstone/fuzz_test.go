package tombstone

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/quote"
)

// Redaction cuts a text at its words, so they must lie in order and between characters.
func FuzzWords(f *testing.F) {
	f.Add("AP> Ask ben at example.com, [forgotten] café\n\n> 家賃はabc同じ e\u0301")
	f.Fuzz(func(t *testing.T, source string) {
		source = strings.ToValidUTF8(source, "?")
		parsed := parse(source)
		done := 0
		for _, w := range parsed.words {
			if w.at < done || w.end <= w.at || w.end > len(source) || !utf8.ValidString(source[w.at:w.end]) {
				t.Fatalf("after %d comes %+v", done, w)
			}
			done = w.end
		}
	})
}

// Whatever a reply looks like, redaction leaves it valid, and leaves the words above any earlier mail.
func FuzzRedact(f *testing.F) {
	const secret = "My diagnosis is quokkapox, and I am to stay at home.\nAda"
	f.Add(secret, "On 5 Jan 2026, Ada <ada@example.com> wrote:\n> "+secret)
	f.Add(secret, "-----Original Message-----\nFrom: ada at example.com\nSent: Monday\nSubject: Re: Ill\n\n"+secret)
	f.Fuzz(func(t *testing.T, theirs, history string) {
		const written = "Get well soon, and do take all the time that you need.\n\n"
		gone := &model.Message{Kind: model.Email, MessageID: "gone", Subject: "Ill"}
		gone.From = model.Address{Address: "ada@example.com", Name: "Ada"}
		gone.Text = strings.ToValidUTF8(theirs, "?")
		gone.OwnText = gone.Text
		reply := &model.Message{Kind: model.Email, MessageID: "reply"}
		reply.Claims.Parents = []string{gone.MessageID}
		reply.Text = written + strings.ToValidUTF8(history, "?")
		reply.OwnText = quote.Strip(reply.Text, quote.Mail{Role: quote.Reply})

		set := New()
		search := NewSearch()
		set.Forget(gone)
		search.AddMessage(gone)
		search.AddHandle(gone.From.Address)
		stored := *reply
		if _, err := set.Redact(t.Context(), []*model.Message{reply}, nil); err != nil {
			t.Fatal(err)
		}
		search.InMessage(reply, &stored)
		if !strings.HasPrefix(reply.Text, written) || !utf8.ValidString(reply.Text+reply.OwnText) {
			t.Errorf("the reply reads %q", reply.Text)
		}
	})
}
