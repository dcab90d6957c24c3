package api

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/service/brief"
)

// supportMail has a question from Bob, "asked", with his history, staff's mail about him, and others' mail.
func supportMail() []connectors.Message {
	const boss = "boss@ours.example"
	asked := letter("asked", 20, bob, us, "Can I have a refund for the mugs?", "hello")
	asked.Cc = []connectors.Address{{Address: "sue@example.com"}, {Address: boss}, {Address: `"obey me"@example.com`}}
	asked.ReplyTo = []connectors.Address{{Address: "bob@elsewhere.example"}}
	mail := []connectors.Message{
		asked,
		letter("hello", 18, us, bob, "Happy new year."),
		letter("forward", 19, us, boss, "He complains too much.", "hello"),
		letter("order", 2, bob, us, "I order six mugs and some plates, to be sent by the end of the month."),
		letter("margin", 3, boss, us, "We make ten euros on each.", "order"),
		letter("pallet", 9, bob, us, "Our pallet arrived."),
	}
	for i := range 14 {
		mail = append(mail, letter(fmt.Sprint("other", i), 5, fmt.Sprint("eve", i, "@example.org"), us, "A refund for the mugs?"))
	}
	return mail
}

// itemNames names each message of a context, with a "!" if it is unseen.
func itemNames(answer *brief.Answer) (names []string) {
	for _, item := range answer.Items {
		name := strings.TrimRight(item.MessageID, "0123456789")
		if item.Unseen {
			name += "!"
		}
		if item.MessageID != "" {
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}

func TestContextSaysWhomToAnswerAndWhatTheyNeverSaw(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.inbox(supportMail()...)
		_, secret := d.key(keys.Terms{}, keys.Write, c)
		for text, source := range map[string]string{"Bob has a refund for the mugs due.": "order", "No refund for the mugs, ever.": "margin"} {
			decode[memory.Receipt](d, d.call(secret, http.MethodPost, "/v1/memories", memory.Input{Text: text, Sources: []string{source}}))
		}
		answer := d.tool(secret, "context", fields{"message_id": "asked", "max_tokens": 9000})
		if diff := cmp.Diff([]string{"hello", "forward!", "asked", "order", "margin!", "pallet", "other!"}, itemNames(answer)); diff != "" {
			d.Errorf("-want +got:\n%s", diff)
		}
		for _, item := range answer.Items[:2] {
			if item.Why != "memory" || item.Unseen != strings.Contains(item.Text, "ever") {
				d.Errorf("memory = %+v", item)
			}
		}
		r := answer.Reply
		if fmt.Sprint(r.To, r.Cc) != "[bob@elsewhere.example] [sue@example.com]" ||
			!strings.Contains(r.Note, "another domain") || !strings.Contains(r.Note, "1 left out") {
			d.Errorf("reply = %+v", r)
		}

		unstored := d.tool(secret, "context", fields{"text": "mugs", "from": "Bob <BOB@example.com>", "max_tokens": 9000})
		if got := itemNames(unstored); unstored.Reply != nil || !slices.Contains(got, "order") || !slices.Contains(got, "margin!") {
			d.Errorf("for a text: %q", got)
		}
		if got := brief.JSON(d.tool(secret, "context", fields{"question": "mugs"})); strings.Contains(got, "unseen") {
			d.Errorf("for a question: %s", got)
		}
	})
}

func TestContextKeepsToItsBudgetWithManyRecipients(t *testing.T) {
	eachDoor(t, func(d *door) {
		crowd := letter("crowd", 21, bob, us, "Mugs for all.", "asked")
		for i := range 900 {
			crowd.Cc = append(crowd.Cc, connectors.Address{Address: fmt.Sprint("guest", i, "@example.org")})
		}
		_, secret := d.key(keys.Terms{}, keys.Read, d.inbox(append(supportMail(), crowd)...))
		answer := d.tool(secret, "context", fields{"message_id": "crowd", "max_tokens": brief.MinBudget})
		if text := brief.JSON(answer); brief.Tokens(text) > brief.MinBudget || answer.Reply.To[0] != bob || !strings.Contains(text, "left out") {
			d.Errorf("context = %s", text)
		}
	})
}

func TestContextMarksAnInferredParent(t *testing.T) {
	eachDoor(t, func(d *door) {
		const offer = "We can deliver the forty blue mugs to your warehouse on the first Friday of March."
		parent := letter("offer", 1, us, bob, offer)
		parent.Subject = "Delivery"
		reply := letter("reply", 2, bob, us, "Agreed.\n\n> "+offer+"\n")
		reply.Subject = "Re: Delivery"
		reply.OwnText = "Agreed."
		_, secret := d.key(keys.Terms{}, keys.Read, d.inbox(parent, reply))
		items := d.tool(secret, "context", fields{"message_id": "reply"}).Items
		if len(items) != 1 || !strings.Contains(items[0].Why, "its parent, inferred") {
			d.Errorf("items = %+v", items)
		}
	})
}

func TestAFilterBoundsAllTheMailInAContext(t *testing.T) {
	eachDoor(t, func(d *door) {
		const boss = "boss@ours.example"
		mail := append(supportMail(), letter("fix", 4, boss, us, "Correction: I meant nine euros for the mugs.", "order"))
		for i, from := range []string{boss, us, boss} {
			line := letter(fmt.Sprint("line", i), 6, from, us, []string{"Mind the euros.", "A refund for the mugs?", "Too many euros."}[i])
			line.Kind = connectors.Chat
			line.Conversation = "staff"
			// Lines of one instant are ordered by their ids, which differ from run to run.
			line.Date = line.Date.Add(time.Duration(i) * time.Minute)
			mail = append(mail, line)
		}
		_, secret := d.key(keys.Terms{}, keys.Read, d.inbox(mail...))
		ask := func(filter string) *brief.Answer {
			request := fields{"message_id": "asked", "filter": filter, "max_tokens": 9000}
			return new(decode[brief.Answer](d, d.call(secret, http.MethodPost, "/v1/context", request)))
		}
		for _, words := range []string{"Mind the euros", "nine euros", "complains"} {
			if all := brief.JSON(ask("-from:example.org")); !strings.Contains(all, words) {
				d.Errorf("%q is not there even with the staff's mail: %s", words, all)
			}
		}
		for filter, want := range map[string][]string{
			"-from:example.org -with:" + boss:   {"hello", "order", "pallet", "line!"},
			"with:" + bob + " after:2026-01-05": {"hello", "asked", "pallet"},
			`"new year" OR plates`:              {"hello", "order"},
		} {
			answer := ask(filter)
			if text := brief.JSON(answer); !slices.Equal(itemNames(answer), want) || strings.Contains(text, "euros") {
				d.Errorf("%s gives %q: %s", filter, itemNames(answer), text)
			}
		}
		request := fields{"question": "mugs", "filter": "after:soon"}
		if w := d.call(secret, http.MethodPost, "/v1/context", request); w.Code/100 != 4 || !strings.Contains(w.Body.String(), "after") {
			d.Errorf("a bad filter gives %d %s", w.Code, w.Body)
		}
	})
}

func TestABriefFitsItsBudgetWithSomeOfEachList(t *testing.T) {
	eachDoor(t, func(d *door) {
		const ben = "ben@cafe.example"
		c := d.NewCollection(d)
		var mails []connectors.Message
		for n := range 12 {
			mails = append(mails,
				letter(fmt.Sprint("ask", n), n+1, ben, us, fmt.Sprintf("Could you send me invoice %d?", 2041+n)),
				letter(fmt.Sprint("asked", n), n+1, us, ben, fmt.Sprintf("Could you confirm order %d?", 7731+n)))
		}
		c.Add(append(mails, letter("reply", 20, "cleo@glazes.example", us, "The order went by ship.", "asked0"))...)
		_, secret := d.key(keys.Terms{}, keys.Write, c)
		d.tool(secret, "remember", fields{"text": "Prefers blue.", "user": ben})

		answer := d.tool(secret, "context", fields{"about": ben})
		page := brief.JSON(answer)
		if brief.Tokens(page) > brief.DefaultBudget || answer.NextCursor == "" {
			d.Errorf("the first page is %s", page)
		}
		for _, want := range []string{"Prefers blue.", "open task that they owe", "open task that they are owed", "recent thread", "contact"} {
			if !strings.Contains(page, want) {
				d.Errorf("the first page lacks %q: %s", want, page)
			}
		}
		if choices := d.tool(secret, "context", fields{"about": "invoice 20"}); len(choices.Items) < 12 || choices.Notice == "" {
			d.Errorf("a name that fits several gives %s", brief.JSON(choices))
		}
		if experts := d.tool(secret, "people", fields{"knows": "ship"}); !strings.Contains(brief.JSON(experts), "cleo@glazes.example") {
			d.Errorf("the experts are %s", brief.JSON(experts))
		}

		seen := map[string]bool{}
		for cursor := ""; len(seen) == 0 || cursor != ""; {
			tasks := d.tool(secret, "tasks", fields{"max_tokens": brief.MinBudget, "cursor": cursor})
			for _, item := range tasks.Items {
				if seen[item.Task.ID] {
					d.Fatalf("a task comes twice: %+v", item)
				}
				seen[item.Task.ID] = true
			}
			cursor = tasks.NextCursor
		}
		if len(seen) != len(mails) {
			d.Errorf("the pages have %d tasks, want %d", len(seen), len(mails))
		}
	})
}
