package match

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/inbox"
	"github.com/skein/skein/internal/query/syntax"
	"github.com/skein/skein/internal/text/index"
)

// person matches a sender or a recipient, under any of their linked handles.
func (c *compiler) person(n syntax.Condition) (test, error) {
	switch {
	case n.Operator == "cc" || n.Operator == "bcc":
		return c.copied(n)
	case strings.EqualFold(n.Value, "me"):
		return c.me(n)
	case n.Operator == "with":
		return c.party(n.Value), nil
	}
	var aliases []string
	for _, handle := range c.People.Named(n.Value) {
		aliases = append(aliases, index.HandleFacet(n.Operator, handle))
	}
	var tests []test
	for _, facet := range index.PersonFacets(n.Operator, n.Value) {
		tests = append(tests, facetTest(append([]string{facet}, aliases...)...))
	}
	return allOf(tests...), nil
}

// party matches the messages that someone has sent or received.
func (c *compiler) party(who string) test {
	facets := []string{index.Party(model.FoldAddress(who))}
	for _, handle := range c.People.Named(who) {
		facets = append(facets, index.Party(handle))
	}
	if !strings.ContainsAny(who, "@:") { // It is a name. The first facet covers its first two words, which is enough.
		facets = append(facets, index.PersonFacets("from", who)[0], index.PersonFacets("to", who)[0])
	}
	return facetTest(facets...)
}

// copied is the test of to:, on a copy of the message that has only its Cc or its Bcc. Facets do not tell them from To.
func (c *compiler) copied(n syntax.Condition) (test, error) {
	recipient, err := c.person(syntax.Condition{Operator: "to", Value: n.Value})
	if err != nil {
		return test{}, err
	}
	return test{filter: recipient.filter, passes: func(c *candidate) bool {
		only := &model.Message{Details: model.Details{To: c.Cc, Provenance: c.Provenance}}
		if n.Operator == "bcc" {
			only.To = c.Bcc
		}
		return recipient.passes(&candidate{Message: only})
	}}, nil
}

func (c *compiler) me(n syntax.Condition) (test, error) {
	if err := c.needOwner(n); err != nil {
		return test{}, err
	}
	if n.Operator == "with" {
		return facetTest(slices.Concat(ownFacets(c.owner, "from"), ownFacets(c.owner, "to"))...), nil
	}
	return facetTest(ownFacets(c.owner, n.Operator)...), nil
}

// needOwner loads the owner for a condition that cannot do without.
func (c *compiler) needOwner(n syntax.Condition) (err error) {
	c.owner, err = c.Owner()
	if err != nil {
		return err
	}
	if c.owner.IsZero() {
		return invalid("%s needs the collection's own address; an admin sets it with `skein policy set --me ADDRESS`", n)
	}
	return nil
}

// ownFacets returns those of the messages that have the owner in a field, "from" or "to".
func ownFacets(owner inbox.Owner, field string) (facets []string) {
	for _, handle := range owner.Addresses {
		facets = append(facets, index.HandleFacet(field, handle))
	}
	return facets
}
