package search

import (
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/query/syntax"
)

func FuzzQuery(f *testing.F) {
	f.Add(`the lease from:"Ada Park" -label:work with:ben? after:2026-03 has:attachment kind:chat in:#general`)
	f.Add("std::map at https://example.com after:lunch -before:1/2/3 is:bulk to:<>")
	f.Add(`-(a OR "b c"* AND NOT subject:(d e)) INV-2026-0418 1,250.00 DE00 1234 5678 9012 “x” newer_than:7d`)
	f.Fuzz(func(t *testing.T, text string) {
		q := Query{Text: text}
		if err := q.Check(); err != nil && !usererr.Is(err, usererr.Invalid) {
			t.Errorf("got the error %q", err)
		}
		if question := q.Question(); !utf8.ValidString(question) {
			t.Errorf("the question is %q", question)
		}
		q.Literal = true
		if len(text) <= syntax.MaxBytes && q.Question() != strings.TrimSpace(strings.ToValidUTF8(text, " ")) {
			t.Errorf("taken literally: %q", q.Question())
		}
	})
}

func FuzzCursor(f *testing.F) {
	f.Add(position{shown: []mark{{1}, {2}}, after: &model.Message{}, relaxed: true}.cursor())
	f.Fuzz(func(t *testing.T, cursor string) {
		p, isValid := readCursor(cursor)
		if again, _ := readCursor(p.cursor()); isValid && !reflect.DeepEqual(again, p) {
			t.Errorf("%+v came back as %+v", p, again)
		}
	})
}

func FuzzWhen(f *testing.F) {
	for _, question := range []string{"the lease of May 5th, 2019", "rent last March", "in 2024", "the lease this week", "Yesterday"} {
		f.Add(question, uint32(1773327600))
	}
	f.Fuzz(func(t *testing.T, question string, seconds uint32) {
		now := time.Unix(int64(seconds), 0).In(time.FixedZone("", 13*60*60))
		p, rest := cutPeriod(question, now)
		if p == (period{}) {
			if rest != question {
				t.Errorf("no period, but the question became %q", rest)
			}
			return
		}
		if hour, minute, _ := p.from.In(now.Location()).Clock(); hour+minute != 0 && p.from.Unix() != 0 {
			t.Errorf("it begins at %v, not at the user's midnight", p.from)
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
