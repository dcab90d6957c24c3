package search_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/embed/backlog"
	"github.com/skein/skein/internal/embed/catchup"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/embed/vocabulary"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/embeddertest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

var mail = graphtest.Mail

type mailbox struct {
	graphtest.Collection
	t     *testing.T
	model embedder.Embedder
}

func newMailbox(t *testing.T, s graphtest.Store, messages ...connectors.Message) mailbox {
	c := s.NewCollection(t)
	c.Add(messages...)
	return mailbox{Collection: c, t: t}
}

// embed makes all vectors with one model, which is the default unless another is given.
func (b mailbox) embed(other ...embedder.Embedder) mailbox {
	b.t.Helper()
	b.model = append(other, embeddertest.Default(b.t))[0]
	worker := catchup.Worker{Worker: backlog.Worker{Model: b.model}, Handle: b.handle(), ThreadModel: b.open}
	if err := worker.DrainChunks(b.t.Context(), b, func(catchup.Step) {}); err != nil {
		b.t.Fatal(err)
	}
	if err := worker.DrainThreads(b.t.Context(), b, func(catchup.Step) {}); err != nil {
		b.t.Fatal(err)
	}
	return b
}

func (b mailbox) handle() *store.Handle { return (*store.Handle)(b.Store) }

func (b mailbox) open(context.Context) (embedder.Embedder, error) {
	if b.model != nil {
		return b.model, nil
	}
	return embeddertest.Default(b.t), nil
}

func (b mailbox) searcher(v store.View) *search.Searcher {
	searcher := search.NewSearcher(v, b.open)
	searcher.Derived = search.Derived{Records: b, Vocabulary: vocabulary.CacheOf(b.handle(), b.Name()), ThreadModel: b.open}
	return searcher
}

func (b mailbox) ask(text string, mode search.Mode, by search.Grouping) *search.Answer {
	b.t.Helper()
	answer, err := b.searcher(b).Search(b.t.Context(), search.Query{Text: text, Mode: mode, By: by, Limit: 10})
	if err != nil {
		b.t.Fatalf("search %q: %v", text, err)
	}
	return answer
}

// hits returns the hits of a search by message, best first.
func (b mailbox) hits(text string, mode search.Mode) (hits []search.Hit) {
	b.t.Helper()
	for _, r := range b.ask(text, mode, search.ByMessage).Results {
		hits = append(hits, r.Hits...)
	}
	return hits
}

func ids(hits []search.Hit) (ids []string) {
	for _, hit := range hits {
		ids = append(ids, hit.MessageID)
	}
	return ids
}

func TestMeaningFindsWhatWordsCannot(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		b := newMailbox(t, s, mail("price", "I can take 15% off the regular price."), mail("kiln", "The kiln will not heat up."), mail("away", "I am visiting my sister in April."))
		const question = "what discount did the customer get?"
		if answer := b.ask(question, search.Hybrid, search.ByThread); len(answer.Results) != 0 || answer.PendingEmbeddings != 3 {
			t.Errorf("before embedding: %+v; want no results, and 3 pending", answer)
		}
		b.embed()
		for _, mode := range []search.Mode{search.Hybrid, search.Semantic} {
			if hits := b.hits(question, mode); len(hits) == 0 || hits[0].Passage != "I can take 15% off the regular price." {
				t.Errorf("%s: %+v", mode, hits)
			}
		}
		// Words work at commit, beside mail that has its vectors.
		b.Add(mail("new", "Your tenancy ends in May."))
		if got := ids(b.hits("tenancy", search.Hybrid)); got[0] != "new" {
			t.Errorf("hits = %v, want the new mail first", got)
		}
	})
}

func TestAnOriginalOutranksItsQuotes(t *testing.T) {
	const line = "The thermocouple costs ninety euros."
	quoting := func(id, own, quote string, references ...string) connectors.Message {
		m := mail(id, own, references...)
		m.Text += "\n\n> " + quote
		return m
	}
	var filler strings.Builder
	for i := range 300 {
		fmt.Fprintf(&filler, "Firing %d went well. ", i)
	}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		b := newMailbox(t, s, mail("original", filler.String()+line), quoting("reply", "Thanks.", line, "original"), quoting("late", "Adding Ada.", "Crates are down to four euros.", "absent")).embed()
		for _, mode := range []search.Mode{search.Keyword, search.Hybrid} {
			if hits := b.hits("thermocouple", mode); hits[0].MessageID != "original" || !strings.HasSuffix(hits[0].Passage, line) || hits[0].Quoted {
				t.Errorf("%s: best hit %+v, want the original's line", mode, hits[0])
			}
			if hits := b.hits("crates", mode); hits[0].MessageID != "late" || !strings.HasPrefix(hits[0].Passage, "Adding Ada. > ") || !strings.Contains(hits[0].Passage, "Crates are down") || !hits[0].Quoted {
				t.Errorf("%s: best hit %+v, want the quote whose original is absent", mode, hits[0])
			}
		}
	})
}

func TestTheThreadSpeaksForItsMessages(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		b := newMailbox(t, s, mail("ask", "When is the roof mended?"), mail("answer", "On Thursday.", "ask"), mail("other", "On Thursday."))
		if got := ids(b.hits("roof thursday", search.Keyword)); slices.Index(got, "answer") > slices.Index(got, "other") {
			t.Errorf("hits = %v, want the answer before its double", got)
		}
		results := b.ask("roof thursday", search.Keyword, search.ByThread).Results
		if len(results) != 2 || results[0].MessageCount != 2 || results[0].Score <= results[1].Score {
			t.Errorf("results = %+v, want the thread of two first", results)
		}
	})
}

func TestAThreadIsNotShownByAGreeting(t *testing.T) {
	ask := mail("ask", strings.Repeat("The slates came off in the storm and water runs down the wall. ", 8)+"\n\nRegards,\nAda Park")
	thanks := mail("thanks", "Thanks,\nAda", "ask")
	ask.Subject, thanks.Subject = "Roof", "Re: Roof"
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		hits := newMailbox(t, s, ask, thanks).embed().hits("what did Ada Park say about the roof?", search.Hybrid)
		if hits[0].MessageID != "ask" || !strings.Contains(hits[0].Passage, "slates") {
			t.Errorf("best hit = %+v", hits[0])
		}
	})
}

func TestFilters(t *testing.T) {
	a := mail("a", "lease one")
	b := mail("b", "lease two", "a")
	c := mail("c", "lease three")
	a.Date, b.Date = time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC), time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	a.Cc = []connectors.Address{{Address: "cleo@pottery.example", Name: "Cleo Ruiz"}, {Name: "Dev Rao"}}
	a.Sighting.Labels = []string{"Bills paid"}
	b.From = connectors.Address{Address: "ben@cafe.example", Name: "Ben Okoro"}
	b.Attachments = []connectors.Attachment{{Name: "plan.pdf"}}
	c.Bulk = true
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		box := newMailbox(t, s, a, b, c).embed()
		for operators, want := range map[string]string{
			`from:ada`: "a c", `FROM:"Ben Okoro"`: "b", `from:cafe.example`: "b", `-from:ada@example.com`: "b", `from:nobody`: "",
			`to:cleo`: "a", `label:"bills paid"`: "a", `label:Bills-Paid`: "a", `has:attachment`: "b", `is:bulk`: "c", `-is:bulk`: "a b",
			`after:2026-03-01`: "b", `before:2026/3/1`: "a", `after:2026 before:2026-02`: "a", `source:test`: "a b c", `source:other`: "",
			`what is there from:ben.`: "b", `to:"Ruiz, Cleo"`: "a", `to:"Cleo Rao"`: "",
		} {
			for _, text := range []string{operators, "lease " + operators} {
				for _, mode := range []search.Mode{search.Keyword, search.Semantic} {
					if got := slices.Sorted(slices.Values(ids(box.hits(text, mode)))); strings.Join(got, " ") != want {
						t.Errorf("%s search for %s = %v, want %q", mode, text, got, want)
					}
				}
			}
		}
	})
}

func TestAnyQuestionWorksAsTyped(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		b := newMailbox(t, s, mail("zh", "请把合同寄给王喆，谢谢。"), mail("ko", "서울에서 만나요"), mail("fr", "Le café est réservé."), mail("code", "Use std::map after lunch."))
		for text, want := range map[string]string{
			"合同在哪里？": "zh", "喆": "zh", "서울": "ko", "CAFE?!": "fr", `"cafe (* OR`: "fr", "cafe\x00\xff": "fr",
			"std::map": "code", "Re: lunch": "code", "From: lunch": "code", "the error is: map": "code", "lunch at https://bistro.test": "code", "lunch " + strings.Repeat("長い質問 ", 3000): "code",
			"": "", "?": "", "to be": "", "was there": "",
		} {
			if got := strings.Join(ids(b.hits(text, search.Keyword)), " "); got != want {
				t.Errorf("search for %.30q = %q, want %q", text, got, want)
			}
		}
	})
}

func TestBadQueriesNameTheFix(t *testing.T) {
	for want, change := range map[string]func(*search.Query){
		"put the year first": func(q *search.Query) { q.Text = "after:01/02/2026" },
		"use relevance":      func(q *search.Query) { q.Sort = "size" },
		"use at most 65536":  func(q *search.Query) { q.Text = strings.Repeat("a", 1<<17) },
		"use at most 64":     func(q *search.Query) { q.Text = strings.Repeat("label:a ", 65) },
		"use hybrid":         func(q *search.Query) { q.Mode = "fuzzy" },
		"use thread":         func(q *search.Query) { q.By = "day" },
	} {
		q := search.Query{Mode: search.Hybrid, By: search.ByThread, Limit: 1}
		change(&q)
		if err := q.Check(); !usererr.Is(err, usererr.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("Check = %q, want a mistake with %q", err, want)
		}
	}
}

type renamed struct{ embedder.Embedder }

func (renamed) Model() string { return "another model" }

func TestAnotherModelIsRefused(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		b := newMailbox(t, s, mail("a", "lease")).embed()
		searcher := search.NewSearcher(b, func(context.Context) (embedder.Embedder, error) { return renamed{embeddertest.Default(t)}, nil })
		_, err := searcher.Search(t.Context(), search.Query{Text: "lease", Mode: search.Hybrid, By: search.ByThread, Limit: 1})
		if err == nil || !strings.Contains(err.Error(), "--reset") {
			t.Errorf("Search = %v, want an error that names the fix", err)
		}
	})
}

func TestACollectionSeesNothingOfAnother(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		mine := newMailbox(t, s, mail("a", "my lease")).embed()
		theirs := newMailbox(t, s, mail("a", "their lease"), mail("b", "lease", "a")).embed()
		if hits := mine.hits("lease", search.Hybrid); len(hits) != 1 || hits[0].Passage != "my lease" {
			t.Errorf("hits = %+v", hits)
		}
		m := theirs.All()[1]
		for _, name := range []string{m.MessageID, m.ID.String(), m.Thread.String()} {
			if _, err := lookup.ThreadOf(t.Context(), mine, name); !errors.Is(err, lookup.ErrNotFound) {
				t.Errorf("ThreadOf(%s) = %v, want ErrNotFound", name, err)
			}
		}
	})
}
