package service

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/testkit/governtest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// A changeFollower reads changes as a client does, with a stored key.
type changeFollower struct {
	t       graphtest.T
	session *Session
	cursor  string
}

func newChangeFollower(t graphtest.T, svc *Service, terms keys.Terms, grants ...string) *changeFollower {
	terms.Agent = cmp.Or(terms.Agent, "agent")
	terms.Grants = grantsOf(grants...)
	key, _, err := keys.Create(t.Context(), svc.handle().System(), audit.Actor{By: audit.Local}, terms)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return &changeFollower{t: t, session: svc.newSession(key)}
}

func (f *changeFollower) read(limit int, q ChangeQuery) *ChangeList {
	f.t.Helper()
	list, err := f.session.Changes(f.t.Context(), Request{Cursor: f.cursor, Limit: limit}, q)
	if err != nil || list.NextCursor == "" {
		f.t.Fatalf("Changes = %+v, %v", list, err)
	}
	f.cursor = list.NextCursor
	return list
}

// expect reads a page, in which a change is spelt as its type and its Message-ID or status.
func (f *changeFollower) expect(q ChangeQuery, want string) {
	f.t.Helper()
	var lines []string
	for _, c := range f.read(0, q).Changes {
		lines = append(lines, strings.TrimSpace(strings.TrimPrefix(string(c.Type), "message.")+" "+c.MessageID+c.Status))
	}
	if got := strings.Join(lines, ", "); got != want {
		f.t.Fatalf("%s with %s gets %q, want %q", f.session.key.Agent, f.session.key.Reach(), got, want)
	}
}

func mailBy(sender, id string, references ...string) connectors.Message {
	m := graphtest.Mail(id, "The text of "+id, references...)
	m.From = connectors.Address{Address: sender + "@example.com"}
	return m
}

var onlyBob = keys.Terms{Only: "bob@example.com"}

func TestWhoIsToldOfWhichChange(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := governtest.NewCollection(t, s)
		svc := newService(s)
		admin := newChangeFollower(t, svc, keys.Terms{Vault: true}, c.Name()+"=admin")
		reader := newChangeFollower(t, svc, keys.Terms{}, c.Name()+"=read")
		narrowed := newChangeFollower(t, svc, onlyBob, c.Name()+"=read")

		spam := mailBy("bob", "spam")
		spam.Verdict = "spam"
		labelled := mailBy("bob", "reply", "parent")
		labelled.Sighting.Labels = []string{"work"}
		say := func(text string) func() {
			line := graphtest.Line("line", 1, text)
			line.From.Address = onlyBob.Only
			return func() { c.Add(line) }
		}
		var latest model.ID
		remember := func(in memory.Input) func() { return func() { latest = c.Remember(in) } }
		forgetMemory := func() { c.Forget("memory", latest.String()) }
		const written = "memory.written current"
		for _, step := range []struct {
			write                   func()
			admin, reader, narrowed string
		}{
			{func() { c.Add(mailBy("bob", "reply", "parent")) }, "added reply", "added reply", "added reply"},
			{func() { c.Add(mailBy("ada", "parent")) }, "added parent, changed reply", "added parent, changed reply", ""},
			{func() { c.Add(labelled) }, "changed reply", "changed reply", ""},
			{say("Ten."), "added line", "added line", "added line"},
			{say("Twelve."), "changed line", "changed line", "changed line"},
			{func() { c.Add(spam) }, "held", "", ""},
			{func() { c.Release("spam") }, "added spam", "added spam", "added spam"},
			{func() { c.Hold("spam") }, "held", "held", ""},
			{func() { c.Forget("message", "spam") }, "removed", "", ""},
			{remember(memory.Input{Text: "Bob likes mugs.", Sources: []string{"reply"}}), written, written, written},
			{func() { c.Hold(latest.String()) }, "memory.written held", "memory.written held", ""},
			{forgetMemory, "memory.removed", "", ""},
			{remember(memory.Input{Text: "Ada likes tea.", Sources: []string{"parent"}}), written, written, ""},
			{forgetMemory, "memory.removed", "memory.removed", ""},
			{remember(memory.Input{Text: "I distrust Bob.", Visibility: "agent", Sources: []string{"reply"}}), written, "", ""},
			{forgetMemory, "memory.removed", "", ""},
			{remember(memory.Input{Text: "The safe is behind the picture.", Type: memory.Vault}), written, "", ""},
			{forgetMemory, "memory.removed", "", ""},
			{func() { c.Forget("message", "reply") }, "moved parent, removed", "moved parent, removed", ""},
		} {
			step.write()
			admin.expect(ChangeQuery{}, step.admin)
			reader.expect(ChangeQuery{}, step.reader)
			narrowed.expect(ChangeQuery{}, step.narrowed)
		}

		admin.cursor = ""
		history, err := json.Marshal(admin.read(0, ChangeQuery{}))
		if err != nil || !strings.Contains(string(history), `"parent"`) || strings.Contains(string(history), `"reply"`) || strings.Contains(string(history), `"spam"`) {
			t.Errorf("the changes from the start must have what is left, and nothing of the forgotten: %s", history)
		}
	})
}

func TestANarrowedKeyIsToldWhenALaterCopyBringsMailIntoItsView(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		svc := newService(s)
		narrowedTo := func(party string) *changeFollower {
			return newChangeFollower(t, svc, keys.Terms{Only: party}, c.Name()+"=read")
		}
		sender := narrowedTo("ada@example.com")
		blind := narrowedTo("carol@example.org")
		blindDomain := narrowedTo("@example.org")
		newMail := ChangeQuery{Types: []string{string(model.MessageAdded)}}

		m := mailBy("ada", "offer")
		m.Partial = true
		c.Add(m)
		sender.expect(ChangeQuery{}, "added offer")
		blind.expect(newMail, "")
		blindDomain.expect(ChangeQuery{}, "")

		m.Partial = false
		m.Bcc = []connectors.Address{{Address: "carol@example.org"}}
		c.Add(m)
		sender.expect(ChangeQuery{}, "")
		blind.expect(newMail, "added offer")
		blindDomain.expect(ChangeQuery{}, "added offer")
	})
}

func TestPagesOfChangesHaveEachMessageOnceInOrder(t *testing.T) {
	s := graphtest.Open(t, filepath.Join(t.TempDir(), "skein.db"))
	svc := newService(s)
	graphtest.CheckProperty(t, 20, 0, func(t *rapid.T) {
		collections := []graphtest.Collection{s.NewCollection(t), s.NewCollection(t), s.NewCollection(t)}
		follower := newChangeFollower(t, svc, onlyBob, collections[0].Name()+"=read", collections[1].Name()+"=read")
		var got, want []string
		// readSome keeps only a part of the page, as an answer within a budget does.
		readSome := func() (more bool) {
			list := follower.read(rapid.IntRange(1, 4).Draw(t, "limit"), ChangeQuery{})
			kept := rapid.IntRange(min(1, len(list.Changes)), len(list.Changes)).Draw(t, "kept")
			for _, c := range list.Changes[:kept] {
				got = append(got, c.MessageID)
			}
			follower.cursor = list.CursorAfter(kept)
			return list.More || kept < len(list.Changes)
		}
		for i := range 15 {
			in := rapid.IntRange(0, 2).Draw(t, "collection")
			sender := rapid.SampledFrom([]string{"ada", "bob"}).Draw(t, "sender")
			collections[in].Add(mailBy(sender, fmt.Sprint(i)))
			if in < 2 && sender == "bob" {
				want = append(want, fmt.Sprint(i))
			}
			if rapid.IntRange(0, 4).Draw(t, "reads") == 0 {
				readSome()
			}
		}
		for more := true; more; {
			more = readSome()
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestACursorOfChangesWorksOnlyInItsScope(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		a := s.NewCollection(t).Name() + "=read"
		b := s.NewCollection(t).Name() + "=read"
		cursor := newChangeFollower(t, newService(s), keys.Terms{}, a, b).read(0, ChangeQuery{}).NextCursor
		restarted := newService(s)
		otherStore := newService(graphtest.Open(t, filepath.Join(t.TempDir(), "skein.db")))
		for name, tc := range map[string]struct {
			session *Session
			cursor  string
			want    string
		}{
			"another key, after a restart": {sessionWith(restarted, keys.Terms{}, b, a), cursor, "ok"},
			"fewer collections":            {sessionWith(restarted, keys.Terms{}, a), cursor, "start again"},
			"a narrowed key":               {sessionWith(restarted, onlyBob, a, b), cursor, "start again"},
			"another store":                {sessionWith(otherStore, keys.Terms{}, a, b), cursor, "start again"},
			"cut short":                    {sessionWith(restarted, keys.Terms{}, a, b), cursor[:61], "start again"},
			"nonsense":                     {sessionWith(restarted, keys.Terms{}, a, b), "cat", "invalid"},
		} {
			_, err := tc.session.Changes(t.Context(), Request{Cursor: tc.cursor}, ChangeQuery{})
			if !strings.Contains(outcome(err), tc.want) || err != nil && Mistake(err) == nil {
				t.Errorf("%s: %v, want %s", name, err, tc.want)
			}
		}
	})
}

func changesOnFakeClock(t *testing.T, test func(t *testing.T, svc *Service, c graphtest.Collection)) {
	synctest.Test(t, func(t *testing.T) {
		location := filepath.Join(t.TempDir(), "skein.db")
		// The writer has the file open by itself, as another process would.
		test(t, newService(graphtest.Open(t, location)), graphtest.Open(t, location).NewCollection(t))
	})
}

func TestAPrunedCursorIsAnErrorAndTheStartHasEveryMessage(t *testing.T) {
	changesOnFakeClock(t, func(t *testing.T, svc *Service, c graphtest.Collection) {
		const day = 24 * time.Hour
		late := newChangeFollower(t, svc, keys.Terms{}, c.Name()+"=read")
		quiet := newChangeFollower(t, svc, onlyBob, c.Name()+"=read")
		late.expect(ChangeQuery{}, "")
		quiet.expect(ChangeQuery{}, "")
		c.Add(mailBy("ada", "old"))
		time.Sleep(day)
		quiet.expect(ChangeQuery{}, "")
		time.Sleep(store.FeedRetention)
		c.Add(mailBy("bob", "new"))

		quiet.expect(ChangeQuery{}, "added new") // Its cursor had passed the mail that it may not see.
		_, err := late.session.Changes(t.Context(), Request{Cursor: late.cursor}, ChangeQuery{})
		if !usererr.Is(err, usererr.Conflict) || !strings.Contains(err.Error(), "start again without a cursor") {
			t.Errorf("a pruned cursor gives %v", err)
		}
		late.cursor = ""
		if list := late.read(0, ChangeQuery{}); len(list.Changes) != 2 || list.More {
			t.Errorf("from the start: %+v", list)
		}
		for since, notice := range map[string]string{"7d": "", "40d": incompleteNotice} {
			late.cursor = ""
			if list := late.read(0, ChangeQuery{Since: since}); len(list.Changes) != 1 || list.Notice != notice {
				t.Errorf("since %s: %+v", since, list)
			}
		}
	})
}

func TestWhenAWaitForChangesEnds(t *testing.T) {
	changesOnFakeClock(t, func(t *testing.T, svc *Service, c graphtest.Collection) {
		stopping := make(chan struct{})
		svc.Stopping = stopping
		c.Add(mailBy("bob", "before"))
		follower := newChangeFollower(t, svc, onlyBob, c.Name()+"=read")
		follower.expect(ChangeQuery{Since: "now"}, "")
		const eventAfter = 2 * time.Second
		wait := func(event func(), want string, earliest time.Duration) {
			t.Helper()
			began := time.Now()
			time.AfterFunc(eventAfter, event)
			follower.expect(ChangeQuery{Wait: time.Hour}, want)
			if took := time.Since(began); took < earliest || took > earliest+2*feedPollInterval {
				t.Errorf("the wait for %q took %v, want %v", want, took, earliest)
			}
		}
		wait(func() { c.Add(mailBy("bob", "mine")) }, "added mine", eventAfter)
		before := follower.cursor
		wait(func() { c.Add(mailBy("ada", "hidden")) }, "", MaxWait)
		if follower.cursor != before {
			t.Error("hidden mail changed the cursor")
		}
		wait(func() { close(stopping) }, "", eventAfter)
	})
}

func TestAKeyThatIsRevokedWhileItWaitsGetsNothing(t *testing.T) {
	changesOnFakeClock(t, func(t *testing.T, svc *Service, c graphtest.Collection) {
		session := newChangeFollower(t, svc, keys.Terms{}, c.Name()+"=read").session
		time.AfterFunc(time.Second, func() {
			if err := keys.Revoke(t.Context(), svc.handle().System(), audit.Actor{By: audit.Local}, session.key.ID); err != nil {
				t.Error(err)
			}
			c.Add(mailBy("ada", "late"))
		})
		list, err := session.Changes(t.Context(), Request{}, ChangeQuery{Wait: MaxWait})
		if list != nil || !errors.Is(err, keys.ErrUnknown) {
			t.Errorf("Changes = %+v, %v", list, err)
		}
	})
}
