package recall_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/graphtest"
	"github.com/skein/skein/internal/recall"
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
		if got := ids(newMailbox(t, s, append(reports, recent)...).hits("last week's kiln report", recall.Keyword)); len(got) != 10 || got[0] != "recent" {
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
	for _, id := range ids(newMailbox(t, graphtest.Open(t, t.TempDir()+"/skein.db"), mails...).hits("glaze", recall.Keyword)) {
		got[id[0]]++
	}
	if got['r'] > 6 || got['b'] > 3 || got['c'] > 2 || len(got) != 3 {
		t.Errorf("got %d replies, %d newsletters and %d copies", got['r'], got['b'], got['c'])
	}
}

func TestACorrectionIsShownAndAWeakMatchMarked(t *testing.T) {
	offer, fix := mail("offer", "The workshop on glazing is on Tuesday at nine."), mail("fix", "Sorry, I meant Thursday.", "offer")
	offer.Date, fix.Date = time.Unix(1e9, 0), time.Unix(2e9, 0)
	b := newMailbox(t, graphtest.Open(t, t.TempDir()+"/skein.db"), offer, fix, mail("kiln", "The kiln will not heat up.")).embed()
	answer := b.ask("when is the glazing workshop?", recall.Hybrid, recall.ByThread)
	if hits := answer.Results[0].Hits; answer.Weak || !slices.Equal(ids(hits), []string{"offer"}) || hits[0].Correction == nil || hits[0].Correction.Text != fix.Text {
		t.Errorf("the answer is %+v", answer)
	}
	if !b.ask("who won the football match?", recall.Hybrid, recall.ByThread).Weak {
		t.Error("a question without an answer is not marked")
	}
}
