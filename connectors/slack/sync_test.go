package slack

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/connectortest"
	"github.com/skein/skein/internal/testkit/slacktest"
)

var alwaysSweep = Options{Reconcile: time.Nanosecond}

func TestConformance(t *testing.T) {
	connectortest.Run(t, func(t *testing.T) connectortest.Source {
		f := newFixture(t, Options{})
		f.workspace.CapPages(2, true)
		f.workspace.SetChannel(slacktest.Channel{ID: "C0ENG", Name: "eng"})
		add := func() (want []connectors.Message) {
			root := f.say("root")
			posts := []post{root, f.reply(root, "a"), f.reply(root, "b"), f.reply(root, "c"), f.say("d"), f.say("e"), f.workspace.Post(post{Channel: "C0ENG", Text: "f"})}
			f.workspace.Post(post{Subtype: "channel_join", Text: "joined"})
			for _, p := range posts {
				want = append(want, connectors.Message{Kind: connectors.Chat, ID: p.ID(), Text: p.Text, Editable: true})
			}
			return want
		}
		rest := add()
		edited := f.say("tpyo")
		deleted := f.reply(edited, "wrong")
		change := func() []connectors.Message {
			f.workspace.Edit(edited, "typo")
			f.workspace.Delete(deleted)
			return append(slices.Clone(rest), connectors.Message{Kind: connectors.Chat, ID: edited.ID(), Text: "typo"})
		}
		want := append(slices.Clone(rest), connectors.Message{Kind: connectors.Chat, ID: edited.ID()}, connectors.Message{Kind: connectors.Chat, ID: deleted.ID()})
		return connectortest.Source{Want: want, Add: add, Change: change, New: func() connectors.Connector {
			f.restart(Options{Token: slacktest.BotToken})
			return f.Connector
		}}
	})
}

func TestTheNewestPageShowsRecentChanges(t *testing.T) {
	f := newFixture(t, Options{})
	first := f.say("first")
	edited := f.say("tpyo")
	root := f.say("root")
	lone := f.say("lone root")
	wrong := f.reply(root, "wrong")
	only := f.reply(lone, "only reply")
	f.reply(root, "stays")
	f.sync()

	f.workspace.Edit(edited, "typo")
	for _, p := range []post{first, wrong, root, only, lone} {
		f.workspace.Delete(p)
	}
	f.reply(edited, "late")
	f.emitted = 0
	f.sync()
	f.holds("typo", "stays", "late")
	f.equal(f.emitted, 2)
}

func TestAReconciliationFindsOldChanges(t *testing.T) {
	f := newFixture(t, Options{})
	f.workspace.CapPages(2, false)
	old := f.say("old")
	root := f.say("root")
	reply := f.reply(root, "reply")
	f.say("x")
	f.say("y")
	f.sync()

	f.workspace.Edit(old, "old, edited")
	f.workspace.Edit(reply, "reply, edited")
	f.reply(old, "late")
	f.sync()
	f.holds("old", "root", "reply", "x", "y")

	f.restart(Options{Token: slacktest.BotToken, Reconcile: time.Nanosecond})
	f.emitted = 0
	f.sync()
	f.holds("old, edited", "root", "reply, edited", "x", "y", "late")
	f.equal(f.emitted, 3)
}

func TestADeletedFileLeavesItsMessage(t *testing.T) {
	f := newFixture(t, Options{})
	f.workspace.CapPages(2, false)
	files := []slacktest.File{{Name: "pay.txt", Type: "text/plain", Content: "Salaries"}}
	old := f.workspace.Post(post{Text: "old", Files: files})
	f.say("x")
	recent := f.workspace.Post(post{Text: "recent", Files: files})
	f.sync()
	f.equal(len(f.messages[old.ID()].Attachments), 1)

	f.workspace.DeleteFiles(old)
	f.workspace.DeleteFiles(recent)
	f.restart(Options{Token: slacktest.BotToken, Reconcile: time.Nanosecond})
	f.sync()
	f.equal(len(f.messages[old.ID()].Attachments), 0)
	f.equal(len(f.messages[recent.ID()].Attachments), 0)
}

func TestTheCostOfPolling(t *testing.T) {
	f := newFixture(t, Options{})
	year := time.Now().AddDate(-1, 0, 0)
	for i := range 450 {
		if root := f.workspace.Post(post{TS: slacktest.TS(year.Add(time.Duration(i) * time.Hour)), Text: "old"}); i%15 == 0 {
			f.workspace.Post(post{TS: root.TS[:11] + "999999", Thread: root.TS, Text: "old reply"})
		}
	}
	f.reply(f.say("young"), "young reply")
	f.sync()
	f.equal(len(f.messages), 482)
	f.equal(f.workspace.Calls(), map[string]int{"auth.test": 1, "conversations.list": 1, "conversations.history": 3, "conversations.replies": 31, "users.info": 2})

	f.sync()
	f.equal(f.workspace.Calls(), map[string]int{"conversations.list": 1, "conversations.history": 1})

	f.reconcile = time.Nanosecond
	f.sync()
	f.equal(f.workspace.Calls(), map[string]int{"conversations.list": 1, "conversations.history": 1 + 3, "conversations.replies": 1})
	f.equal(f.emitted, 482)
}

func TestMessagesThatAgeOutAreNotDeleted(t *testing.T) {
	f := newFixture(t, Options{})
	old := f.workspace.Post(post{TS: slacktest.TS(time.Now().AddDate(0, 0, -90)), Text: "old"})
	f.say("new")
	f.sync()
	f.workspace.Delete(old)
	f.sync()
	f.holds("old", "new")
}

func TestPollingFollowsRandomTalk(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	f := newFixture(t, alwaysSweep)
	f.workspace.CapPages(3, false)
	var posts, roots []post
	for step := range 150 {
		text := fmt.Sprint("text ", step)
		switch i := random.IntN(len(posts) + 1); {
		case i == len(posts) || step%4 == 0:
			roots = append(roots, f.say(text))
			posts = append(posts, roots[len(roots)-1])
		case random.IntN(2) == 0:
			posts = append(posts, f.reply(roots[random.IntN(min(len(roots), 5))], text))
		case posts[i].Thread != "" && random.IntN(2) == 0:
			f.workspace.Delete(posts[i])
			posts = slices.Delete(posts, i, i+1)
		default:
			f.workspace.Edit(posts[i], text)
			posts[i].Text = text
		}
		if random.IntN(15) == 0 {
			f.sync()
		}
	}
	f.sync() // This one may be taken up by new messages, and the next is sure to reconcile.
	f.sync()
	var want []string
	for _, p := range posts {
		want = append(want, p.Text)
	}
	f.holds(want...)
}

func TestSince(t *testing.T) {
	day := time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	f := newFixture(t, Options{Since: day})
	before := f.workspace.Post(post{TS: slacktest.TS(day.Add(-time.Microsecond)), Text: "before"})
	f.workspace.Post(post{TS: slacktest.TS(day), Text: "on time"})
	f.sync()
	f.complete(f.receive(f.workspace.Event(before)))
	f.holds("on time")

	f.restart(Options{Token: slacktest.BotToken})
	f.sync()
	f.holds("before", "on time")
}

func TestARenamedChannelIsNotReadAgain(t *testing.T) {
	f := newFixture(t, Options{})
	f.say("hello")
	f.sync()
	f.workspace.SetChannel(slacktest.Channel{ID: slacktest.General, Name: "town-hall"})
	f.sync()
	f.equal(f.emitted, 1)
}

func TestSinceReadsEveryPageAfterIt(t *testing.T) {
	since := time.Now().Add(-2 * time.Hour)
	f := newFixture(t, Options{Since: since})
	f.workspace.CapPages(2, false)
	for i := range 5 {
		f.workspace.Post(post{TS: slacktest.TS(since.AddDate(-1-i, 0, 0)), Text: "too old"})
	}
	f.sync()
	f.holds()
	f.equal(f.workspace.Calls()["conversations.history"], 1)

	for _, text := range []string{"a", "b", "c", "d", "e"} {
		f.say(text)
	}
	f.sync()
	f.holds("a", "b", "c", "d", "e")
	f.say("f")
	f.sync()
	f.holds("a", "b", "c", "d", "e", "f")
}

func TestSinceKeepsLaterRepliesToEarlierThreads(t *testing.T) {
	since := time.Now().Add(-2 * time.Hour)
	daysBefore := func(n int) string { return slacktest.TS(since.AddDate(0, 0, -n)) }
	f := newFixture(t, Options{Since: since})
	f.workspace.CapPages(2, false)
	busy := f.workspace.Post(post{TS: daysBefore(30), Text: "early root"})
	f.workspace.Post(post{TS: daysBefore(29), Thread: busy.TS, Text: "early reply"})
	quiet := f.workspace.Post(post{TS: daysBefore(20), Text: "early root"})
	f.workspace.Post(post{TS: daysBefore(19), Thread: quiet.TS, Text: "early reply"})
	f.say("a")
	f.say("b")
	late := f.reply(busy, "late reply")
	f.sync()
	f.holds("a", "b", "late reply")
	f.equal(f.workspace.Calls()["conversations.replies"], 1)

	f.workspace.Delete(late)
	f.reconcile = time.Nanosecond
	f.sync()
	f.holds("a", "b")
}
