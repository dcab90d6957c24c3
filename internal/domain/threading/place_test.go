package threading

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/fingerprint"
)

var testNamespace = model.NamespaceOf("test")

// A spec describes a message. Its date is the given minutes after 09:00 UTC.
type spec struct {
	id      string
	minute  int
	claims  model.Claims
	inherit model.Claims
	// text makes it a mail with a subject, for inferring parents. quotes is the text below its own.
	text, quotes string
	from, to     string
	// variant makes it a twin.
	variant  string
	standsIn bool
}

func (s spec) message() *model.Message {
	m := &model.Message{Kind: model.Email, MessageID: s.id, Date: time.Date(2026, 1, 5, 9, s.minute, 0, 0, time.UTC)}
	m.Claims = s.claims
	m.Inherited = s.inherit
	if s.claims.Channel != "" {
		m.Kind = model.Chat
	}
	m.ID = testNamespace.Message(m.Kind, s.id)
	if s.variant != "" {
		m.TwinOf = m.ID
		m.ID = testNamespace.Twin(m.Kind, s.id, s.variant)
		m.Variant = s.variant
		m.StandsIn = s.standsIn
	}
	if s.text != "" {
		m.Subject = "Report"
		m.From.Address = s.from
		if s.to != "" {
			m.To = []model.Address{{Address: s.to}}
		}
		m.OwnText = s.text
		m.Text = s.text
		if s.quotes != "" {
			m.Text += "\n> " + s.quotes
		}
		m.Fingerprint = fingerprint.Of(m)
		Describe(m)
	}
	return m
}

func build(specs []spec) (messages []*model.Message) {
	for _, s := range specs {
		messages = append(messages, s.message())
	}
	return messages
}

func answers(ids ...string) model.Claims { return model.Claims{Parents: ids} }

// shape describes placed messages. Threads are separated by " | ". "b>a" means that b answers a,
// "b~a" that this is inferred, and "b>(a)" that a is a placeholder.
func shape(messages []*model.Message) string {
	byID := model.ByID(messages)
	threads := map[model.ID][]string{}
	for _, m := range messages {
		word := m.MessageID + m.Variant
		switch parent := byID[m.Parent]; {
		case m.Inferred:
			word += "~" + parent.MessageID
		case m.ParentStored:
			word += ">" + parent.MessageID + parent.Variant
		case m.Parent != model.None:
			word += ">(" + m.MissingParent() + ")"
		}
		threads[m.Thread] = append(threads[m.Thread], word)
	}
	var all []string
	for _, words := range threads {
		slices.Sort(words)
		all = append(all, strings.Join(words, " "))
	}
	slices.Sort(all)
	return strings.Join(all, " | ")
}

const (
	report = "Acme bought ten pumps and paid for them in full."
	days   = 24 * 60 // in minutes
)

var (
	rootIndex  = strings.Repeat("a", indexRoot)
	replyIndex = rootIndex + strings.Repeat("b", indexBlock)
	inSales    = model.Claims{Channel: "sales"}
)

func threadIndex(index string) model.Claims { return model.Claims{Indexes: []string{index}} }

func inChatThread(root string) model.Claims {
	return model.Claims{Channel: "sales", Groups: []string{root}, Parents: []string{root}}
}

// placementRules are checked on [Place] here, and on [Plan] with a store in plan_test.go.
var placementRules = []struct {
	rule  string
	specs []spec
	want  string
}{
	{"a reply joins its parent", []spec{{id: "a"}, {id: "b", claims: answers("a")}}, "a b>a"},
	{"an equal subject alone never links", []spec{{id: "a", text: report}, {id: "b", text: report}}, "a | b"},
	{"replies to a missing parent share a placeholder", []spec{{id: "b", claims: answers("a")}, {id: "c", claims: answers("a")}}, "b>(a) c>(a)"},
	{"a stored parent wins over a missing one", []spec{{id: "b"}, {id: "c", claims: answers("a", "b")}}, "b c>b"},
	{"References bridge a missing parent", []spec{{id: "a"}, {id: "c", claims: model.Claims{Parents: []string{"b"}, Ancestors: []string{"a"}}}}, "a c>(b)"},
	{"a provider's thread id links without an edge", []spec{{id: "a", claims: model.Claims{Groups: []string{"g"}}}, {id: "b", claims: model.Claims{Groups: []string{"g"}}}}, "a b"},
	{"inherited claims link without an edge", []spec{{id: "a"}, {id: "c", inherit: answers("a")}}, "a c"},

	{"Thread-Index names a parent", []spec{{id: "a", claims: threadIndex(rootIndex)}, {id: "b", claims: threadIndex(replyIndex)}}, "a b>a"},
	{"In-Reply-To wins over Thread-Index", []spec{{id: "a", claims: threadIndex(rootIndex)}, {id: "b", claims: threadIndex(replyIndex).With(answers("x"))}}, "a b>(x)"},
	{"a copied Thread-Index belongs to the mail that is no reply", []spec{{id: "z", claims: threadIndex(rootIndex)}, {id: "a", claims: threadIndex(rootIndex).With(answers("z"))}, {id: "b", claims: threadIndex(replyIndex)}}, "a>z b>z z"},

	{"a message cannot answer itself", []spec{{id: "a", claims: answers("a")}}, "a"},
	{"a cycle is cut at the least Message-ID, whatever the dates", []spec{{id: "a", minute: 9, claims: answers("c")}, {id: "b", claims: answers("a")}, {id: "c", claims: answers("b")}}, "a b>a c>b"},
	{"a reply into a cycle keeps its edge", []spec{{id: "a", claims: answers("b")}, {id: "b", claims: answers("c")}, {id: "c", claims: answers("b")}}, "a>b b c>b"},

	{"replies go to the first of a family", []spec{{id: "a"}, {id: "a", variant: "2"}, {id: "b", claims: answers("a")}}, "a b>a | a2"},
	{"replies go to a twin that stands in", []spec{{id: "a", variant: "2", standsIn: true}, {id: "b", claims: answers("a")}}, "a2 b>a2"},

	{"an orphan answers the mail that it quotes", []spec{{id: "a", text: report}, {id: "b", minute: 5, text: "Good.", quotes: report}}, "a b~a"},
	{"a header wins over a quote", []spec{{id: "a", text: report}, {id: "b", claims: answers("x"), text: "Good.", quotes: report}}, "a | b>(x)"},
	{"an orphan cannot answer after half a year", []spec{{id: "a", text: report}, {id: "b", minute: 181 * days, text: "Good.", quotes: report}}, "a | b"},
	{"an orphan cannot answer days in advance", []spec{{id: "a", minute: 2 * days, text: report}, {id: "b", text: "Good.", quotes: report}}, "a | b"},
	{"an orphan may come from a recipient", []spec{{id: "a", text: report, from: "ada", to: "ben"}, {id: "b", text: "Good.", quotes: report, from: "ben", to: "cy"}}, "a b~a"},
	{"an orphan may go to the sender", []spec{{id: "a", text: report, from: "ada", to: "ben"}, {id: "b", text: "Good.", quotes: report, from: "cy", to: "ada"}}, "a b~a"},
	{"an orphan may share a recipient", []spec{{id: "a", text: report, from: "ada", to: "ben"}, {id: "b", text: "Good.", quotes: report, from: "cy", to: "ben"}}, "a b~a"},
	{"an orphan among other people stays alone", []spec{{id: "a", text: report, from: "ada", to: "ben"}, {id: "b", text: "Good.", quotes: report, from: "cy", to: "di"}}, "a | b"},
	{"an orphan moves to a better parent", []spec{{id: "a", text: report}, {id: "c", minute: 9, text: "Good.", quotes: report}, {id: "b", minute: 5, text: report}}, "a | b c~b"},

	{"a chat's conversation lasts through a pause of 30 minutes", []spec{{id: "a", claims: inSales}, {id: "b", minute: 30, claims: inSales}}, "a b"},
	{"a longer pause ends it", []spec{{id: "a", claims: inSales}, {id: "b", minute: 31, claims: inSales}}, "a | b"},
	{"a line in the pause joins both sides", []spec{{id: "a", claims: inSales}, {id: "c", minute: 50, claims: inSales}, {id: "b", minute: 25, claims: inSales}}, "a b c"},
	{"06:00 UTC ends it", []spec{{id: "a", minute: -181, claims: inSales}, {id: "b", minute: -180, claims: inSales}}, "a | b"},
	{"channels are apart", []spec{{id: "a", claims: inSales}, {id: "b", claims: model.Claims{Channel: "ops"}}}, "a | b"},
	{"a line with replies leaves the conversation", []spec{{id: "a", claims: inSales}, {id: "b", minute: 1, claims: inSales}, {id: "c", minute: 2, claims: inSales}, {id: "r", minute: 3, claims: inChatThread("b")}}, "a c | b r>b"},
}

func TestWhereMessagesArePlaced(t *testing.T) {
	for _, c := range placementRules {
		t.Run(c.rule, func(t *testing.T) {
			for specs := range permutations(c.specs) {
				messages := build(specs)
				Place(testNamespace, messages)
				if got := shape(messages); got != c.want {
					t.Fatalf("got %q, want %q, for the order %+v", got, c.want, specs)
				}
			}
		})
	}
}

// permutations yields every order of specs.
func permutations(specs []spec) func(yield func([]spec) bool) {
	return func(yield func([]spec) bool) {
		if len(specs) <= 1 {
			yield(specs)
			return
		}
		for i, first := range specs {
			for rest := range permutations(slices.Delete(slices.Clone(specs), i, i+1)) {
				if !yield(append([]spec{first}, rest...)) {
					return
				}
			}
		}
	}
}
