package console

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/service"
)

func bracketed(spans []span) (text string) {
	for _, s := range spans {
		if s.Marked {
			s.Text = "[" + s.Text + "]"
		}
		text += s.Text
	}
	return strings.ReplaceAll(text, "][", "")
}

func TestMarkedWordsAreThoseThatTheSearchMatches(t *testing.T) {
	for query, want := range map[string]string{
		"what is the mug's price": "The [Mugs] are [priced], a muggle is not.",
		"cafe":                    "[CAFÉ]-owner",
		`lease from:"Ada Park"`:   "Ada Park sent the [lease] from home",
		"合同":                      "这份[合同]有效",
		"abc":                     "[abc]合同",
		"ありがとう":                   "どうも[ありがとう]ございます",
		"from:ada":                "ada",
		"script":                  "<[script]>",
	} {
		if got := bracketed(highlighterOf(query).Mark(strings.NewReplacer("[", "", "]", "").Replace(want))); got != want {
			t.Errorf("%s: %s, want %s", query, got, want)
		}
	}
}

func TestSpansLoseNoText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.OneOf(rapid.RuneFrom([]rune("ab >\n合同ｶﾞ㍿é\u0301\u00ad")), rapid.Rune())).Draw(t, "text")
		for _, spans := range [][]span{highlighterOf(text).Mark(text), markQuotes(text)} {
			var whole strings.Builder
			for _, s := range spans {
				whole.WriteString(strings.ToValidUTF8(s.Text, "?"))
			}
			if whole.String() != text {
				t.Fatalf("spans = %+v", spans)
			}
		}
	})
}

func TestAnyPassageLeavesTheTextWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("ab >\n合é"))).Draw(t, "text")
		offsets := rapid.IntRange(-2, len(text)+2)
		b := bodyOf(text, highlighterOf("ab"), model.Span{Start: offsets.Draw(t, "start"), End: offsets.Draw(t, "end")}, 0)
		if b == nil {
			b = &body{}
		}
		var whole strings.Builder
		for _, block := range slices.Concat(b.Before, b.Passage, b.After) {
			for _, s := range block.Spans {
				whole.WriteString(strings.ToValidUTF8(s.Text, "?"))
			}
		}
		if whole.String() != strings.TrimSpace(text) {
			t.Fatalf("body = %+v", b)
		}
	})
}

func TestControlsCannotSteerAPage(t *testing.T) {
	if got := strings.Map(visible, "a\u202eb\u2067c\u2069\x1b\U000e0041\r\n\tשלום\u200d"); got != "a\ufffdbc\ufffd\ufffd\n\tשלום\u200d" {
		t.Errorf("got %+q", got)
	}
}

func TestNoEdgeRunsThroughAnotherMessage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		messages := make([]lookup.Reply, rapid.IntRange(1, 40).Draw(t, "messages"))
		for i := range messages {
			messages[i].ID = model.ID{byte(i + 1)}
			if parent := rapid.IntRange(-2, i).Draw(t, "parent"); parent < 0 {
				messages[i].MissingParent = fmt.Sprint(parent)
			} else {
				messages[i].ParentID = model.ID{byte(parent)}
			}
		}
		nodes := draw(&service.Conversation{Thread: lookup.Thread{Messages: messages}, End: len(messages)}, pager{}).Nodes
		for row, n := range nodes {
			if n.X > margin+maxLanesWidth+0.1 || n.parent == nil && !n.Absent && n.ParentID != model.None {
				t.Fatalf("row %d is outside the lanes, or has lost its parent", row)
			}
			if n.parent != nil && slices.ContainsFunc(nodes[slices.Index(nodes, n.parent)+1:row], func(between *node) bool { return between.X == n.parent.X }) {
				t.Fatalf("the edge to row %d is blocked", row)
			}
		}
	})
}

func TestAChainOfAnyLengthKeepsToOneLaneAndOneSize(t *testing.T) {
	messages := make([]lookup.Reply, 5000)
	for i := range messages {
		messages[i].ID, messages[i].ParentID = model.ID{byte((i + 1) >> 8), byte(i + 1)}, model.ID{byte(i >> 8), byte(i)}
	}
	p := draw(&service.Conversation{Thread: lookup.Thread{Messages: messages}, Start: 2000, End: 2050}, pager{})
	if len(p.Nodes) != 50 || p.Nodes[49].X != margin || p.Height > 50*rowHeight+2*maxBandHeight+1 {
		t.Errorf("%d nodes, the last at %v, in a height of %v", len(p.Nodes), p.Nodes[49].X, p.Height)
	}
}

func TestThePlotStacksSourcesInTheirHour(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 30, 0, 0, time.UTC)
	commits := []service.Commit{
		{Time: now.Add(-23 * time.Hour), Source: "work", Messages: 50},
		{Time: now, Source: "chat", Messages: 10},
		{Time: now.Add(time.Hour), Source: "work", Messages: 25},
		{Time: now, Source: "rejects alone"},
	}
	p := plotOf(commits, periodOf("day"), now)
	var got []string
	for _, b := range p.Bars {
		got = append(got, fmt.Sprint(b.Title, " ", b.Y, " ", b.Height))
	}
	want := []string{"13:00: 50 messages from work 0.00% 100.00%", "12:00: 25 messages from work 50.00% 50.00%", "12:00: 10 messages from chat 30.00% 20.00%"}
	if !slices.Equal(got, want) || p.Levels[2].Label != "50" || len(p.Series) != 2 {
		t.Errorf("bars = %q in %+v", got, p)
	}

	for i := range 10 {
		commits = append(commits, service.Commit{Time: now, Source: fmt.Sprint("small", i), Messages: 1})
	}
	if all := plotOf(commits, periodOf("day"), now).Series; len(all) != hues || all[hues-1] != (series{"other sources", 5}) {
		t.Errorf("series = %v", all)
	}
}
