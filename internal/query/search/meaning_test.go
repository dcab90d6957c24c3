package search_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/embed/provider"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/embeddertest"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/internal/text/index"
)

// sent returns a mail by the named person, so many minutes into a day.
func sent(name string, minute int, id, text string, references ...string) connectors.Message {
	m := mail(id, text, references...)
	m.From = connectors.Address{Name: name, Address: strings.ToLower(strings.Fields(name)[0]) + "@example.com"}
	m.Date = time.Date(2026, 1, 5, 9, minute, 0, 0, time.UTC)
	return m
}

func studio() []connectors.Message {
	return []connectors.Message{
		sent("Ada Park", 0, "invoice", "The invoice for the mugs is attached, and is due at the end of the month."),
		sent("Ben Okoro", 1, "kiln", "The kiln will not heat up, so at least two firings are lost."),
		sent("Cleo Ruiz", 2, "away", "I am visiting my sister in Lisbon for a fortnight."),
		sent("Ada Park", 3, "roof", "Slates came off in the storm, and water runs down the wall."),
	}
}

// wordsOnly gives every text the same vector, so that only the vectors of words can tell messages apart.
type wordsOnly struct {
	embedder.Embedder
	embedder.WordEmbedder
}

func (w wordsOnly) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	return w.Embedder.Embed(ctx, slices.Repeat([]string{"mail"}, len(texts)))
}

func TestAWordMatchesThoseLikeIt(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		e := embeddertest.Default(t)
		b := newMailbox(t, s, studio()...).embed(wordsOnly{e, e.(embedder.WordEmbedder)})
		for question, want := range map[string]string{"thunderstorm rainwater": "roof", "sibling portugal": "away", "billing cups": "invoice"} {
			if hits := b.hits(question, search.Hybrid); hits[0].MessageID != want || hits[0].Matched != search.MeaningAlone {
				t.Errorf("%s: the first hit is %+v, want %s by meaning", question, hits[0], want)
			}
		}
	})
}

func TestATypoIsForgivenAndSaid(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		b := newMailbox(t, s, studio()...)
		for typo, want := range map[string]string{"invocie": "invoice", "fortnigt": "away", "slattes": "roof", "Lisbom": "away"} {
			answer := b.ask(typo, search.Hybrid, search.ByThread)
			if len(answer.Results) != 1 || answer.Results[0].Hits[0].MessageID != want || !strings.Contains(answer.Explanation, "was read as") {
				t.Fatalf("%s: %+v, want %s and a notice", typo, answer, want)
			}
			if !answer.Weak {
				t.Errorf("%s was corrected without a dictionary, and the answer is not weak", typo)
			}
			if matched := answer.Results[0].Hits[0].Matched; matched == search.AllWords {
				t.Errorf("%s is said to have matched by its very word", typo)
			}
		}
		for query, mode := range map[string]search.Mode{"invocie": search.Keyword, `"invocie"`: search.Hybrid} {
			if hits := b.hits(query, mode); len(hits) > 0 {
				t.Errorf("the %s search for %s is not exact: %+v", mode, query, hits)
			}
		}
		for _, query := range []string{"lisbo*", `"invocie" OR kiln`} {
			if answer := b.ask(query, search.Hybrid, search.ByThread); answer.Explanation != "" {
				t.Errorf("%s was corrected: %s", query, answer.Explanation)
			}
		}
		if said := b.ask("invoiec", search.Hybrid, search.ByThread).Explanation; !strings.Contains(said, `read as "invoice"`) {
			t.Errorf("the notice names no real word: %s", said)
		}
		if answer := b.embed().ask("lease", search.Hybrid, search.ByThread); answer.Explanation != "" {
			t.Errorf("a real word was corrected: %s", answer.Explanation)
		}
	})
}

func TestAQuestionGetsTheAnswerAndADescriptionTheStart(t *testing.T) {
	b := newMailbox(t, graphtest.Open(t, t.TempDir()+"/skein.db"), append(studio(),
		sent("Ben Okoro", 4, "asks", "My blue glaze keeps cracking on the bowls. What is the cause?"),
		sent("Cleo Ruiz", 5, "answers", "A glaze cracks on bowls when the kiln is opened too early. Let it cool.", "asks"))...).embed()
	for query, want := range map[string]string{
		"why does the glaze on my bowls crack?":          "answers",
		"someone had trouble with cracks in their glaze": "asks",
		"that thread about a cracking glaze":             "asks",
		"which thread was about a glaze that cracked?":   "asks",
	} {
		if got := ids(b.hits(query, search.Hybrid)); got[0] != want {
			t.Errorf("%s: got %v, want %s first", query, got, want)
		}
	}
}

func TestALongDigestDoesNotWinADescription(t *testing.T) {
	mails := studio()
	for n := range 8 {
		var news strings.Builder
		for item := range 400 {
			fmt.Fprintf(&news, "Item %d of issue %d reports on market%d. ", item, n, item)
		}
		news.WriteString("A storm closed a house. Tiles were damaged by someone. Rain came inside. Water prices rose. Slates fell.")
		mails = append(mails, sent("Dev Rao", 10+n, fmt.Sprint("digest", n), news.String()))
	}
	b := newMailbox(t, graphtest.Open(t, t.TempDir()+"/skein.db"), mails...).embed()
	if got := ids(b.hits("someone's house lost slates in a storm and rain water came inside", search.Hybrid)); got[0] != "roof" {
		t.Errorf("hits = %v", got)
	}
}

func TestABurstOfShortLinesCountsAsOne(t *testing.T) {
	var lines []connectors.Message
	for n, text := range strings.Split("got tickets|hm|ok|so|yeah|for the opera|lol|ok|so|hm|"+
		strings.Repeat("we spoke at length about the garden, the fence, the hedge, the shed, the pond and all the weeds there|", 9)+"opera", "|") {
		lines = append(lines, graphtest.Line(fmt.Sprint(n), n, text))
	}
	hits := newMailbox(t, graphtest.Open(t, t.TempDir()+"/skein.db"), lines...).hits("opera tickets", search.Keyword)
	if got := ids(hits); slices.Index(got, "5") > slices.Index(got, "19") || !slices.Contains(got, "5") {
		t.Errorf("hits = %v, want the line in the burst with both words before the lone one", got)
	}
}

func TestWeakMeansTheSameForEachModelAndWithANamedSender(t *testing.T) {
	e5, err := provider.Open(t.Context(), provider.Options{Model: "intfloat/e5-small-v2"})
	embeddertest.Need(t, err)
	for _, e := range []embedder.Embedder{embeddertest.Default(t), e5} {
		signed := sent("Ada Park", 9, "signed", "Hello, this is Ada Park. Thanks, Ada Park")
		b := newMailbox(t, graphtest.Open(t, t.TempDir()+"/skein.db"), append(studio(), signed)...).embed(e)
		for question, want := range map[string]bool{
			"when must the bill for the cups be paid?":    false,
			"what did Ada Park say about the storm?":      false,
			"who won the football match?":                 true,
			"what did Ada Park say about the football?":   true,
			"any football news from Ada":                  true,
			"any football news from Ada.":                 true,
			"football, from Ada Park":                     true,
			"what did Cleo write about the tax election?": true,
		} {
			if got := b.ask(question, search.Hybrid, search.ByThread).Weak; got != want {
				t.Errorf("%s: %s: weak = %v", e.Model(), question, got)
			}
		}
	}
}

func TestTheWordsOfMailOutsideAViewChangeNoScoreInIt(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		// The vocabulary has this mail's last word only if other mail has it too.
		long := sent("Ada Park", 8, "long", strings.Repeat("We fired the mugs. ", 200)+"creditors")
		scores := func(hidden string) (all []string) {
			b := newMailbox(t, s, append(studio(), long, sent("Ben Okoro", 9, "hidden", hidden, "invoice"))...).embed()
			searcher := b.searcher(store.Narrow(b, index.Party("ada@example.com")))
			for _, question := range []string{"is the owner going bankrupt?", "bankruptyc", "debtors and lenders", "pretty flowers"} {
				answer, err := searcher.Search(t.Context(), search.Query{Text: question, Limit: 10})
				if err != nil {
					t.Fatal(err)
				}
				for _, r := range answer.Results {
					all = append(all, fmt.Sprint(r.Hits[0].MessageID, r.Score, answer.Weak, answer.Explanation, answer.PendingThreads))
				}
			}
			return all
		}
		secret := scores("The owner faces bankruptcy, and cannot pay his creditors.")
		if harmless := scores("The tulips in the garden are lovely."); len(secret) == 0 || !slices.Equal(secret, harmless) {
			t.Errorf("the scores are %q beside one hidden reply, and %q beside another", secret, harmless)
		}
	})
}

func TestAnAnswerSaysWhenThreadsLackTheirVectors(t *testing.T) {
	b := newMailbox(t, graphtest.Open(t, t.TempDir()+"/skein.db"), studio()...)
	if _, err := embeddertest.EmbedChunks(t.Context(), b, embeddertest.Default(t)); err != nil {
		t.Fatal(err)
	}
	const question = "what is wrong with the oven for the pottery?"
	before := b.ask(question, search.Hybrid, search.ByThread)
	if before.PendingThreads != 4 || before.Results[0].Hits[0].MessageID != "kiln" {
		t.Errorf("with only the chunks' vectors: %+v", before)
	}
	if after := b.embed().ask(question, search.Hybrid, search.ByThread); after.PendingThreads != 0 {
		t.Errorf("%d threads are still pending", after.PendingThreads)
	}

	other := model.JSONRecord(model.DerivationRecord, model.OfThreads, model.Derivation{Model: "not here"})
	if err := store.Put(t.Context(), b, other); err != nil {
		t.Fatal(err)
	}
	if without := b.ask(question, search.Hybrid, search.ByThread); without.PendingThreads != 4 || len(without.Results) == 0 {
		t.Errorf("without the threads' model: %+v", without)
	}
}
