package match

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/inbox"
	"github.com/skein/skein/internal/query/syntax"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// A compiler turns the parts of a query into tests.
type compiler struct {
	Scope
	// owner is zero until a part asks for it.
	owner inbox.Owner
}

func invalid(format string, args ...any) error {
	return usererr.Errorf(usererr.Invalid, format, args...)
}

func (c *compiler) compileEach(nodes []syntax.Node) ([]test, error) {
	tests := make([]test, len(nodes))
	for i, n := range nodes {
		var err error
		tests[i], err = c.compile(n)
		if err != nil {
			return nil, err
		}
	}
	return tests, nil
}

func (c *compiler) compile(node syntax.Node) (test, error) {
	switch n := node.(type) {
	case syntax.Text:
		return textTest(n), nil
	case syntax.Condition:
		return c.condition(n)
	case syntax.All:
		tests, err := c.compileEach(withoutStopWords(n))
		if err != nil {
			return test{}, err
		}
		return allOf(tests...), nil
	case syntax.Any:
		tests, err := c.compileEach(n)
		if err != nil {
			return test{}, err
		}
		return anyOf(tests...), nil
	case syntax.Not:
		if date, isCondition := n.Node.(syntax.Condition); isCondition && IsDate(date) {
			return c.date(date, true)
		}
		inner, err := c.compile(n.Node)
		if err != nil {
			return test{}, err
		}
		return not(inner), nil
	}
	return test{}, fmt.Errorf("a query has a part of the type %T", node)
}

func (c *compiler) condition(n syntax.Condition) (test, error) {
	value := strings.ToLower(n.Value)
	switch n.Operator {
	case "from", "to", "cc", "bcc", "with":
		return c.person(n)
	case "in":
		return c.place(n)
	case "is":
		return c.state(n)
	case "label", "source":
		return facetTest(index.Facet(n.Operator, value)), nil
	case "kind":
		if !slices.Contains(model.Kinds, value) {
			return test{}, invalid("unknown kind %q; use email, chat or document", n.Value)
		}
		return facetTest(index.Facet(n.Operator, value)), nil
	case "has":
		if value != "attachment" && value != "attachments" {
			return test{}, invalid("Skein has no %s; use has:attachment, or filename:pdf for one kind of file", n)
		}
		return facetTest(index.HasAttachment), nil
	}
	if IsDate(n) {
		return c.date(n, false)
	}
	return test{}, invalid("unknown operator %q", n.Operator)
}

// facetTest matches the messages that have one of the facets.
func facetTest(facets ...string) test {
	return test{
		passes: func(c *candidate) bool { return slices.ContainsFunc(facets, c.hasFacet) },
		filter: store.Filter{Any: [][]string{facets}},
		exact:  true,
	}
}

// sentLabels are the names that mail programs give the folder of sent mail.
var sentLabels = []string{"sent", "sent items", "sent mail", "sent messages", "inbox/sent", "inbox.sent", "[gmail]/sent mail"}

// place matches a chat or a folder.
func (c *compiler) place(n syntax.Condition) (test, error) {
	facets := []string{index.ChatFacet(n.Value), index.Facet("label", n.Value)}
	switch strings.ToLower(n.Value) {
	case "anywhere":
		return allOf(), nil
	case "spam", "trash":
		return test{}, invalid("Skein does not search %s, which sources leave out or the gate holds; use label:%s for what was let in",
			n, n.Value)
	case "snoozed":
		return test{}, invalid("Skein has no %s; use label: with a folder's name", n)
	case "sent":
		for _, label := range sentLabels {
			facets = append(facets, index.Facet("label", label))
		}
		// The folder's name may be in another language, or the source may have no folders.
		owner, err := c.Owner()
		if err != nil {
			return test{}, err
		}
		facets = append(facets, ownFacets(owner, "from")...)
	}
	return facetTest(facets...), nil
}

// instead says how to ask for the states that Gmail has.
var instead = map[string]string{
	"unread": "label:unread", "read": "-label:unread", "starred": "label:starred OR label:flagged",
	"important": "label:important", "sent": "in:sent", "chat": "kind:chat",
}

func (c *compiler) state(n syntax.Condition) (test, error) {
	value := strings.ToLower(n.Value)
	wanted := inbox.State(value)
	switch {
	case value == "bulk":
		return facetTest(index.IsBulk), nil
	case instead[value] != "":
		return test{}, invalid("Skein has no %s; use %s", n, instead[value])
	case wanted != inbox.Unanswered && wanted != inbox.Awaiting:
		return test{}, invalid("Skein has no %s; use is:unanswered, is:awaiting or is:bulk", n)
	}
	if err := c.needOwner(n); err != nil {
		return test{}, err
	}
	t := test{readsThread: true, passes: func(c *candidate) bool { return c.state == wanted }}
	t.filter.Without = []string{index.IsBulk}
	if wanted == inbox.Awaiting {
		t.filter.Any = [][]string{ownFacets(c.owner, "from")}
	}
	return t, nil
}
