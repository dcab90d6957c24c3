package search_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/testkit/graphtest"
)

var line = graphtest.Line

func TestALineIsFoundByItsNeighbours(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		var chat []connectors.Message
		for n := range 60 { // More than speak for a thread of mail.
			chat = append(chat, line(fmt.Sprint(n), n, "the kiln is warm"))
		}
		chat[50].Text, chat[51].Text = "can Acme have a discount?", "yes, 15% then"
		hits := newMailbox(t, s, chat...).hits("Acme discount", search.Keyword)
		at := slices.Index(ids(hits), "51")
		if at < 0 || at > 2 || hits[0].MessageID != "50" || len(hits) != 5 {
			t.Fatalf("hits = %v, want the question, and then the lines around it alone", ids(hits))
		}
		if hit := hits[at]; hit.Passage != chat[51].Text || len(hit.Before) != 2 || hit.Before[1].Text != chat[50].Text || len(hit.After) != 1 {
			t.Errorf("the answer is shown as %+v", hit)
		}
	})
}

func TestAHitNamesItsFile(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		text := strings.Repeat("The parties meet twice a year.\n\n", 100) + "The tenant may keep a dog or a cat."
		lease := mail("lease", "Here it is.")
		lease.Attachments = []connectors.Attachment{{Name: "terms.txt", Size: int64(len(text)), Content: []byte(text)}}
		b := newMailbox(t, s, lease, mail("kiln", "The kiln will not heat up.")).embed()
		for mode, question := range map[search.Mode]string{search.Keyword: "dog", search.Semantic: "are pets allowed?"} {
			hits := b.hits(question, mode)
			if len(hits) == 0 || hits[0].Origin() != "terms.txt, attached to email from test" || mode == search.Keyword && !strings.Contains(hits[0].Passage, "dog") {
				t.Errorf("%s search gives %+v", mode, hits)
			}
		}
	})
}

func TestAPersonIsKnownByEveryHandle(t *testing.T) {
	from := func(m connectors.Message, a connectors.Address) connectors.Message {
		m.From = a
		return m
	}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		slack := from(line("slack", 0, "we take the blue glaze"), connectors.Address{Address: "slack:U7", Name: "potter", Email: "Ada@example.com"})
		b := newMailbox(t, s, mail("mail", "we take the red glaze"), slack,
			from(mail("private", "we take the green glaze"), connectors.Address{Address: "ap@example.org"}),
			from(line("phone", 90, "we take the white glaze"), connectors.Address{Name: "Sis"}),
			from(mail("impostor", "we take the black glaze"), connectors.Address{Address: "x@example.net", Name: "Park, Ada"}))
		expect := func(query string, n int, want ...string) {
			t.Helper()
			got := ids(b.hits(query, search.Keyword))
			got = got[:min(n, len(got))]
			if !slices.Equal(slices.Sorted(slices.Values(got)), want) {
				t.Errorf("%s: got %v, want %v", query, got, want)
			}
		}
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		expect("from:ada@example.com", 9, "mail", "slack")

		must(people.MergeHandles(t.Context(), b, audit.Actor{}, []string{"ada@example.com", "ap@example.org", "sis"}))
		expect("with:slack:U7", 9, "mail", "phone", "private", "slack")
		expect("glaze -from:ap@example.org", 9, "impostor")
		expect("what did Ada decide?", 9, "impostor", "mail", "phone", "private", "slack")

		census, err := people.LoadList(t.Context(), b)
		must(err)
		ada, _, err := census.One("potter")
		must(err)
		portrait, err := census.Overview(t.Context(), ada)
		must(err)
		if len(portrait.Handles) != 4 || len(portrait.Threads) != 4 || len(portrait.Namesakes) != 1 {
			t.Errorf("Ada is %+v, want four handles and threads, and a namesake", portrait)
		}

		must(people.SplitHandles(t.Context(), b, audit.Actor{}, []string{"ada@example.com", "ap@example.org"}))
		must(people.SplitHandles(t.Context(), b, audit.Actor{}, []string{"slack:U7"}))
		b.Add(slack) // The profile does not join them again.
		expect("from:ada@example.com", 9, "mail", "phone")
	})
}
