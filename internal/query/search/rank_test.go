package search_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestANamedTimeIsPreferredAndNotRequired(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		var reports []connectors.Message
		for days := range 150 { // More than are nominated by their words.
			m := mail(fmt.Sprint(days), "the kiln report")
			m.Date = time.Date(2023, 1, 1, 0, 0, 0, 0, time.UTC).AddDate(0, 0, days)
			reports = append(reports, m)
		}
		recent := mail("recent", "the kiln report")
		recent.Date = time.Now().UTC().AddDate(0, 0, -7)
		if got := ids(newMailbox(t, s, append(reports, recent)...).hits("last week's kiln report", search.Keyword)); len(got) != 10 || got[0] != "recent" {
			t.Errorf("hits = %v, want the recent one and then others", got)
		}
	})
}

func TestNothingFillsTheFirstResults(t *testing.T) {
	var mails []connectors.Message
	for n := range 12 {
		letter := mail(fmt.Sprint("bulk", n), fmt.Sprint("glaze glaze ", n))
		letter.Bulk = true
		mails = append(mails, letter, mail(fmt.Sprint("reply", n), fmt.Sprint("glaze glaze again ", n), "root"),
			mail(fmt.Sprint("copy", n), "glaze glaze glaze sale now on: mugs, bowls, plates, jugs and vases"))
	}
	got := map[byte]int{}
	for _, id := range ids(newMailbox(t, graphtest.Open(t, t.TempDir()+"/skein.db"), mails...).hits("glaze", search.Keyword)) {
		got[id[0]]++
	}
	if got['r'] > 6 || got['b'] > 3 || got['c'] > 2 || len(got) != 3 {
		t.Errorf("got %d replies, %d newsletters and %d copies", got['r'], got['b'], got['c'])
	}
}

func TestACorrectionIsShownAndAWeakMatchMarked(t *testing.T) {
	offer := mail("offer", "The workshop on glazing is on Tuesday at nine.")
	fix := mail("fix", "Sorry, I meant Thursday.", "offer")
	tea := mail("tea", "The typography is lovely. Could I bring tea instead?", "offer")
	offer.Date, fix.Date, tea.Date = time.Unix(1e9, 0), time.Unix(1e9+60, 0), time.Unix(1e9+120, 0)
	b := newMailbox(t, graphtest.Open(t, t.TempDir()+"/skein.db"), offer, fix, tea, mail("kiln", "The kiln will not heat up.")).embed()
	answer := b.ask("when is the glazing workshop?", search.Hybrid, search.ByThread)
	if hits := answer.Results[0].Hits; answer.Weak || !slices.Equal(ids(hits), []string{"offer"}) || hits[0].Correction == nil || hits[0].Correction.Text != fix.Text {
		t.Errorf("the answer is %+v", answer)
	}
	if !b.ask("who won the football match?", search.Hybrid, search.ByThread).Weak {
		t.Error("a question without an answer is not marked")
	}
}

func TestPeopleAndTimesInPlainQuestions(t *testing.T) {
	by := func(name, id, text string, daysAgo int) connectors.Message {
		m := mail(id, text)
		m.From = connectors.Address{Name: name, Address: fmt.Sprint(len(name), "@example.com")}
		m.Date = time.Now().UTC().AddDate(0, 0, -daysAgo)
		return m
	}
	b := newMailbox(t, graphtest.Open(t, t.TempDir()+"/skein.db"),
		by("Ada Park", "lease", "The lease is signed.", 900), by("Ben Okoro", "gossip", "Ada would say that the lease is dear, I say.", 900),
		by("Ada Park", "keys", "The keys are here.", 1), by("Will Smith", "due", "The rent is due.", 900), by("Ben Okoro", "rise", "The rent will go up.", 900))
	for question, want := range map[string]string{
		"what did Ada say about the lease?": "lease", "what did Ada write yesterday?": "keys", "from:ada yesterday": "keys",
		"what came in yesterday?": "keys", "when will the rent rise?": "rise", "what did Will say about the rent?": "due",
	} {
		if got := ids(b.hits(question, search.Keyword)); len(got) == 0 || got[0] != want {
			t.Errorf("%s: got %v, want %s first", question, got, want)
		}
	}
}

func TestShortCopiesGiveWayButNotToAFarWorseMatch(t *testing.T) {
	mails := []connectors.Message{mail("human", "Is the nightly backup broken?"), mail("aside", strings.Repeat("Glaze, kiln and clay. ", 30)+"nightly")}
	for n := range 12 {
		mails = append(mails, mail(fmt.Sprint("cron", n), "Nightly backup finished"))
		mails[len(mails)-1].Subject = "Cron"
	}
	got := ids(newMailbox(t, graphtest.Open(t, t.TempDir()+"/skein.db"), mails...).hits("nightly backup", search.Keyword))
	if !slices.Contains(got[:3], "human") || slices.Contains(got, "aside") {
		t.Errorf("hits = %v", got)
	}
}

func TestTheLinesAroundAHitAreItsNeighbours(t *testing.T) {
	var lines []connectors.Message
	for n := range 100 {
		lines = append(lines, connectors.Message{Kind: connectors.Chat, ID: fmt.Sprint(n), Conversation: "team", Date: time.Unix(1e9+int64(n), 0), Text: fmt.Sprint(n)})
	}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		hits := newMailbox(t, s, lines...).hits("70 77", search.Keyword)
		for _, hit := range hits {
			n, _ := strconv.Atoi(hit.MessageID)
			for i, line := range slices.Concat(hit.Before, []search.Line{{Text: hit.Passage}}, hit.After) {
				if want := fmt.Sprint(n - len(hit.Before) + i); line.Text != want {
					t.Errorf("line %d is shown with %q in the place of %s", n, line.Text, want)
				}
			}
		}
		if len(hits) != 10 || len(hits[0].Before) != 2 || len(hits[0].After) != 1 {
			t.Errorf("hits = %+v", hits)
		}
	})
}
