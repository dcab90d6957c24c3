package search_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestExactSearch(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		shipped := mail("shipped", "Follow it at https://post.example/track?id=1Z999AA10123456784&lang=en")
		shipped.Bulk = true
		offer := mail("offer", "Here is our offer.")
		offer.To = []connectors.Address{{Address: "ben+shop@example.org", Name: "Ben Whitlock"}}
		offer.Bcc = []connectors.Address{{Address: "zed@example.org", Name: "Zed Quill"}}
		offer.Attachments = []connectors.Attachment{{Name: "Offer_v2.txt", Type: "text/plain", Content: []byte("Two kilns for the main studio.")}}
		offer.Date = time.Date(2026, 3, 5, 0, 0, 0, 0, time.UTC)
		b := newMailbox(t, s, shipped, offer, graphtest.Line("line", 0, "ticket OPS-1207 is done"),
			mail("whole", "After a long look at all the books we found that INV-2026-0418 was paid."),
			mail("longer", "INV-2026-0418-2"), mail("near", "INV-2026-0419 and INV-0418-2026 are open."),
			mail("joined", "Use PO20241 for 1250 units."), mail("amount", "That makes 1,250.00 euros."),
			mail("iban", "Pay to DE00 1234 5678 9012 3456 78."), mail("plain iban", "IBAN: DE00123456789012345678"),
			mail("compound", "Die Nebenkostenabrechnung liegt bei."), mail("plural", "Die Abrechnungen sind bezahlt."),
		).embed()
		for query, want := range map[string]string{
			"INV-2026-0418": "whole longer", "was INV-2026-0418 paid?": "whole longer", "2026-0419": "near", "INV-2026-0417": "",
			"PO-2024-1": "joined", "1,250.00": "amount", "1250.00": "amount", "1.250,00": "amount", "250.00": "", "ops-1207": "line", "1Z999AA10123456784": "shipped",
			`"main studio"`: "offer", "offer_v2.txt": "offer", "filename:txt": "offer", "filename:kilns": "", "Whitl*": "offer",
			"to:ben@example.org": "offer", "to:ben+other@example.org": "", "bcc:zed": "offer", "cc:zed": "", `"Quill"`: "", `"March"`: "",
		} {
			if got := strings.Join(ids(b.hits(query, search.Hybrid)), " "); got != want {
				t.Errorf("%s finds %q, want %q", query, got, want)
			}
		}
		for _, query := range []string{"DE00123456789012345678", "DE00 1234 5678 9012 3456 78", "DE00 12345678 9012345678"} {
			if got := slices.Sorted(slices.Values(ids(b.hits(query, search.Hybrid)))); !slices.Equal(got, []string{"iban", "plain iban"}) {
				t.Errorf("%s finds %q", query, got)
			}
		}
		if got := ids(b.hits("Abrechnung", search.Keyword)); !slices.Equal(got, []string{"plural", "compound"}) {
			t.Errorf("Abrechnung finds %q, want the word before the compound", got)
		}
		if hits := b.hits("1Z999AA10123456784", search.Keyword); !strings.Contains(hits[0].Passage, "1Z999AA10123456784") {
			t.Errorf("the passage is %q", hits[0].Passage)
		}

		answer := b.ask("was INV-2026-0417 paid?", search.Hybrid, search.ByMessage)
		if !answer.Weak || !strings.Contains(answer.Explanation, "no message matches INV-2026-0417") {
			t.Errorf("a near miss is passed off as a match: %+v", answer)
		}
		for _, result := range answer.Results {
			if result.Hits[0].Matched == search.AllWords {
				t.Errorf("%s is said to have the words", result.Hits[0].MessageID)
			}
		}
	})
}

func TestAPhrasesAuthorComesBeforeThoseWhoQuoteIt(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		original := mail("original", "It says no devices found, whatever I try with it on any of these days.")
		reply := mail("reply", "Which devices? I found devices here.", "original")
		reply.Text += "\n\n> " + original.Text
		hits := newMailbox(t, s, original, reply).hits(`"no devices found"`, search.Keyword)
		if !slices.Equal(ids(hits), []string{"original", "reply"}) || !hits[1].Quoted || !strings.Contains(hits[1].Passage, "no devices found") {
			t.Errorf("hits = %+v", hits)
		}
	})
}

func TestTheAnswerToAQuestionMayOnlyQuoteItsIdentifier(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		original := mail("original", "Flashing UC_200 fails.")
		reply := mail("reply", "Build a matching card image yourself.", "original")
		reply.Text += "\n\n> " + original.Text
		if got := newMailbox(t, s, original, reply).hits("how to build a matching card image for UC_200", search.Keyword); got[0].MessageID != "reply" {
			t.Errorf("hits = %+v", got)
		}
	})
}

func TestAWholeIdentifierComesBeforeManyLongerOnes(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		messages := []connectors.Message{mail("whole", "After a long look at all of the books we found INV-2026-0418 among them.")}
		for i := range 40 {
			messages = append(messages, mail(fmt.Sprint("longer", i), fmt.Sprint("INV-2026-0418-", i)))
		}
		if got := newMailbox(t, s, messages...).hits("INV-2026-0418", search.Keyword)[0].MessageID; got != "whole" {
			t.Errorf("%s comes first", got)
		}
	})
}

func TestACountIgnoresNoWordBesideAFilter(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		searchers := []*search.Searcher{search.NewSearcher(newMailbox(t, s, mail("a", "Why not?"), mail("b", "The lease.")), nil)}
		for query, want := range map[string]search.Count{
			"from:ada why":       {Messages: 1, Threads: 1},
			"from:ada why lease": {Messages: 1, Threads: 1},
			`lease "?"`:          {Messages: 1, Threads: 1, Explanation: `"?" was ignored, since only letters and digits can be searched for`},
			"from:nobody":        {Explanation: "no message matches from:nobody"},
		} {
			got, err := search.CountAcross(t.Context(), searchers, search.Query{Text: query}, "")
			if err != nil || !reflect.DeepEqual(*got, want) {
				t.Errorf("%s: %+v, %v; want %+v", query, got, err, want)
			}
		}
	})
}

func TestARareWordsOnlyMailComesFirst(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		long := mail("long", strings.Repeat("The compiler stops with an error in the second file. ", 100), "absent")
		long.Text += "\n\n> Sent from Brussels"
		b := newMailbox(t, s, long, mail("near", "The capital of Belgium."), mail("nearer", "Bruxelles, Belgium, EU")).embed()
		hits := b.hits("Brussels", search.Hybrid)
		if len(hits) != 3 || hits[0].MessageID != "long" || hits[0].Matched != search.AllWords || hits[1].Matched != search.MeaningAlone {
			t.Errorf("hits = %+v", hits)
		}
	})
}

func TestAQuestionAboutTheLatestPrefersIt(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		var messages []connectors.Message
		add := func(id, sender, text string) {
			m := mail(id, text)
			m.From = connectors.Address{Name: sender, Address: sender + "@example.com"}
			m.Date = firstDay.AddDate(0, 0, len(messages))
			messages = append(messages, m)
		}
		for i := range 120 {
			add(fmt.Sprint("early", i), "marcus", fmt.Sprint("The lease, the lease: draft ", i))
		}
		add("wanted", "marcus", "After thinking it over at some length during the weekend, I would rather not renew the lease.")
		add("other sender", "ada", "Marcus has doubts about the lease.")
		add("other topic", "marcus", "Soup at noon?")
		b := newMailbox(t, s, messages...)
		for _, question := range []string{"What did Marcus last say about the lease?", "the latest mail from Marcus about the lease"} {
			if got := b.hits(question, search.Keyword)[0].MessageID; got != "wanted" {
				t.Errorf("%s finds %q first", question, got)
			}
		}
	})
}

func TestAnAnswerSaysWhyItHasNothing(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		m := mail("a", "The lease is signed.")
		m.Date = firstDay
		b := newMailbox(t, s, m, mail("b", "Soup at noon."))
		for query, want := range map[string]string{
			"the lease in March 2024":      "there is no message from 2024-03-01 to 2024-03-31, so these results are from other times",
			"the lease in January 2026":    "",
			"lease after:2024 before:2025": "there is no message in the period (after:2024 before:2025)",
			"lease from:ada label:absent":  "no message matches label:absent",
			`"lease" "soup"`:               "no message matches all parts of the query at once",
			"the lease is NOT signed":      "NOT was read as a word here; to exclude the word after it, put - before that",
			"why from:ada":                 `"why" is too common to rank by and was ignored; put it in quotation marks to require it`,
			"cannot find lease -lboost":    "messages with lboost are left out; if you meant to search for it, put it in quotation marks",
			"kiln":                         "",
		} {
			if got := b.ask(query, search.Keyword, search.ByThread).Explanation; got != want {
				t.Errorf("%s: %q, want %q", query, got, want)
			}
		}
	})
}

func TestBadValuesNameTheFix(t *testing.T) {
	for query, want := range map[string]string{
		"after:lunch": "put the year first", "newer_than:7": "as in newer_than:7d", "older_than:99999y": "too long ago",
		"is:unread": "label:unread", "is:muted": "is:unanswered", "has:drive": "has:attachment", "kind:fax": "email, chat or document",
		"from:ada 🎉": "no letter or digit", "in:spam": "label:spam", "a OR -(b is:x)": "is:awaiting",
	} {
		if err := (search.Query{Text: query}).Check(); !usererr.Is(err, usererr.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want a mistake with %q", query, err, want)
		}
	}
}

func TestACursorBelongsToItsQuery(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		searcher := search.NewSearcher(newMailbox(t, s, mail("a", "lease one"), mail("b", "lease two")), nil)
		first, err := searcher.Search(t.Context(), search.Query{Text: "lease", Limit: 1})
		if err != nil {
			t.Fatal(err)
		}
		for _, q := range []search.Query{{Text: "rent"}, {Text: "lease", Sort: search.Newest}, {Text: "lease", By: search.ByMessage}} {
			q.Limit = 1
			q.Cursor = first.NextCursor
			if _, err := searcher.Search(t.Context(), q); !usererr.Is(err, usererr.Invalid) {
				t.Errorf("%+v gives %v, want a mistake", q, err)
			}
		}
	})
}

func TestTheInboxsPointOfView(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		var messages []connectors.Message
		add := func(id, from, to string, daysAgo int, references ...string) {
			m := mail(id, "About the lease.", references...)
			m.From = connectors.Address{Address: from + "@example.com"}
			m.To = []connectors.Address{{Address: to + "@example.com"}}
			m.Date = model.Now().AddDate(0, 0, -daysAgo)
			m.Bulk = from == "robot"
			messages = append(messages, m)
		}
		add("asked", "ben", "me", 40)
		add("answered", "me", "ben", 39, "asked")
		add("open", "cleo", "me+shop", 3)
		add("receipt", "robot", "me", 2, "open")
		add("others", "ben", "cleo", 1)
		b := newMailbox(t, s, messages...)

		_, err := search.NewSearcher(b, nil).Search(t.Context(), search.Query{Text: "is:unanswered", Limit: 1})
		if !usererr.Is(err, usererr.Invalid) || !strings.Contains(err.Error(), "policy set --me") {
			t.Errorf("without an own address: %v", err)
		}
		_, err = gate.Change(t.Context(), b.Collection, audit.Actor{}, func(p *gate.Policy) error {
			p.Me = []string{"me@example.com"}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		for query, want := range map[string]string{
			"is:unanswered": "open", "lease is:awaiting": "answered", "from:me": "answered", "in:sent": "answered",
			"to:me": "receipt open asked", "-with:me": "others", "is:awaiting OR is:unanswered": "open answered",
			"to:me -is:unanswered": "receipt asked", "is:awaiting newer_than:1m": "", "older_than:2w": "answered asked",
		} {
			if got := strings.Join(ids(b.hits(query, search.Keyword)), " "); got != want {
				t.Errorf("%s finds %q, want %q", query, got, want)
			}
		}
	})
}
