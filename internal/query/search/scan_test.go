package search_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/export"
	"github.com/skein/skein/internal/domain/messagejson"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// No two of these words share a stem, so a scan needs no stemmer. The first are the commonest.
var (
	topicWords = strings.Fields("kiln glaze clay kilogram roof rent march 17 3")
	textWords  = slices.Concat([]string{"the", "kiln", "of", "the"}, topicWords)
	persons    = strings.Fields("ada ben cleo")
	firstDay   = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
)

// randomMail returns a mail that may answer one of the earlier ones, with a date that may be before that one's.
func randomMail(r *rand.Rand, n int) connectors.Message {
	words := func(most int) string {
		var text []string
		for range 1 + r.IntN(most) {
			text = append(text, textWords[min(r.IntN(len(textWords)), r.IntN(len(textWords)+4))])
		}
		return strings.Join(text, " ")
	}
	someone := func() connectors.Address {
		return connectors.Address{Address: persons[r.IntN(len(persons))] + "@example.com"}
	}
	m := mail(fmt.Sprint("m", n), words(10))
	m.Subject = words(2)
	m.From = someone()
	m.To = []connectors.Address{someone()}
	if r.IntN(3) == 0 {
		m.Cc = []connectors.Address{someone()}
		m.Text += "\n\n> " + words(4)
		m.Sighting.Labels = []string{"work"}
	}
	if n > 0 && r.IntN(2) == 0 {
		m.References = []string{fmt.Sprint("m", r.IntN(n))}
	}
	if r.IntN(20) > 0 {
		m.Date = firstDay.AddDate(0, 0, r.IntN(90))
	}
	return m
}

// A part is a piece of a query, with the plain scan that it stands for.
type part struct {
	text    string
	matches func(messagejson.Message) bool
}

func spaced(text string) string {
	return " " + strings.Join(strings.Fields(strings.ReplaceAll(text, ">", " ")), " ") + " "
}

func having(text, words string) part {
	return part{text, func(m messagejson.Message) bool {
		return strings.Contains(spaced(m.Subject), words) || strings.Contains(spaced(m.Text), words)
	}}
}

func drawWord(t *rapid.T) part {
	word := rapid.SampledFrom(append(topicWords[:7:7], "kiln-clay")).Draw(t, "word")
	return having(word, spaced(strings.ReplaceAll(word, "-", " ")))
}

func drawPart(t *rapid.T, depth int) part {
	phrase := strings.Join(rapid.SliceOfN(rapid.SampledFrom(textWords), 1, 3).Draw(t, "phrase"), " ")
	person := rapid.SampledFrom(persons).Draw(t, "person")
	names := func(list []model.Address) bool {
		return slices.Contains(list, model.Address{Address: person + "@example.com"})
	}
	day := firstDay.AddDate(0, 0, rapid.IntRange(0, 90).Draw(t, "day"))
	switch kind := rapid.IntRange(0, 9+6*depth).Draw(t, "kind"); {
	case kind == 0:
		word := drawWord(t)
		word.text = "(" + word.text + " AND " + word.text + ")"
		return word
	case kind == 1:
		return having(`"`+phrase+`"`, spaced(phrase))
	case kind == 2:
		prefix := rapid.SampledFrom([]string{"kil", "kilo", "th", "gla", "ro"}).Draw(t, "prefix")
		return having(prefix+"*", " "+prefix)
	case kind == 3:
		return part{`subject:"` + phrase + `"`, func(m messagejson.Message) bool { return strings.Contains(spaced(m.Subject), spaced(phrase)) }}
	case kind == 4:
		return part{"from:" + person, func(m messagejson.Message) bool { return names([]model.Address{m.From}) }}
	case kind == 5:
		return part{"to:" + person, func(m messagejson.Message) bool { return names(m.To) || names(m.Cc) }}
	case kind == 6:
		return part{"cc:" + person, func(m messagejson.Message) bool { return names(m.Cc) }}
	case kind == 7:
		return part{"label:work", func(m messagejson.Message) bool { return len(m.Labels) > 0 }}
	case kind == 8:
		text := fmt.Sprintf("(after:%s before:%s)", day.Format(time.DateOnly), day.AddDate(0, 1, 0).Format(time.DateOnly))
		return part{text, func(m messagejson.Message) bool { return !m.Date.Before(day) && m.Date.Before(day.AddDate(0, 1, 0)) }}
	case kind == 9:
		word := drawWord(t)
		return part{"-" + word.text, func(m messagejson.Message) bool { return !word.matches(m) }}
	case kind%4 == 0:
		inner := drawPart(t, depth-1)
		return part{"-(" + inner.text + ")", func(m messagejson.Message) bool { return !inner.matches(m) }}
	case kind%4 == 1:
		a := drawPart(t, depth-1)
		b := drawPart(t, depth-1)
		return part{"(" + a.text + " " + b.text + ")", func(m messagejson.Message) bool { return a.matches(m) && b.matches(m) }}
	case kind%4 == 2:
		a := drawWord(t)
		b := drawWord(t)
		return part{"(" + a.text + " OR " + b.text + ")", func(m messagejson.Message) bool { return a.matches(m) || b.matches(m) }}
	}
	a := drawPart(t, depth-1)
	b := drawPart(t, depth-1)
	return part{"(" + a.text + " OR " + b.text + ")", func(m messagejson.Message) bool { return a.matches(m) || b.matches(m) }}
}

// exported returns the messages of the collection's export, by their ids.
func exported(t graphtest.T, c graphtest.Collection) map[model.ID]messagejson.Message {
	var file bytes.Buffer
	if err := export.Write(t.Context(), c, &file, func(int) {}); err != nil {
		t.Fatalf("%v", err)
	}
	messages := map[model.ID]messagejson.Message{}
	for line := range bytes.Lines(file.Bytes()) {
		var m messagejson.Message
		if err := json.Unmarshal(line, &m); err != nil {
			t.Fatalf("%v", err)
		}
		if m.Type == "message" {
			messages[m.ID] = m
		}
	}
	return messages
}

// pageToTheEnd returns the results of all pages, and calls between before each but the first.
func pageToTheEnd(t graphtest.T, searchers []*search.Searcher, q search.Query, between func()) (results []search.Result) {
	for {
		answer, err := search.Across(t.Context(), searchers, q)
		if err != nil {
			t.Fatalf("%s: %v", q.Text, err)
		}
		results = append(results, answer.Results...)
		if answer.NextCursor == "" {
			return results
		}
		q.Cursor = answer.NextCursor
		between()
	}
}

func TestPagesAndCountsAgreeWithAPlainScan(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		random := rand.New(rand.NewPCG(1, 2))
		var searchers []*search.Searcher
		all := map[model.ID]messagejson.Message{}
		for _, size := range []int{260, 40} { // The first has more matches than a search has candidates.
			var messages []connectors.Message
			for n := range size {
				messages = append(messages, randomMail(random, n))
			}
			c := newMailbox(t, s, messages...).Collection
			searchers = append(searchers, search.NewSearcher(c, nil))
			maps.Copy(all, exported(t, c))
		}

		graphtest.CheckProperty(t, 150, 12, func(t *rapid.T) {
			exact := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) part { return drawPart(t, 2) }), 0, 2).Draw(t, "exact")
			words := rapid.SliceOfN(rapid.Custom(drawWord), max(1-len(exact), 0), 2).Draw(t, "words")
			q := search.Query{
				By:    rapid.SampledFrom([]search.Grouping{search.ByMessage, search.ByThread}).Draw(t, "by"),
				Sort:  rapid.SampledFrom([]search.Order{search.Relevance, search.Newest, search.Oldest}).Draw(t, "sort"),
				Limit: rapid.SampledFrom([]int{17, 40, 1000}).Draw(t, "limit"),
			}
			for _, p := range slices.Concat(words, exact) {
				q.Text += p.text + " "
			}
			matchesAll := func(m messagejson.Message, parts []part) bool {
				return !slices.ContainsFunc(parts, func(p part) bool { return !p.matches(m) })
			}
			resultOf := func(m messagejson.Message) model.ID {
				if q.By == search.ByThread {
					return m.ThreadID
				}
				return m.ID
			}

			unreached := map[model.ID]bool{}
			threads := map[model.ID]bool{}
			months := map[string]int{}
			messages := 0
			for _, m := range all {
				if matchesAll(m, exact) && matchesAll(m, words) {
					unreached[resultOf(m)] = true
					threads[m.ThreadID] = true
					months[strings.TrimPrefix(m.Date.Format("2006-01"), "0001-01")]++
					messages++
				}
			}

			count, err := search.CountAcross(t.Context(), searchers, q, search.PerMonth)
			if err != nil {
				t.Fatalf("%s: %v", q.Text, err)
			}
			counted := map[string]int{}
			for _, g := range count.Groups {
				counted[g.Key] = g.Messages
			}
			if count.Messages != messages || count.Threads != len(threads) || !maps.Equal(counted, months) {
				t.Fatalf("%s: counted %+v, want %d messages in %d threads, %v", q.Text, count, messages, len(threads), months)
			}

			shown := map[model.ID]bool{}
			var dates []time.Time
			for _, result := range pageToTheEnd(t, searchers, q, func() {}) {
				first := all[result.Hits[0].ID]
				if shown[resultOf(first)] {
					t.Fatalf("%s: %s is repeated", q.Text, first.MessageID)
				}
				shown[resultOf(first)] = true
				delete(unreached, resultOf(first))
				dates = append(dates, first.Date)
				for _, hit := range result.Hits {
					claimsAll := q.Sort != search.Relevance || hit.Matched == search.AllWords
					if m := all[hit.ID]; !matchesAll(m, exact) || claimsAll && !matchesAll(m, words) {
						t.Fatalf("%s: found %q | %q, by %s", q.Text, m.Subject, m.Text, hit.Matched)
					}
				}
			}
			if len(unreached) > 0 {
				t.Fatalf("%s: %d results are on no page", q.Text, len(unreached))
			}
			if q.Sort == search.Newest {
				slices.Reverse(dates)
			}
			if q.Sort != search.Relevance && !slices.IsSortedFunc(dates, time.Time.Compare) {
				t.Fatalf("%s: the dates are out of order", q.Text)
			}
		})
	})
}

func TestPagingNeitherRepeatsNorSkipsWhileMailArrives(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		random := rand.New(rand.NewPCG(3, 4))
		b := newMailbox(t, s)
		n := 0
		arrive := func(count int) {
			var messages []connectors.Message
			for range count {
				messages = append(messages, randomMail(random, n))
				n++
			}
			b.Add(messages...)
		}
		arrive(240)
		for _, by := range []search.Grouping{search.ByMessage, search.ByThread} {
			for _, order := range []search.Order{search.Relevance, search.Newest, search.Oldest} {
				key := func(id, thread model.ID) model.ID {
					if by == search.ByThread {
						return thread
					}
					return id
				}
				shown := map[model.ID]int{}
				for _, m := range exported(t, b.Collection) {
					if having("", " kiln ").matches(m) {
						shown[key(m.ID, m.ThreadID)] = 0
					}
				}
				q := search.Query{Text: "kiln", By: by, Sort: order, Limit: 30}
				for _, result := range pageToTheEnd(t, []*search.Searcher{search.NewSearcher(b, nil)}, q, func() { arrive(8) }) {
					shown[key(result.Hits[0].ID, result.ThreadID)]++
				}
				for id, times := range shown {
					if times != 1 {
						t.Errorf("by %s and %s, %s is shown %d times", by, order, id, times)
					}
				}
			}
		}
	})
}
