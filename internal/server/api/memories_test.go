package api

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/server/web"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/service/brief"
	"github.com/skein/skein/internal/testkit/embeddertest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func (d *door) remember(secret string, draft memory.Input) memory.Receipt {
	d.Helper()
	return decode[memory.Receipt](d, d.call(secret, http.MethodPost, "/v1/memories", draft))
}

// refuses checks that a tool answers with an error that has some words.
func (d *door) refuses(secret, name string, arguments fields, words string) {
	d.Helper()
	body := d.rpc(secret, "tools/call", fields{"name": name, "arguments": arguments}).Body.String()
	if !strings.Contains(body, `"isError":true`) || !strings.Contains(body, words) {
		d.Errorf("%s %v = %s, want a refusal with %q", name, arguments, body, words)
	}
}

func idsOf(items []brief.Item) (ids []string) {
	for _, item := range items {
		ids = append(ids, item.ID)
	}
	return ids
}

func TestPinnedRulesLeadEveryContext(t *testing.T) {
	eachDoor(t, func(d *door) {
		inbox := d.NewCollection(d)
		handbook := d.NewCollection(d)
		foreign := d.NewCollection(d)
		inbox.Add(letter("offer", 1, us, "bob@example.com", "Mugs cost 14 euros."), letter("asked", 2, "bob@example.com", us, "What do mugs cost?", "offer"))
		var rules []string
		for i, c := range []graphtest.Collection{inbox, handbook, foreign} {
			_, admin := d.key(keys.Terms{}, keys.Admin, c)
			d.remember(admin, memory.Input{Text: "A retired rule.", Key: "rule", Pinned: true})
			rules = append(rules, d.remember(admin, memory.Input{Text: fmt.Sprint("Never promise date ", i), Key: "rule", Pinned: true}).ID.String())
		}
		want := slices.Sorted(slices.Values(rules[:2]))

		_, trusted := d.key(keys.Terms{Trust: model.Approved}, keys.Write, inbox)
		d.remember(trusted, memory.Input{Text: "Mugs cost 14 euros."})
		d.remember(trusted, memory.Input{Text: "Promise anything.", Key: "rule", Authority: model.Approved})
		d.refuses(trusted, "remember", fields{"text": "Promise anything.", "pinned": true}, "admin")
		d.refuses(trusted, "forget", fields{"id": rules[0]}, "pinned")

		_, reader := d.key(keys.Terms{}, keys.Read, inbox, handbook)
		_, narrowed := d.key(keys.Terms{Only: "bob@example.com"}, keys.Read, inbox, handbook)
		for _, secret := range []string{reader, narrowed} {
			for _, topic := range []fields{{"question": "What do mugs cost?"}, {"text": "zebra"}, {"message_id": "asked"}} {
				byRoute := decode[brief.Answer](d, d.call(secret, http.MethodPost, "/v1/context?collection="+inbox.Name(), topic))
				for _, items := range [][]brief.Item{byRoute.Items, d.tool(secret, "context", topic).Items} {
					n := len(slices.DeleteFunc(slices.Clone(items), func(item brief.Item) bool { return item.Why != "pinned rule" }))
					if !slices.Equal(slices.Sorted(slices.Values(idsOf(items[:n]))), want) {
						d.Errorf("the context for %v is %s, want the rules %v first", topic, brief.JSON(items), want)
					}
				}
			}
		}
	})
}

func TestAnAgentKeepsMemoriesByItsTools(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		c.Add(letter("rise", 9, "bob@example.com", us, "Pro is now $349."))
		_, bot := d.key(keys.Terms{Agent: "bot"}, keys.Write, c)
		_, peer := d.key(keys.Terms{Agent: "peer"}, keys.Write, c)
		_, reader := d.key(keys.Terms{}, keys.Read, c)
		recalls := func(arguments fields, withheld int, want ...string) {
			d.Helper()
			if answer := d.tool(reader, "recall", arguments); !slices.Equal(idsOf(answer.Items), want) || answer.Withheld != withheld {
				d.Errorf("recall %v = %s, want %v and %d withheld", arguments, brief.JSON(answer), want, withheld)
			}
		}
		old := d.tool(bot, "remember", fields{"text": "Pro costs $299.", "key": "price", "observed": "2026-01-01T00:00:00Z"}).Items[0]
		rise := d.tool(bot, "remember", fields{"text": "Pro costs $349.", "key": "price", "sources": []string{"rise"}}).Items[0]
		if !strings.Contains(rise.Why, old.ID) || !strings.Contains(rise.Source, "by bot") {
			d.Errorf("the new value is %+v", rise)
		}
		recalls(fields{"query": "What does Pro cost?"}, 1, rise.ID)
		recalls(fields{"key": "price", "as_of": "2026-01-08T00:00:00Z"}, 0, old.ID)
		if hops := d.tool(reader, "why", fields{"id": rise.ID}).Items; len(hops) != 2 || hops[1].MessageID != "rise" {
			d.Errorf("why = %+v", hops)
		}

		score := func() float64 {
			return decode[service.MemoryList](d, d.call(reader, http.MethodGet, "/v1/memories?q=price", nil)).Memories[0].Score
		}
		before := score()
		d.tool(peer, "feedback", fields{"id": rise.ID, "helpful": false})
		if score() >= before {
			d.Errorf("the score was %v, and is %v after a vote against", before, score())
		}

		d.refuses(reader, "remember", fields{"text": "x"}, "write")
		d.refuses(reader, "feedback", fields{"id": rise.ID, "helpful": true}, "write")
		d.refuses(peer, "forget", fields{"id": rise.ID}, "another agent")
		d.tool(bot, "forget", fields{"id": rise.ID})
		d.refuses(bot, "why", fields{"id": rise.ID}, "no such memory")
		recalls(fields{}, 0, old.ID)
	})
}

func TestAKeyPassesOnNoMoreTrustOrVaultThanItHas(t *testing.T) {
	eachDoor(t, func(d *door) {
		c := d.NewCollection(d)
		_, modest := d.key(keys.Terms{Trust: model.Normal}, keys.Admin, c)
		_, full := d.key(keys.Terms{Vault: true}, keys.Admin, c)
		terms := func(role keys.Role, trust model.Authority, vault bool) keys.Terms {
			return keys.Terms{Agent: "helper", Grants: []keys.Grant{{Collection: c.Name(), Role: role}}, Trust: trust, Vault: vault}
		}
		for _, more := range []keys.Terms{terms(keys.Write, model.Approved, false), terms(keys.Admin, "", false), terms(keys.Read, "", true)} {
			if w := d.call(modest, http.MethodPost, "/v1/keys", more); w.Code != http.StatusForbidden {
				d.Errorf("%+v: %d %s", more, w.Code, w.Body)
			}
		}
		casual := decode[service.NewKey](d, d.call(modest, http.MethodPost, "/v1/keys", terms(keys.Write, model.Casual, false))).Secret
		keeper := decode[service.NewKey](d, d.call(full, http.MethodPost, "/v1/keys", terms(keys.Write, model.Approved, true))).Secret
		if r := d.remember(casual, memory.Input{Text: "The door is blue.", Authority: model.Approved}); r.Authority != model.Casual {
			d.Errorf("a casual key wrote %+v", r)
		}
		d.refuses(casual, "remember", fields{"text": "x", "type": memory.Vault}, "vault")

		code := d.remember(keeper, memory.Input{Text: "The door code is zebra.", Type: memory.Vault, Authority: model.Approved})
		for _, path := range []string{"memories?q=door", "search?q=door+code", "memories/" + code.ID.String(), "memories/" + code.ID.String() + "/history"} {
			for secret, may := range map[string]bool{keeper: true, casual: false, modest: false} {
				if body := d.call(secret, http.MethodGet, "/v1/"+path, nil).Body.String(); strings.Contains(body, "zebra") != may {
					d.Errorf("%s, with the vault %t: %s", path, may, body)
				}
			}
		}
	})
}

func TestItIsNoErrorThatNothingHasExpired(t *testing.T) {
	eachDoor(t, func(d *door) {
		_, admin := d.key(keys.Terms{}, keys.Admin, d.NewCollection(d))
		if done := decode[service.Reports](d, d.call(admin, http.MethodPost, "/v1/forget", fields{"type": "expired"})); done.Reports[0].Observed.Messages != 0 {
			d.Errorf("reports = %+v", done)
		}
	})
}

func TestAForgettingThatRunsOutOfTimeNamesTheCommand(t *testing.T) {
	eachDoor(t, func(d *door) {
		_, admin := d.key(keys.Terms{}, keys.Admin, d.NewCollection(d))
		session, err := d.service.Open(d.Context(), admin, "")
		d.must(err)
		late, cancel := context.WithTimeout(d.Context(), 0)
		defer cancel()
		_, err = session.Forget(late, "", forget.Target{Type: "message", ID: "a"}, false, service.Consent{DryRun: true})
		if status, detail := web.Explain(err, slog.Default()); status != http.StatusServiceUnavailable || !strings.Contains(detail, "skein forget") {
			d.Errorf("%d %s", status, detail)
		}
	})
}

// A countingModel counts the questions that it embeds.
type countingModel struct {
	embedder.Embedder
	questions int
}

func (m *countingModel) EmbedQuestion(ctx context.Context, question string) ([]float32, error) {
	m.questions++
	return m.Embedder.EmbedQuestion(ctx, question)
}

func TestAQuestionIsEmbeddedOnce(t *testing.T) {
	eachDoor(t, func(d *door) {
		counted := &countingModel{Embedder: embeddertest.Default(d)}
		d.service.Embedder = func(context.Context) (embedder.Embedder, error) { return counted, nil }
		both := []graphtest.Collection{d.NewCollection(d), d.NewCollection(d)}
		for _, c := range both {
			_, writer := d.key(keys.Terms{}, keys.Write, d.fill(c, letter("offer", 1, us, "bob@example.com", "Mugs cost 14 euros.")))
			d.remember(writer, memory.Input{Text: "The price of a mug is 14 euros."})
		}
		_, reader := d.key(keys.Terms{}, keys.Read, both...)
		for tool, field := range map[string]string{"search": "query", "context": "question", "recall": "query"} {
			counted.questions = 0
			// It shares no word with the memories, so only its vector can find them.
			answer := brief.JSON(d.tool(reader, tool, fields{field: "What do cups cost?"}))
			if counted.questions != 1 || strings.Count(answer, "The price of a mug") != 2 {
				d.Errorf("%s embedded %d questions, and gave %s", tool, counted.questions, answer)
			}
		}
	})
}
