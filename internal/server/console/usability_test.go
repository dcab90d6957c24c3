package console

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// Each case has a collection of its own, and they share one browser.
func TestFindingThingsInChromium(t *testing.T) {
	t.Parallel()
	s := onSQLite(t)
	b := s.browse()
	for name, test := range map[string]func(b *browser, collection string){
		"a hit opens at its marked passage":          hitsOpenAtTheirPassage,
		"a sender leads to that one person":          sendersLeadToOnePerson,
		"a reply names the author of its parent":     repliesNameTheirParent,
		"chat threads are told apart":                chatThreadsAreToldApart,
		"filters leave the results in view":          filtersLeaveResultsInView,
		"past memories can be reached":               pastMemoriesCanBeReached,
		"a release that frees nothing links the why": aBlockedReleaseLinksItsCause,
		"holding a sender tells of the deny list":    holdingASenderTellsOfTheDenyList,
		"notes and flags are on the card":            notesAndFlagsAreOnTheCard,
	} {
		t.Run(name, func(t *testing.T) {
			s.T = t
			collection := s.NewCollection(t).Name()
			_, secret := s.key(keys.Terms{}, keys.Admin, collection)
			b.look(looks[0])
			b.open(200, root+"sign-in")
			b.enter(200, "key", secret)
			test(b, collection)
		})
		s.T = t
	}
}

func (s *site) add(collection string, messages ...connectors.Message) {
	s.sync(collection, "work", connectors.Only(connectors.Batch{Messages: messages}))
}

// inView checks that the first match of a selector is unfolded, and begins on the screen with room to read.
func (b *browser) inView(selector string) {
	b.Helper()
	const script = `(e => !!e && e.checkVisibility() && (box => box.top >= 0 && box.top < innerHeight - 40)(e.getBoundingClientRect()))(document.querySelector(%q))`
	if !evaluate[bool](b, script, selector) {
		b.Errorf("%s is not in view at %s", selector, evaluate[string](b, "location.href"))
	}
}

func filler(lines int) string {
	return strings.Repeat("The committee met again, and the minutes were approved.\n", lines)
}

func hitsOpenAtTheirPassage(b *browser, collection string) {
	attached := letter("attached", bob, us, "Both files are enclosed.")
	attached.Attachments = []connectors.Attachment{
		{Name: "minutes.txt", Type: "text/plain", Content: []byte(filler(80))},
		{Name: "lease.txt", Type: "text/plain", Content: []byte(filler(90) + "The deposit is three months' rent.\n" + filler(40))},
	}
	quote := "> " + strings.ReplaceAll(filler(70), "\n", "\n> ") + "The gearbox needs replacing.\n"
	puppy := "\nOur puppy is ill, so I am taking him to the vet. " + strings.Repeat("The poor dog will not eat, and has a fever. ", 12) + "\n\n"
	b.add(collection, attached,
		letter("quoting", bob, us, "Agreed.\n\nOn Monday, Alice wrote:\n"+quote, "absent"),
		letter("long", bob, us, "\n\n"+filler(500)+"The password for the café is on the whiteboard.\n"+filler(40)),
		letter("meaning", bob, us, filler(60)+puppy+filler(30)))
	b.embed(collection)
	for _, screen := range []look{looks[0], looks[2]} {
		for _, tc := range []struct{ name, query, passage, word string }{
			{"attachment", "deposit", "three months' rent", "deposit"},
			{"quote", "gearbox", "needs replacing", "gearbox"},
			{"long", "whiteboard", "for the café", "whiteboard"},
			{"meaning", "sick+pet", "will not eat", ""},
		} {
			b.look(screen)
			b.open(200, addressOf(collection)+"search?q="+tc.query)
			b.follow(".results h3 a")
			b.shows("#passage", tc.passage)
			b.inView("#passage")
			if tc.word != "" {
				b.shows("#passage mark", tc.word)
				b.inView("#passage mark")
			}
			if screen == looks[0] {
				b.inspect("hit-" + tc.name)
			}
		}
	}
	for _, place := range []string{"start=-4&end=9", "start=9&end=2", "start=0&end=99999999", "start=x", "part=file&file=7&start=1&end=3"} {
		b.open(200, addressOf(collection)+"thread?id=long&"+place)
		b.open(200, addressOf(collection)+"message?id=attached&"+place)
	}
}

// chatLine returns a line whose sender has a name and no address. Lines a day apart are in separate threads.
func chatLine(chat, sender string, day int, text string) connectors.Message {
	m := graphtest.Line(fmt.Sprint(chat, day), day*24*60, text)
	m.Conversation = chat
	m.From = connectors.Address{Name: sender}
	return m
}

func sendersLeadToOnePerson(b *browser, collection string) {
	lines := []connectors.Message{chatLine("Work", "Alex", 0, "The other Alex.")}
	for day, name := range []string{"🦊", "Jo.B", "Alex", "Tom @ Work", "Kim <3", "R2:D2"} {
		lines = append(lines, chatLine("Family", name, day+1, fmt.Sprint("Greeting ", day)))
	}
	b.add(collection, lines...)
	for _, line := range lines {
		b.open(200, addressOf(collection)+"thread?id="+line.ID)
		b.follow(".message h2 a")
		b.shows("h1", line.From.Name)
		b.follow(".heading a.button")
		b.counts("a.row", 1)
		b.follow("a.row")
		b.shows(".message", line.Text)
	}
	b.open(200, addressOf(collection)+"people")
	b.enter(200, "q", "Tom @ Work")
	b.counts("a.row", 1)

	var many []connectors.Message
	for day := range rowsPerPage + 3 {
		many = append(many, chatLine("Club", "Sam", day, fmt.Sprint("Day ", day)))
	}
	b.add(collection, many...)
	b.open(200, addressOf(collection)+"people?q=Sam")
	b.follow("a.row")
	b.follow(".heading a.button")
	b.inspect("person-threads")
	b.follow("[rel=next]")
	b.counts("a.row", 3)
	b.shows("a.row", "Day 0", "Day 2")
}

func repliesNameTheirParent(b *browser, collection string) {
	question := letter("question", bob, us, "Who can come?")
	question.From.Name = "Bob Stone"
	messages := []connectors.Message{question}
	for i := range messagesPerPage + 1 {
		messages = append(messages, letter(fmt.Sprint("answer", i), alice, us, fmt.Sprint("Answer ", i), "question"))
	}
	b.add(collection, messages...)
	b.open(200, addressOf(collection)+"thread?id=question")
	b.shows(".message:nth-child(3) .meta a", "replies to Bob Stone: “Who can come?”")
	b.follow("[rel=next]")
	b.shows(".message:first-child .meta a", "replies to Bob Stone: “Who can come?”")
}

func chatThreadsAreToldApart(b *browser, collection string) {
	answer := chatLine("#general", "Ben", 3, "Friday suits me.")
	answer.InReplyTo = "#general1"
	thanks := chatLine("#general", "Ada", 4, "Thanks.")
	thanks.InReplyTo = answer.InReplyTo
	b.add(collection, thanks, chatLine("#general", "Ada", 1, "When is the release?"), chatLine("#general", "Ben", 2, "Lunch on Friday, anyone?"), answer)
	want := []string{"#general: When is the release?", "#general: Lunch on Friday, anyone?"}
	b.open(200, addressOf(collection)+"search")
	b.shows("a.row strong", want...)
	b.open(200, addressOf(collection)+"search?q=friday")
	b.shows(".results h3", want...)
	b.open(200, addressOf(collection)+"people?q=Ben")
	b.follow("a.row")
	b.shows("a.row strong", want...)
	b.follow("a.row")
	b.shows("h1", want[0])
	b.counts(".message", 3)
	b.counts(".message .meta a", 0) // Ada's last line does not read as a reply to herself.
}

func filtersLeaveResultsInView(b *browser, collection string) {
	b.add(collection, letter("1", bob, us, "Ten percent."), letter("2", alice, us, "Five percent."))
	b.look(looks[2])
	b.open(200, addressOf(collection)+"search?q=percent")
	b.do(b.click(".fold summary"))
	b.do(b.click("[name=bulk]"))
	b.enter(200, "from", bob)
	b.inView(".hit p[dir]")
	b.counts(".hit", 1)
	b.shows(".filters a", "From: "+bob, "No bulk mail")
	b.follow(".filters a")
	b.counts(".hit", 2)
	if left := b.texts(".filters a"); len(left) != 1 {
		b.Errorf("the filters that are left are %q", left)
	}
}

func pastMemoriesCanBeReached(b *browser, collection string) {
	on := func(month time.Month) time.Time { return time.Date(2025, month, 1, 0, 0, 0, 0, time.UTC) }
	b.remember(collection, memory.Input{Text: "The shop is shut for January.", Observed: on(1), Expires: on(2)})
	b.open(200, addressOf(collection)+"memories?q=shop")
	b.counts("a.row", 0)
	b.follow("main a[href*=past]")
	b.shows("a.row", "shut for January", "expired")
	b.inspect("memories-past")
	b.follow("a.row")
	b.shows("h1", "expired")

	var id string
	for i, city := range []string{"Oslo", "Rome", "Oslo"} {
		id = b.remember(collection, memory.Input{Text: "Ada lives in " + city, Subject: "Ada", Key: "home", Observed: on(time.Month(3 + i))})
	}
	b.open(200, addressOf(collection)+"memory?id="+id)
	want := []string{"Ada lives in Oslo\n1 Mar 2025 to 1 Apr 2025", "Ada lives in Rome\n1 Apr 2025 to 1 May 2025", "Ada lives in Oslo\nsince 1 May 2025"}
	if got := b.texts(".values .lines"); !slices.Equal(got, want) {
		b.Errorf("the values are %q, want %q", got, want)
	}
	b.inspect("memory-returning")
}

func aBlockedReleaseLinksItsCause(b *browser, collection string) {
	b.add(collection, letter("offer", bob, us, "Ten percent."))
	direct := b.remember(collection, memory.Input{Text: "Bob gets ten percent.", Sources: []string{"offer"}})
	derived := b.remember(collection, memory.Input{Text: "Bob is a regular.", Sources: []string{direct}})
	b.open(200, addressOf(collection)+"message?id=offer")
	b.follow("[formaction^=hold]")
	cause := "a[href='held?id=" + idOf(collection, "offer") + "']"
	b.counts(".held "+cause, 3)

	b.open(200, addressOf(collection)+"memory?id="+derived)
	b.counts(".note "+cause, 1)
	b.follow("[formaction^=release]")
	b.counts(".note.good", 0)
	b.shows(".note.warn", "Nothing was released")
	b.counts("[role=status] a", 1)
	b.inspect("review-blocked")
	b.follow("[role=status] " + cause)
	b.follow("[formaction^=release]")
	b.shows(".note.good", "Released 1 message.")
	b.counts(".held", 0)
}

func holdingASenderTellsOfTheDenyList(b *browser, collection string) {
	b.add(collection, letter("1", bob, us, injection))
	b.open(200, addressOf(collection)+"review")
	b.do(b.click(".held summary"))
	b.follow("[formaction^='hold?sender']")
	b.shows(".note.good", "The sender is on the deny list")
	if notice := b.texts("[role=status]")[0]; strings.Contains(notice, "othing") {
		b.Errorf("the notice is %q", notice)
	}
	b.do(b.click(".held summary"))
	b.follow("[formaction^='release?sender']")
	b.shows(".note.good", "Released 1 message.", "not on the deny list")
}

func notesAndFlagsAreOnTheCard(b *browser, collection string) {
	m := letter("1", bob, us, "The key is AKIAIOSFODNN7EXAMPLF.")
	m.Notes = []string{"some bytes are not valid in their charset"}
	b.add(collection, m)
	stored, err := b.service.OpenLocal(collection).Message(b.Context(), service.Request{}, "1")
	b.must(err)
	if len(stored.Flags) == 0 {
		b.Fatal("the gate has set no flag")
	}
	for _, page := range []string{"thread", "message"} {
		b.open(200, addressOf(collection)+page+"?id=1")
		b.shows(".message > .note", "Some bytes are not valid in their charset.")
		b.shows(".message > .flags", stored.Flags...)
		b.inspect("notes-" + page)
	}
}
