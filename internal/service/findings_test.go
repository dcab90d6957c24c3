package service

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/internal/domain/export"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/testkit/graphtest"
)

const (
	potter   = "ada@pottery.example"
	customer = "ben@cafe.example"
	glazer   = "cleo@glazes.example"
)

func shopMail(id string, day int, from, to, text string, references ...string) connectors.Message {
	names := map[string]string{potter: "Ada Park", customer: "Ben Okoro", glazer: "Cleo Park"}
	m := graphtest.Mail(id, text, references...)
	m.Subject = "About " + id
	m.Date = time.Date(2026, 1, day, 9, 0, 0, 0, time.UTC)
	m.From = connectors.Address{Address: from, Name: names[from]}
	m.To = []connectors.Address{{Address: to, Name: names[to]}}
	return m
}

// A shop has some mail with tasks, and an admin's session.
type shop struct {
	*testing.T
	graphtest.Collection
	svc   *Service
	admin *Session
}

func eachShop(t *testing.T, test func(shop)) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		c.Add(
			shopMail("invoice", 5, customer, potter, "Could you send me invoice 2041 by Friday?"),
			shopMail("samples", 6, customer, potter, "I will send you the logo on Monday."),
			shopMail("glaze", 7, potter, glazer, "Could you check the glaze for invoice 2041?"),
			shopMail("others", 8, glazer, customer, "Could you call me about the tiles?"),
		)
		svc := newService(s)
		test(shop{T: t, Collection: c, svc: svc, admin: sessionWith(svc, keys.Terms{}, c.Name()+"=admin")})
	})
}

func (s shop) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s shop) key(terms keys.Terms) *Session {
	return sessionWith(s.svc, terms, s.Collection.Name()+"=read")
}

func (s shop) tasks(session *Session, f TaskFilter) []Task {
	s.Helper()
	list, err := session.Tasks(s.Context(), Request{}, f)
	s.must(err)
	return list.Tasks
}

func (s shop) brief(session *Session, name string) *Brief {
	s.Helper()
	b, err := session.Brief(s.Context(), Request{}, name)
	s.must(err)
	return b
}

// from checks which messages some tasks are from.
func (s shop) from(what string, tasks []Task, want string) {
	s.Helper()
	var got []string
	for _, t := range tasks {
		got = append(got, t.MessageID)
	}
	if strings.Join(got, " ") != want {
		s.Errorf("%s are from %q, want %q", what, got, want)
	}
}

func TestTasksAreListedFromTheOwnersSide(t *testing.T) {
	eachShop(t, func(s shop) {
		s.from("without an own address, the tasks", s.tasks(s.admin, TaskFilter{}), "others glaze samples invoice")
		if _, err := s.admin.Tasks(s.Context(), Request{}, TaskFilter{Owed: OwedByMe}); !errors.Is(err, errNoOwnAddress) {
			s.Errorf("by_me without an own address gives %v", err)
		}
		_, err := s.admin.EditPolicy(s.Context(), "", OwnAddresses.Add(potter))
		s.must(err)
		friday, err := ParseDueBy("2026-01-09")
		s.must(err)
		for filter, want := range map[TaskFilter]string{
			{}:                     "glaze samples invoice",
			{Owed: OwedByMe}:       "invoice",
			{Owed: OwedToMe}:       "glaze samples",
			{Owed: "anyone"}:       "others glaze samples invoice",
			{Kind: "promise"}:      "samples",
			{DueBy: friday}:        "invoice",
			{With: glazer}:         "others glaze",
			{With: "cafe"}:         "others samples invoice",
			{With: "invoice 2041"}: "glaze invoice",
			{Status: "closed"}:     "",
		} {
			s.from(fmt.Sprintf("the tasks of %+v", filter), s.tasks(s.admin, filter), want)
		}
	})
}

func TestPagesOfTasksEndWithThoseDatedInTheFuture(t *testing.T) {
	eachShop(t, func(s shop) {
		for n, id := range []string{"far", "further"} {
			spam := shopMail(id, 1, "eve@elsewhere.example", potter, "Could you send me your price list, "+id+"?")
			spam.Date = time.Now().AddDate(1+n, 0, 0)
			s.Add(spam)
		}
		var all []Task
		for r := (Request{Limit: 1}); len(all) < 10; {
			page, err := s.admin.Tasks(s.Context(), r, TaskFilter{})
			s.must(err)
			all = append(all, page.Tasks...)
			if page.NextCursor == "" {
				break
			}
			r.Cursor = page.NextCursor
		}
		s.from("the pages", all, "others glaze samples invoice further far")
	})
}

func TestAnAnswerIsAGuessAndAVerdictIsNot(t *testing.T) {
	eachShop(t, func(s shop) {
		s.Add(shopMail("sent", 9, potter, customer, "Here is the invoice that you asked for.", "invoice"))
		answered := s.tasks(s.admin, TaskFilter{Status: "answered"})
		s.from("the answered tasks", answered, "invoice")
		if len(answered) != 1 || !answered[0].Guess {
			s.Fatalf("the answered tasks are %+v, want one guess", answered)
		}
		reopened, err := s.admin.ReopenTask(s.Context(), "", answered[0].ID.String())
		s.must(err)
		if reopened.Guess || reopened.Verdict == nil || !strings.HasPrefix(reopened.Verdict.By, "agent/") {
			s.Errorf("the reopened task is %+v", reopened)
		}
		s.from("the open tasks", s.tasks(s.admin, TaskFilter{}), "others glaze samples invoice")
		_, err = s.admin.CloseTask(s.Context(), "", reopened.ID.String())
		s.must(err)
		s.from("the closed tasks", s.tasks(s.key(keys.Terms{Only: customer}), TaskFilter{Status: "closed"}), "invoice")
	})
}

func TestANarrowedKeysTasksAndBriefsAreThoseOfItsOwnMail(t *testing.T) {
	eachShop(t, func(s shop) {
		const dan = "dan@tiles.example"
		copied := shopMail("copied", 8, customer, potter, "Could you send me invoice 2041 again?")
		copied.Cc = []connectors.Address{{Address: dan}}
		s.Add(copied)
		narrowed := s.key(keys.Terms{Only: dan})
		s.from("the narrowed key's tasks", s.tasks(narrowed, TaskFilter{}), "copied")
		seen := func() []any {
			entities, err := narrowed.Entities(s.Context(), Request{}, "", "e")
			s.must(err)
			return []any{
				s.tasks(narrowed, TaskFilter{}), s.tasks(narrowed, TaskFilter{Status: "all"}), entities,
				s.brief(narrowed, "invoice 2041"), s.brief(narrowed, potter), s.brief(narrowed, "pottery.example"),
			}
		}
		before := seen()
		s.Add(shopMail("aside", 9, potter, customer, "Here is invoice 2041, with order 7731. Could you file it?", "copied"))
		s.from("the answered tasks", s.tasks(s.admin, TaskFilter{Status: "answered"}), "copied")
		if diff := cmp.Diff(before, seen()); diff != "" {
			s.Errorf("hidden mail shows (-before +after):\n%s", diff)
		}
		if _, err := narrowed.Brief(s.Context(), Request{}, "order 7731"); outcome(err) != "not found" {
			s.Errorf("the brief on a hidden reference gives %v", err)
		}
	})
}

func TestABriefHasFactsTasksThreadsAndPeople(t *testing.T) {
	eachShop(t, func(s shop) {
		for _, in := range []memory.Input{
			{Text: "Ben Okoro runs the cafe."},
			{Text: "Prefers blue.", User: customer},
			{Text: "Ben Okoro pays late.", User: glazer},
			{Text: "Invoice 2041 is for 200 mugs."},
		} {
			_, err := s.admin.Remember(s.Context(), "", in)
			s.must(err)
		}
		hasFacts := func(b *Brief, want ...string) {
			s.Helper()
			var got []string
			for _, m := range b.Facts {
				got = append(got, m.Text)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				s.Errorf("facts (-want +got):\n%s", diff)
			}
		}
		person := s.brief(s.admin, "Ben Okoro")
		hasFacts(person, "Prefers blue.", "Ben Okoro runs the cafe.")
		s.from("the tasks that Ben owes", person.Owes, "others samples")
		s.from("the tasks that Ben is owed", person.IsOwed, "invoice")
		hasFacts(s.brief(s.key(keys.Terms{User: potter}), customer), "Ben Okoro runs the cafe.")

		organisation := s.brief(s.admin, "Cafe")
		s.from("the tasks that the cafe owes", organisation.Owes, "others samples")
		if len(organisation.People) != 1 || organisation.People[0].Address.Address != customer {
			s.Errorf("the cafe's people are %+v", organisation.People)
		}

		reference := s.brief(s.admin, "INV-2041")
		hasFacts(reference, "Invoice 2041 is for 200 mugs.")
		s.from("the invoice's tasks", reference.Tasks, "glaze invoice")
		if len(reference.People) != 3 || len(reference.Threads) != 2 || !strings.Contains(reference.Threads[0].Evidence, "check the glaze") {
			s.Errorf("around the invoice is %+v", reference.Surroundings)
		}

		_, err := s.admin.Brief(s.Context(), Request{}, "Park")
		if ambiguous, is := errors.AsType[*AmbiguousError](err); !is || len(ambiguous.Choices) != 2 {
			s.Errorf("a name that two people have gives %v", err)
		}
	})
}

func TestExpertsAreThoseWhoReplyAndNotThoseWhoAsk(t *testing.T) {
	eachShop(t, func(s shop) {
		for n, helper := range []string{glazer, glazer, potter} {
			id := fmt.Sprint("kiln", n)
			s.Add(shopMail(id, 10, customer, helper, "The kiln stops early, time "+id),
				shopMail(id+" reply", 11, helper, customer, "Change the relay of the kiln, time "+id, id),
				shopMail(id+" thanks", 12, customer, helper, "The kiln works, time "+id, id))
		}
		s.Add(shopMail("tiles", 13, "dan@tiles.example", glazer, "Tomorrow suits me.", "others"))
		list, err := s.admin.Experts(s.Context(), Request{}, "kiln")
		s.must(err)
		var got []string
		for _, e := range list.Experts {
			got = append(got, fmt.Sprint(e.Address.Address, " ", e.Threads))
		}
		if diff := cmp.Diff([]string{glazer + " 2", potter + " 1"}, got); diff != "" {
			s.Errorf("experts (-want +got):\n%s", diff)
		}
	})
}

func TestADueDateIsReadOnTheSendersClock(t *testing.T) {
	s := graphtest.Open(t, t.TempDir()+"/skein.db")
	c := s.NewCollection(t)
	// It is 6 January in UTC when both are written.
	const mail = "From: ben@cafe.example\nTo: ada@pottery.example\nMessage-ID: <mail>\nDate: Mon, 5 Jan 2026 19:00:00 -0800\n\n" +
		"Could you send the mugs tomorrow?\n"
	const line = `{"message_id": "line", "date": "2026-01-05T19:00:00-08:00", "from": "ben@cafe.example", "text": "Could you call me tomorrow?"}`
	folder := t.TempDir()
	for name, content := range map[string]string{"a.eml": mail, "b.jsonl": line} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := c.Sync(&files.Connector{Paths: []string{filepath.Join(folder, "a.eml"), filepath.Join(folder, "b.jsonl")}}); err != nil {
		t.Fatal(err)
	}
	tuesday, _ := ParseDueBy("2026-01-06")
	list, err := sessionWith(newService(s), keys.Terms{}, c.Name()+"=read").Tasks(t.Context(), Request{}, TaskFilter{DueBy: tuesday})
	if err != nil || len(list.Tasks) != 2 {
		t.Fatalf("the tasks that are due by Tuesday are %+v, %v", list, err)
	}
	for _, task := range list.Tasks {
		if due := task.Due.Format(time.RFC3339); due != "2026-01-06T23:59:59-08:00" {
			t.Errorf("%s is due %s", task.MessageID, due)
		}
	}
}

func TestAnImportedVerdictClosesATaskThatWasFoundBefore(t *testing.T) {
	eachShop(t, func(s shop) {
		importInto := func(c graphtest.Collection) {
			path := filepath.Join(s.TempDir(), "export.jsonl")
			var lines bytes.Buffer
			s.must(export.Write(s.Context(), s.Collection, &lines, func(int) {}))
			s.must(os.WriteFile(path, lines.Bytes(), 0o600))
			_, err := c.Sync(&files.Connector{Paths: []string{path}})
			s.must(err)
		}
		other := graphtest.Store{Store: s.Store}.NewCollection(s.T)
		theirs := sessionWith(s.svc, keys.Terms{}, other.Name()+"=read")
		importInto(other)
		s.from("the imported tasks", s.tasks(theirs, TaskFilter{}), "others glaze samples invoice")
		_, err := s.admin.CloseTask(s.Context(), "", s.tasks(s.admin, TaskFilter{})[0].ID.String())
		s.must(err)
		importInto(other)
		s.from("the closed tasks", s.tasks(theirs, TaskFilter{Status: "closed"}), "others")
	})
}
