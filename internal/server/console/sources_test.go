package console

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/sources/journal"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestSyncNowSaysThatItStartedOnlyIfItDid(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, on graphtest.Store) {
		s := newSite(t, on)
		later := time.Now().Add(time.Hour)
		for name, tc := range map[string]struct {
			parts []journal.Part
			woken int
			says  string
		}{
			"the source waits":   {[]journal.Part{{Error: "down", WaitUntil: later}}, 0, "waits until"},
			"every folder waits": {[]journal.Part{{}, {Name: "a", Error: "down", WaitUntil: later}}, 0, "waits until"},
			"one folder waits":   {[]journal.Part{{}, {Name: "a", Error: "down", WaitUntil: later}, {Name: "b"}}, 2, ""},
			"the wait is over":   {[]journal.Part{{Error: "down", WaitUntil: time.Now().Add(-time.Second)}}, 1, ""},
			"it was removed":     {[]journal.Part{{Error: "down", Removed: true}}, 0, "config no longer has"},
		} {
			collection := s.NewCollection(t).Name()
			for i := range tc.parts {
				tc.parts[i].Source = collection
				tc.parts[i].Collection = collection
			}
			s.must(journal.Save(t.Context(), s.system(), journal.Entry{Parts: tc.parts}))
			s.woken = nil
			token := s.token(keys.Terms{}, keys.Write, collection)
			w := s.send(token, http.MethodPost, addressOf(collection)+"sync?source="+collection, nil)
			started := w.Code == http.StatusSeeOther
			if started != (tc.woken > 0) || len(s.woken) != tc.woken || !strings.Contains(w.Body.String(), tc.says) {
				t.Errorf("%s: status %d, %d parts woken:\n%s", name, w.Code, len(s.woken), w.Body)
			}
		}
	})
}

func TestASearchDoesNotWarnOfARemovedSource(t *testing.T) {
	s := onSQLite(t)
	c := s.NewCollection(t).Name()
	s.must(journal.Save(t.Context(), s.system(), journal.Entry{Parts: []journal.Part{
		{Source: "former", Collection: c, Error: "down", Removed: true},
		{Source: "present", Collection: c, Error: "down"},
	}}))
	page := s.send(s.token(keys.Terms{}, keys.Read, c), http.MethodGet, addressOf(c)+"search?q=mugs", nil).Body.String()
	if strings.Contains(page, "former") || !strings.Contains(page, "present") {
		t.Errorf("the page is %s", page)
	}
}

func TestPagesWarnOfAnUnfinishedCopy(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, on graphtest.Store) {
		s := newSite(t, on)
		c := s.NewCollection(t)
		token := s.token(keys.Terms{}, keys.Read, c.Name())
		warns := func() bool {
			return strings.Contains(s.send(token, http.MethodGet, addressOf(c.Name())+"people", nil).Body.String(), "has not finished")
		}
		if warns() {
			t.Error("a whole collection has the warning")
		}
		c.MarkUnfinished(t.Context())
		if !warns() {
			t.Error("an unfinished one has none")
		}
	})
}

func TestAnOutgoingWebhookIsListedButCannotBeSynced(t *testing.T) {
	s := onSQLite(t)
	c := s.NewCollection(t).Name()
	s.must(journal.Save(t.Context(), s.system(), journal.Entry{Parts: []journal.Part{
		{Source: "crm", Outgoing: true, Collection: c, Error: "the receiver answered 503", Waiting: 7},
		{Source: "crm", Outgoing: true, Collection: "another", Error: "MARKER"},
	}}))
	page := s.send(s.token(keys.Terms{}, keys.Write, c), http.MethodGet, addressOf(c)+"sources", nil).Body.String()
	for text, want := range map[string]bool{"Outgoing webhook": true, "answered 503": true, "waiting: 7": true, "Sync now": false, "MARKER": false} {
		if strings.Contains(page, text) != want {
			t.Errorf("having %q should be %v:\n%s", text, want, page)
		}
	}
}
