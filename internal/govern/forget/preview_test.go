package forget_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/testkit/graphtest"
)

const pasted = "the doctor says that I am to stay at home for the next three weeks at least"

// withMentions returns a site with Ada's mail, and with much that only mentions her.
func withMentions(t *testing.T, store graphtest.Store) site {
	theirs := letter("theirs", 1, "ada", secret)
	theirs.From.Name = "Ada Park"
	list := letter("list", 3, "cy", "The fair is on.")
	list.Cc = []connectors.Address{{Address: "list@example.com", Name: "Ada Park via Potters"}}
	s := newSite(t, store)
	s.sync("in", "", theirs, list,
		letter("reply", 2, "support", "We will send it to 4 Elm Road.", theirs),
		letter("paste", 4, "cy", "She told me: "+pasted+", poor thing."),
		letter("phone", 5, "cy", "Call 555 0100 about the van."),
		letter("other", 6, "cy", "Ada is a programming language."))
	s.remember("bot", memory.Input{Text: "She likes tea.", Subject: "Ada"})
	s.remember("bot", memory.Input{Text: "Prefers calls.", Metadata: map[string]string{"user": "ada@example.com"}})
	s.remember("bot", memory.Input{Text: "She is ill.", Sources: []string{"theirs"}})
	s.remember("bot", memory.Input{Text: "The van is blue."})
	return s
}

var ada = forget.Target{Type: "person", ID: "ada@example.com", Phrases: []string{"555-0100"}}

func TestThePreviewNamesEachChangeAndMention(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := withMentions(t, store)
		plan := s.prepare(ada)
		equal(t, "changes", listed(plan.Preview().Changes), strings.Join([]string{
			"redacted reply [text: Ada Park <ada@example.com] [text: " + strings.ReplaceAll(strings.TrimSuffix(secret, "!"), "\n", " ") + "] [subject: About theirs]",
			"removed She is ill.",
			"removed theirs",
		}, "\n"))
		mentions := strings.Join([]string{
			"Prefers calls. [text: ada@example.com]",
			"She likes tea. [text: Ada]",
			"list [recipient: Ada Park via Potters]",
			"paste [text: She told me: " + pasted + ", poor thing]",
			"phone [text: Call 555 0100 about the van]",
			"reply [recipient: Ada Park ada@example.com]",
		}, "\n")
		equal(t, "mentions", listed(plan.Preview().Mentions), mentions)

		report, err := plan.Run(t.Context())
		s.must(err)
		equal(t, "mentions in the report", listed(report.Mentions), mentions)
		equal(t, "changes in the report", len(report.Changes), 0)
		equal(t, "the paste stays", strings.Contains(s.stored("paste").Text, pasted), true)
		equal(t, "memories", len(s.memories()), 3)
	})
}

func TestMemoriesUnderAPersonsIDsAreListed(t *testing.T) {
	s := newSite(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	theirs := letter("theirs", 1, "apark", secret)
	theirs.From.Name = ""
	s.sync("in", "", theirs)
	id := model.NamespaceOf(s.Name()).Person(theirs.From.Address).String()
	s.remember("bot", memory.Input{Text: "By id.", Metadata: map[string]string{"user_id": id}})
	s.remember("bot", memory.Input{Text: "By login.", Metadata: map[string]string{"user_id": "apark"}})
	s.remember("bot", memory.Input{Text: "Another's.", Metadata: map[string]string{"user_id": "bpark"}})
	mentions := s.prepare(forget.Target{Type: "person", ID: theirs.From.Address}).Preview().Mentions
	equal(t, "mentions", listed(mentions), "By id. [text: "+id+"]\nBy login. [text: apark]")
}

func TestAnErasureCanBeCompleted(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := withMentions(t, store)
		target := ada
		target.Include = []string{s.stored("reply").ID.String()}
		target.Redact = []string{forget.All}
		plan := s.prepare(target)
		equal(t, "mentions left", listed(plan.Preview().Mentions), "")
		equal(t, "effect", s.run(plan, nil), forget.Effect{Messages: 2, Redacted: 3, Memories: 1, MemoriesRedacted: 2})
		s.lacks("quokkapox", "three weeks", "ada@", "ada park", "elm road", "0100")
		equal(t, "the paste", s.stored("paste").Text, "She told me: [forgotten], poor thing.")
		equal(t, "another Ada", s.stored("other").Text, "Ada is a programming language.")
	})
}

func TestMentionsCanBeIncludedAfterwards(t *testing.T) {
	s := withMentions(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	s.run(s.prepare(ada), nil)
	target := ada
	target.Include = []string{forget.All}
	equal(t, "effect", s.run(s.prepare(target), nil), forget.Effect{Messages: 4, Memories: 2})
	equal(t, "memories", fmt.Sprint(s.memories()), "[The van is blue.]")
	s.lacks("ada@", "ada park", "three weeks", "elm road", "0100")
}

func TestALaterRunStillKnowsTheirName(t *testing.T) {
	s := withMentions(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	target := ada
	target.Include = []string{s.stored("reply").ID.String()} // The last mail with her address goes.
	s.run(s.prepare(target), nil)
	s.run(s.prepare(forget.Target{Type: "person", ID: ada.ID, Redact: []string{forget.All}}), nil)
	s.lacks("ada park", "three weeks")
}

func TestAnAnswerStaysListedWhenItIsRedacted(t *testing.T) {
	s := withMentions(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	target := ada
	target.Redact = []string{forget.All}
	equal(t, "mentions left", listed(s.prepare(target).Preview().Mentions), "reply")
}

func TestQuotesOfTheirUnstoredMailAreListed(t *testing.T) {
	followUp := letter("follow-up", 2, "ada", "Any news?", letter("unstored", 1, "ada", "My account is\nDE89 3704 quokkapox"))
	s := newSite(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	s.sync("in", "", followUp, letter("reply", 3, "ben", "Not yet.", followUp))
	s.run(s.prepare(forget.Target{Type: "person", ID: ada.ID, Redact: []string{forget.All}}), nil)
	s.lacks("quokkapox")
}

func TestAMemoryWithManyMentionsCanBeRedacted(t *testing.T) {
	metadata := map[string]string{"email": "ada@example.com", "name": "ada Tester", "first": "Ada", "phone": "555 0100"}
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := newSite(t, store)
		s.sync("in", "", letter("theirs", 1, "ada", secret))
		for i := range 10 {
			s.remember("bot", memory.Input{Text: fmt.Sprint("Placed order ", i), Metadata: metadata})
		}
		target := ada
		target.Redact = []string{forget.All}
		plan := s.prepare(target)
		equal(t, "the approval of a second preview", forget.Approval(s.prepare(target)), forget.Approval(plan))
		equal(t, "effect", s.run(plan, nil), forget.Effect{Messages: 1, MemoriesRedacted: 10})
		s.lacks("ada@", "555 0100")
	})
}

func TestRedactedFactsStayApart(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := newSite(t, store)
		s.sync("in", "", letter("hers", 1, "ada", "Hello."), letter("his", 1, "ben", "Good day."))
		for day, home := range []struct{ subject, city string }{{"Ada", "Oslo"}, {"Ada", "Rome"}, {"Ben", "Bern"}} {
			observed := time.Date(2026, 1, day+1, 0, 0, 0, 0, time.UTC)
			s.remember("bot", memory.Input{Text: "Lives in " + home.city, Subject: home.subject, Key: "home", Observed: observed})
		}
		for _, address := range []string{"ada@example.com", "ben@example.com"} {
			s.run(s.prepare(forget.Target{Type: "person", ID: address, Redact: []string{forget.All}}), nil)
			current := slices.Sorted(slices.Values(s.memories()))
			equal(t, "current memories without "+address, strings.Join(current, ", "), "Lives in Bern, Lives in Rome")
		}
	})
}

func TestBadChoicesAreRefused(t *testing.T) {
	s := withMentions(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	for want, target := range map[string]forget.Target{
		"not among the mentions":     {Include: []string{s.stored("other").ID.String()}},
		"both included and redacted": {Include: []string{forget.All}, Redact: []string{forget.All}},
		"no letters or digits":       {Phrases: []string{"?!"}},
	} {
		target.Type = ada.Type
		target.ID = ada.ID
		_, err := forget.Prepare(t.Context(), s.handle, s, admin, target)
		if !usererr.Is(err, usererr.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWhatRunsIsWhatWasPreviewed(t *testing.T) {
	theirs := letter("theirs", 1, "ada", secret)
	thread := forget.Target{Type: "thread", ID: "theirs"}
	bare := letter("bare", 2, "ben", "I quote nothing.")
	bare.InReplyTo = "theirs"
	for name, test := range map[string]struct {
		target    forget.Target
		meanwhile func(site)
		grown     bool
	}{
		"more of her mail":       {ada, func(s site) { s.sync("in", "", letter("more", 2, "ada", "Hello.")) }, true},
		"a reply that quotes it": {ada, func(s site) { s.sync("in", "", letter("reply", 2, "ben", "Oh.", theirs)) }, true},
		"a memory resting on it": {ada, func(s site) { s.remember("bot", memory.Input{Text: "Ill.", Sources: []string{"theirs"}}) }, true},
		"more of the thread":     {thread, func(s site) { s.sync("in", "", bare) }, true},
		"unrelated mail":         {ada, func(s site) { s.sync("in", "", letter("news", 2, "ben", "Hello.")) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
				s := newSite(t, store)
				s.sync("in", "", theirs)
				plan := s.prepare(test.target)
				approval := forget.Approval(plan)
				test.meanwhile(s)
				equal(t, "another approval is needed", forget.Approval(s.prepare(test.target)) != approval, test.grown)

				revision := s.Now().Revision
				_, err := plan.Run(t.Context())
				equal(t, "refused", errors.Is(err, forget.ErrGrown), test.grown)
				equal(t, "nothing was written", s.Now().Revision == revision, test.grown)
			})
		})
	}
}

func TestAPersonWhomNoCollectionKnowsIsAnError(t *testing.T) {
	store := graphtest.Open(t, t.TempDir()+"/skein.db")
	known := newSite(t, store)
	other := newSite(t, store)
	known.sync("in", "", letter("theirs", 1, "ada", secret))
	other.sync("in", "", letter("news", 1, "ben", "Hello."))
	everywhere := func(address string) ([]*forget.Plan, error) {
		target := forget.Target{Type: "person", ID: address}
		return forget.PersonEverywhere(t.Context(), known.handle, []string{known.Name(), other.Name()}, func(string) memory.Agent { return admin }, target)
	}
	_, err := everywhere("adda@example.com")
	equal(t, "a mistyped address finds nothing", errors.Is(err, forget.ErrNothing), true)

	plans, err := everywhere("ada@example.com")
	known.must(err)
	_, err = forget.RunAll(t.Context(), plans)
	known.must(err)
	equal(t, "kept out where she was unknown", other.sync("in", "", letter("old", 1, "ada", "Hello.")).Forgotten, 1)
}
