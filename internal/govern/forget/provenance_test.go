package forget_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/graphtest"
)

const rule = "Never promise a refund of more than one hundred euros without asking a manager first."

func (s site) pinRule() {
	s.t.Helper()
	_, err := s.queue.Memories.Remember(s.t.Context(), admin, memory.Input{Text: rule, Pinned: true}, lookup.Stored)
	s.must(err)
}

func TestOthersKeepTheSameWords(t *testing.T) {
	const cancel = "I would like to cancel my subscription."
	var customers, answers []connectors.Message
	for i, name := range []string{"ada", "ben", "cy", "dee"} {
		m := letter(name, i+1, name, cancel)
		m.Subject = "Cancel my subscription"
		customers = append(customers, m)
		answers = append(answers, letter("to-"+name, i+2, "support", "It is done.", m))
	}
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := newSite(t, store)
		s.sync("in", "", customers[:3]...)
		s.sync("in", "", answers[:3]...)
		s.forget("person", "ada@example.com")
		s.sync("in", "", customers[3], answers[3])
		s.isWhole(customers[1:]...)
		s.isWhole(answers[1:]...)
		m := s.stored("to-ada")
		equal(t, "the answer to her", m.Subject+"\n"+m.Text, "Re: [forgotten]\nIt is done.\n\n[forgotten] wrote:\n> [forgotten].")
	})
}

func TestForgettingAStrangerTakesOnlyTheirMail(t *testing.T) {
	const line = "Please find the invoice attached to this email."
	ours := letter("ours", 10, "ada", line+"\nThe purchase order is for two hundred blue mugs, to be delivered by the end of February.")
	ours.Subject = "Purchase order"
	ours.From.Name = "Ada Park"
	ours.Attachments = attachment("contract.txt", "The pottery shall deliver two hundred mugs at eleven euros and ninety cents each.")
	reply := letter("reply", 11, "ben", "Agreed.", ours)
	forward := forwarded("forward", 12, "ben", ours)

	for name, dress := range map[string]func(*connectors.Message){
		"held, with a common line": func(m *connectors.Message) {
			m.Text = line
			m.Verdict = "spam"
		},
		"named like our subject": func(m *connectors.Message) { m.From.Name = "Purchase Order" },
		"named like one of us":   func(m *connectors.Message) { m.From.Name = "Ada Park" },
		"repeating a rule":       func(m *connectors.Message) { m.Text = rule },
		"backdated, with our text": func(m *connectors.Message) {
			m.Subject = ours.Subject
			m.Text = ours.Text
			m.Attachments = ours.Attachments
		},
		"answering with our text": func(m *connectors.Message) {
			m.InReplyTo = ours.ID
			m.Text = ours.Text
		},
		"under our mail's id": func(m *connectors.Message) {
			m.ID = ours.ID
			m.Subject = ours.Subject
			m.Text = ours.Text
		},
	} {
		t.Run(name, func(t *testing.T) {
			spam := letter("spam", 1, "mal", "Buy now.")
			dress(&spam)
			spam.OwnText = spam.Text
			graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
				s := newSite(t, store)
				s.pinRule()
				s.remember("bot", memory.Input{Text: "Ada Park signs each purchase order.", Subject: "Ada Park"})
				s.sync("in", "", ours, reply, forward, spam)
				equal(t, "effect", s.forget("person", "mal@example.com").Redacted, 0)
				s.isWhole(ours, reply, forward)
				equal(t, "memories", len(s.memories()), 2)
				equal(t, "placeholders in memories", strings.Contains(fmt.Sprint(s.memories()), "forgotten"), false)
			})
		})
	}
}

func TestARuleOutlastsWhoeverRepeatedIt(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := newSite(t, store)
		s.pinRule()
		s.sync("in", "", letter("echo", 1, "ada", rule))
		s.remember("bot", memory.Input{Text: rule, Sources: []string{"echo"}})
		s.forget("person", "ada@example.com")
		equal(t, "memories", fmt.Sprint(s.memories()), "["+rule+"]")
	})
}

func TestRetentionEditsNothingThatStays(t *testing.T) {
	old := letter("old", 1, "ada", rule)
	recent := letter("recent", 2, "ben", "Understood.", old)
	recent.Date = model.Now()
	graphtest.EachStore(t, func(t *testing.T, st graphtest.Store) {
		s := newSite(t, st)
		s.pinRule()
		s.sync("in", "", old, recent)
		s.remember("bot", memory.Input{Text: "Ada knows the rule.", Sources: []string{"old"}})
		s.remember("bot", memory.Input{Text: "Both know the rule.", Sources: []string{"old", "recent"}})
		s.setRetention(30)
		equal(t, "effect", s.forget("expired", ""), forget.Effect{Messages: 1, Memories: 1})
		equal(t, "kept out", s.sync("again", "", old).Forgotten, 1)
		equal(t, "threads", s.shape(), "recent -> (old) in recent")
		s.isWhole(recent)
		equal(t, "memories", len(s.memories()), 2)
		tombstones, err := s.Records(t.Context(), store.RecordQuery{Kind: model.TombstoneRecord, Scan: true})
		s.must(err)
		equal(t, "tombstones", len(tombstones), 0)
	})
}

// Each of these quotes the secret, and is tied to its mail in another way.
func TestWhatPointsAtForgottenMailLosesItsQuotes(t *testing.T) {
	theirs := letter("theirs", 1, "ada", secret)
	theirs.To = []connectors.Address{{Address: "ben@example.com"}}
	quoting := func(id string, day int, parent string) connectors.Message {
		m := letter(id, day, "ben", "Noted by "+id+".")
		m.Text += "\n\n> " + strings.ReplaceAll(secret, "\n", "\n> ")
		m.InReplyTo = parent
		return m
	}
	silent := letter("silent", 2, "cy", "I quote nothing.")
	silent.InReplyTo = "theirs"
	headerless := quoting("headerless", 3, "")
	headerless.Subject = "Re: " + theirs.Subject
	headerless.To = []connectors.Address{theirs.From}
	attached := letter("attached", 7, "dee", "Here is what she wrote.")
	attached.Attachments = attachment("mail.txt", "From: ada@example.com\nDate: 1 Jan 2026\nSubject: "+theirs.Subject+"\n\n"+secret)
	forward := forwarded("forward", 5, "ben", theirs)
	// The deeper ones come first, so they are stored before anything ties them to the forgotten mail.
	pointing := []connectors.Message{
		quoting("third", 4, "second"), quoting("second", 3, "silent"), silent,
		quoting("to-headerless", 4, "headerless"), headerless, quoting("to-forward", 6, "forward"), forward, attached,
	}

	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		before := newSite(t, store)
		after := newSite(t, store)
		before.sync("in", "", append(pointing, theirs)...)
		equal(t, "redacted", before.forget("message", "theirs").Redacted, len(pointing)-1)
		before.lacks("quokkapox")

		after.sync("in", "", theirs)
		after.forget("message", "theirs")
		for _, m := range pointing {
			after.sync("in", "", m)
		}
		for _, m := range pointing {
			equal(t, m.ID+", when it comes later", after.stored(m.ID).Text, before.stored(m.ID).Text)
			equal(t, m.ID+" begins as before", after.stored(m.ID).Text[:9], m.Text[:9])
		}
		equal(t, "the secret is in the export", strings.Contains(after.export(), "quokkapox"), false)
	})
}

func TestAnInferredReplyStaysRedactedWhenItIsReadAgain(t *testing.T) {
	theirs := letter("theirs", 1, "ada", secret)
	theirs.To = []connectors.Address{{Address: "team@example.com"}}
	reply := letter("reply", 2, "ben", "Oh dear.")
	reply.Subject = "Re: " + theirs.Subject
	reply.Text += "\n\n> " + strings.ReplaceAll(secret, "\n", "\n> ")
	reply.To = theirs.To
	reply.Digest = "bytes"
	s := newSite(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	s.sync("in", "", theirs, reply)
	equal(t, "redacted", s.forget("message", "theirs").Redacted, 1)
	reply.Reader++
	equal(t, "read again", s.sync("in", "", reply).Updated, 1)
	s.lacks("quokkapox")
}

func TestABackfillBringsNoQuotesOfAForgottenPerson(t *testing.T) {
	unseen := letter("unseen", 2, "ada", secret)
	early := letter("early", 3, "ben", "Oh dear.", unseen)
	late := letter("late", 4, "cy", "Oh no.", unseen)
	late.Text = strings.Replace(late.Text, "<ada@example.com>", "via Potters", 1)
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := newSite(t, store)
		s.sync("in", "", letter("seen", 1, "ada", "Hello."))
		s.forget("person", "ada@example.com")
		for _, m := range []connectors.Message{early, unseen, late} {
			s.sync("archive", "", m)
		}
		equal(t, "the secret is in the export", strings.Contains(s.export(), "quokkapox"), false)

		again := letter("again", 1, "ada", "I am back.")
		again.Date = time.Now().Add(time.Minute)
		equal(t, "what she writes afterwards", s.sync("in", "", again).New, 1)
	})
}

func TestMailThatNoAdminSawEditsNoOneElses(t *testing.T) {
	missing := letter("missing", 1, "cy", rule)
	ours := letter("ours", 2, "ben", "Agreed.", missing)
	spam := letter("spam", 1, "mal", rule)
	spam.Subject = missing.Subject
	asCy := letter("missing", 1, "mal", rule)
	asCy.From.Name = missing.From.Name
	byName := letter("by-name", 2, "dee", "Agreed.", missing)
	byName.Text = strings.Replace(byName.Text, " <cy@example.com>", "", 1)
	for name, fillsIn := range map[string]connectors.Message{
		"from the forgotten address":  letter("missing", 1, "mal", rule),
		"under another's name":        asCy,
		"answering the forgotten one": letter("missing", 1, "eve", "Yes.", spam),
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
			s.sync("in", "", ours, spam)
			if fillsIn.InReplyTo == "" { // Nothing tells a quote under a bare name from one of the mail between.
				s.sync("in", "", byName)
				defer s.isWhole(byName)
			}
			s.forget("person", "mal@example.com")
			s.sync("in", "", fillsIn)
			s.isWhole(ours)
		})
	}
}

func TestAChainOutlastsItsForgottenLink(t *testing.T) {
	first := letter("first", 1, "ada", secret)
	middle := letter("middle", 2, "ben", "Oh dear.")
	middle.InReplyTo = "first"
	last := letter("last", 3, "cy", "Oh no.")
	last.InReplyTo = "middle"
	last.Text += "\n\n>> " + strings.ReplaceAll(secret, "\n", "\n>> ")
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := newSite(t, store)
		s.sync("in", "", first, middle, last)
		s.forget("message", "middle")
		equal(t, "redacted", s.forget("message", "first").Redacted, 1)
		s.lacks("quokkapox")
	})
}

func TestAReplyToTheSendersNextMailStaysWhole(t *testing.T) {
	const signature = "\nAda Tester, Elm Road Pottery, open from Monday to Friday"
	next := letter("next", 2, "ada", "Is the van free?"+signature)
	next.Subject = "About first"
	reply := letter("reply", 3, "ben", "Yes.", next)
	s := newSite(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	s.sync("in", "", letter("first", 1, "ada", secret+signature))
	s.forget("message", "first")
	s.sync("in", "", next)
	s.sync("in", "", reply)
	s.isWhole(next, reply)
}

func TestAStrangersTombstoneKeepsOnlyTheirMailOut(t *testing.T) {
	ours := letter("id", 2, "ada", "The order has shipped.")
	stub := letter("id", 1, "mal", "")
	stub.Partial = true
	s := newSite(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	s.sync("in", "", stub)
	s.forget("message", "id")
	equal(t, "kept out", s.sync("again", "", stub, ours).Forgotten, 1)
	s.isWhole(ours)
}

func TestThreadsThatSpamJoined(t *testing.T) {
	a := letter("a", 2, "ada", "one")
	b := letter("b", 3, "ben", "two")
	spam := letter("spam", 1, "mal", "three")
	spam.References = []string{"a", "b"}
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := newSite(t, store)
		s.sync("in", "", a, b, spam)
		threads, err := s.Threads(t.Context(), []model.ID{s.stored("spam").Thread})
		s.must(err)
		equal(t, "the thread's subject", threads[0].Subject, a.Subject)
		var senders []string
		for _, sender := range s.prepare(forget.Target{Type: "thread", ID: "spam"}).Preview().Senders {
			senders = append(senders, fmt.Sprint(sender.Address.Address, " ", sender.Messages))
		}
		equal(t, "whose mail the thread has", strings.Join(senders, ", "), "mal@example.com 1, ada@example.com 1, ben@example.com 1")
		s.forget("message", "spam")
		equal(t, "threads without it", s.shape(), "a in a, b in b")
	})
}

// A sender's many names must not become work for every later mail.
func TestUnrelatedMailReadsNoTombstone(t *testing.T) {
	var theirs []connectors.Message
	for i := range 400 {
		m := letter(fmt.Sprint("spam", i), 1, "mal", "Buy now.")
		m.From.Name = strings.Repeat("name ", i+1)
		theirs = append(theirs, m)
	}
	s := newSite(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	s.sync("in", "", theirs...)
	s.forget("person", "mal@example.com")

	unrelated := letter("later", 2, "ada", "name name name. Buy now.", letter("absent", 1, "ben", "Buy now."))
	w := watch(s)
	w.site.sync("in", "", unrelated)
	equal(t, "tombstones read, besides the one that shows that there are any", w.tombstonesRead-1, 0)
	s.isWhole(unrelated)
}
