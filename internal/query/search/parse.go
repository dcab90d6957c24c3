package search

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/userdate"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// operators matches the operators in a query. Anything else with a colon is part of the
// question, such as a URL, "std::map" or "after:lunch".
var operators = regexp.MustCompile(`(?i)(?:^|\s)-?(?:` + strings.Join([]string{
	`(?:from|to|with|in|label|source):(?:"[^"]+"|[^\s":]\S*)`,
	`(?:after|before):(?:\d{4}\S*|\d+[-/.]\d+[-/.]\S*)`,
	`has:attachments?\b`,
	`is:bulk\b`,
	`kind:(?:email|chat|document)\b`,
}, "|") + `)`)

// parse splits q into the question and the filter. known expands a name to its linked handles.
func (q Query) parse(known *people.Directory) (question string, filter store.Filter, err error) {
	if err := q.checkOptions(); err != nil {
		return "", store.Filter{}, err
	}
	question, conditions := q.cutOperators()

	// maxFacets limits what the user typed, so it is checked before names are expanded.
	typed, err := filterOf(conditions, &people.Directory{})
	if err != nil {
		return "", store.Filter{}, err
	}
	if n := len(typed.With) + len(typed.Without) + len(typed.Any); n > maxFacets {
		return "", store.Filter{}, invalid("the query has %d filter terms; use at most %d", n, maxFacets)
	}
	filter, err = filterOf(conditions, known)
	if err != nil {
		return "", store.Filter{}, err
	}
	if n := len(filter.Without) + len(slices.Concat(filter.Any...)); n > maxAliases {
		return "", store.Filter{}, invalid(
			"the names in the query stand for %d addresses and ids, and the limit is %d; use a fuller name or an address", n, maxAliases)
	}
	return question, filter, nil
}

func invalid(format string, args ...any) error {
	return usererr.Errorf(usererr.Invalid, format, args...)
}

func (q Query) checkOptions() error {
	switch {
	case q.Mode != Hybrid && q.Mode != Keyword && q.Mode != Semantic:
		return invalid("unknown mode %q; use hybrid, keyword or semantic", q.Mode)
	case q.By != ByThread && q.By != ByMessage:
		return invalid("cannot group by %q; use thread or message", q.By)
	case q.Limit < 1 || q.Limit > MaxResults:
		return invalid("the limit is %d; use 1 to %d", q.Limit, MaxResults)
	case len(q.Text) > maxQueryBytes:
		return invalid("the query has %d bytes; use at most %d", len(q.Text), maxQueryBytes)
	}
	return nil
}

// cutOperators returns q's text without its operators, and all of q's conditions.
func (q Query) cutOperators() (question string, conditions []Condition) {
	question = strings.ToValidUTF8(q.Text, " ")
	conditions = slices.Clone(q.Conditions)
	for _, operator := range operators.FindAllString(q.Within, -1) {
		conditions = append(conditions, conditionOf(operator))
	}
	if !q.Literal {
		for _, operator := range operators.FindAllString(question, -1) {
			conditions = append(conditions, conditionOf(operator))
		}
		question = operators.ReplaceAllString(question, " ")
	}
	return strings.TrimSpace(question), conditions
}

// conditionOf reads one match of [operators].
func conditionOf(operator string) Condition {
	operator, negated := strings.CutPrefix(strings.TrimSpace(operator), "-")
	name, value, _ := strings.Cut(operator, ":")
	value = strings.TrimRight(value, "?,.;!)") // As in "what is due from:ada?"
	return Condition{Operator: strings.ToLower(name), Value: strings.Trim(value, `"`), Negated: negated}
}

func filterOf(conditions []Condition, known *people.Directory) (store.Filter, error) {
	var filter store.Filter
	for _, c := range conditions {
		if err := c.addTo(&filter, known); err != nil {
			return store.Filter{}, err
		}
	}
	return filter, nil
}

// addTo narrows f by the condition.
func (c Condition) addTo(f *store.Filter, known *people.Directory) error {
	if c.Operator == "after" || c.Operator == "before" {
		return c.addDateTo(f)
	}
	facets, aliases, err := c.facets(known)
	if err != nil {
		return err
	}
	switch {
	case c.Negated && len(facets) > 1: // A filter cannot say "not all of these".
		return invalid("cannot exclude %s:%q by so many words; use an address, a domain or a shorter name", c.Operator, c.Value)
	case c.Negated:
		f.Without = slices.Concat(f.Without, facets, aliases)
	case len(aliases) == 0:
		f.With = append(f.With, facets...)
	default:
		for _, facet := range facets {
			f.Any = append(f.Any, append([]string{facet}, aliases...))
		}
	}
	return nil
}

// facets translates the condition. A message meets it if it has all of facets, or any one of
// aliases, which are the facets of the same person's other handles.
func (c Condition) facets(known *people.Directory) (facets, aliases []string, _ error) {
	switch c.Operator {
	case "from", "to":
		for _, handle := range known.Named(c.Value) {
			aliases = append(aliases, index.HandleFacet(c.Operator, handle))
		}
		return index.PersonFacets(c.Operator, c.Value), aliases, nil
	case "with":
		for _, handle := range known.Named(c.Value) {
			aliases = append(aliases, index.Party(handle))
		}
		if !strings.ContainsAny(c.Value, "@:") { // It is a name. The first facet covers its first two words, which is enough.
			aliases = append(aliases, index.PersonFacets("from", c.Value)[0], index.PersonFacets("to", c.Value)[0])
		}
		return []string{index.Party(model.FoldAddress(c.Value))}, aliases, nil
	case "in":
		return []string{index.ChatFacet(c.Value)}, nil, nil
	case "kind":
		if !slices.Contains(model.Kinds, strings.ToLower(c.Value)) {
			return nil, nil, invalid("unknown kind %q; use email, chat or document", c.Value)
		}
		return []string{index.Facet(c.Operator, c.Value)}, nil, nil
	case "label", "source":
		return []string{index.Facet(c.Operator, c.Value)}, nil, nil
	case "has":
		return []string{index.HasAttachment}, nil, nil
	case "is":
		return []string{index.IsBulk}, nil, nil
	}
	return nil, nil, invalid("unknown operator %q", c.Operator)
}

// addDateTo narrows f's range of dates. A month or a year means its first moment, and -after: means before:.
func (c Condition) addDateTo(f *store.Filter) error {
	named, err := userdate.ParseOrYear(c.Value, time.UTC)
	if err != nil {
		return invalid("%s:%s is not a date; put the year first, as in 2026-03-31, 2026-03 or 2026", c.Operator, c.Value)
	}
	isLowerBound := (c.Operator == "after") != c.Negated
	switch {
	case isLowerBound && named.Start.After(f.After):
		f.After = named.Start
	case !isLowerBound && (f.Before.IsZero() || named.Start.Before(f.Before)):
		f.Before = named.Start
	}
	return nil
}
