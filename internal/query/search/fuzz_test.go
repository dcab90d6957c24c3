package search

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/people"
)

func FuzzQuery(f *testing.F) {
	f.Add(`the lease from:"Ada Park" -label:work with:ben? after:2026-03 has:attachment kind:chat in:#general`)
	f.Add("std::map at https://example.com after:lunch -before:1/2/3 is:bulk to:<>")
	f.Fuzz(func(t *testing.T, text string) {
		q := Query{Text: text, Mode: Hybrid, By: ByThread, Limit: 10}
		question, filter, err := q.parse(&people.Directory{})
		if err != nil && (!usererr.Is(err, usererr.Invalid) || strings.Contains(err.Error(), "\n")) {
			t.Errorf("got the error %q", err)
		}
		if !utf8.ValidString(question) || len(question) > len(text) || len(filter.With)+len(filter.Without)+len(filter.Any) > maxFacets {
			t.Errorf("got %q and %+v", question, filter)
		}
		// Without an operator, every word is part of the question.
		q.Literal = strings.Contains(text, ":")
		if question, _, err = q.parse(&people.Directory{}); len(text) <= maxQueryBytes && (err != nil || question != strings.TrimSpace(strings.ToValidUTF8(text, " "))) {
			t.Errorf("taken literally: %q, %v", question, err)
		}
	})
}

func FuzzWhen(f *testing.F) {
	for _, question := range []string{"the lease of May 5th, 2019", "rent last March", "in 2024", "the lease this week", "Yesterday"} {
		f.Add(question, uint32(1773327600))
	}
	f.Fuzz(func(t *testing.T, question string, seconds uint32) {
		now := time.Unix(int64(seconds), 0)
		p, rest := cutPeriod(question, now)
		if p == (period{}) {
			if rest != question {
				t.Errorf("no period, but the question became %q", rest)
			}
			return
		}
		if elsewhere, _ := cutPeriod(question, now.In(time.FixedZone("", 13*60*60))); !elsewhere.from.Equal(p.from) || p.from.Unix()%(24*60*60) != 0 {
			t.Errorf("it begins at %v, and in another zone at %v", p.from, elsewhere.from)
		}
		if _, longer := cutPeriod("rent; "+question, now); !strings.HasPrefix(longer, "rent; ") || utf8.ValidString(question) && !utf8.ValidString(rest) {
			t.Errorf("the question became %q", rest)
		}
	})
}

func FuzzExcerpt(f *testing.F) {
	f.Add(strings.Repeat("The rent stays. > 家賃は同じ。\n", 30), uint16(400))
	f.Fuzz(func(t *testing.T, text string, at uint16) {
		got := excerpt(text, int(at)%(len(text)+1), passageBytes)
		if !utf8.ValidString(got) || strings.Contains(got, "\n") || len(got) > passageBytes+len("…  …") {
			t.Errorf("got %q", got)
		}
	})
}
