package search

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// A Mode says what a search compares.
type Mode string

// The modes of search.
const (
	Hybrid   Mode = "hybrid"
	Keyword  Mode = "keyword"
	Semantic Mode = "semantic"
)

// A Grouping says what one result is.
type Grouping string

// The groupings of results.
const (
	ByThread  Grouping = "thread"
	ByMessage Grouping = "message"
)

// The limits of a query.
const (
	MaxResults    = 1000
	maxQueryBytes = 64 << 10
	maxFacets     = 64
	// maxAliases bounds the handles that the people in a query stand for.
	maxAliases = 5000
)

// A Query is a question with its options.
type Query struct {
	// Text is the question as typed. It may hold operators such as from:ada.
	Text string
	// Literal says that Text has no operators, as when it is a mail's own words.
	Literal bool
	// Conditions narrow the search beside those in Text.
	Conditions []Condition
	Mode       Mode
	By         Grouping
	Limit      int
	// Except is a message that is no hit.
	Except model.ID

	// vector, if set, keeps the question's vector for the next collection.
	vector *[]float32
}

// A Condition is one operator, such as -label:work.
type Condition struct {
	Operator, Value string
	Negated         bool
}

// Check returns a [usererr.Error] unless q can be searched for.
func (q Query) Check() error {
	_, _, err := q.parse(&people.Directory{})
	return err
}

// Unfiltered returns the question, or "" if q has filters, which no memory could pass.
func (q Query) Unfiltered() string {
	if len(q.Conditions) > 0 || !q.Literal && operators.MatchString(q.Text) {
		return ""
	}
	return strings.TrimSpace(q.Text)
}

// Only these count as operators. Anything else with a colon, such as a URL,
// "std::map" or "after:lunch", is part of the question.
var operators = regexp.MustCompile(`(?i)(?:^|\s)(-?)(?:` +
	`(from|to|with|in|label|source):("[^"]+"|[^\s":]\S*)|(after|before):(\d{4}\S*|\d+[-/.]\d+[-/.]\S*)|(has):(attachments?)\b|(is):(bulk)\b|(kind):(email|chat|document)\b)`)

// parse splits q into the question and the filter.
func (q Query) parse(known *people.Directory) (question string, filter store.Filter, err error) {
	switch {
	case q.Mode != Hybrid && q.Mode != Keyword && q.Mode != Semantic:
		return "", filter, usererr.Errorf(usererr.Invalid, "unknown mode %q; use hybrid, keyword or semantic", q.Mode)
	case q.By != ByThread && q.By != ByMessage:
		return "", filter, usererr.Errorf(usererr.Invalid, "cannot group by %q; use thread or message", q.By)
	case q.Limit < 1 || q.Limit > MaxResults:
		return "", filter, usererr.Errorf(usererr.Invalid, "the limit is %d; use 1 to %d", q.Limit, MaxResults)
	case len(q.Text) > maxQueryBytes:
		return "", filter, usererr.Errorf(usererr.Invalid, "the query has %d bytes; use at most %d", len(q.Text), maxQueryBytes)
	}
	conditions := slices.Clone(q.Conditions)
	question = operators.ReplaceAllStringFunc(strings.ToValidUTF8(q.Text, " "), func(operator string) string {
		if q.Literal {
			return operator
		}
		operator, negated := strings.CutPrefix(strings.TrimSpace(operator), "-")
		name, value, _ := strings.Cut(operator, ":")
		conditions = append(conditions, Condition{strings.ToLower(name), strings.Trim(strings.TrimRight(value, "?,.;!)"), `"`), negated})
		return " "
	})
	// The limit on terms is for what was typed, so it is checked without the aliases.
	typed, err := filterOf(conditions, &people.Directory{})
	if err != nil {
		return "", filter, err
	}
	if n := len(typed.With) + len(typed.Without) + len(typed.Any); n > maxFacets {
		return "", filter, usererr.Errorf(usererr.Invalid, "the query has %d filter terms; use at most %d", n, maxFacets)
	}
	if filter, err = filterOf(conditions, known); err != nil {
		return "", filter, err
	}
	if n := len(filter.Without) + len(slices.Concat(filter.Any...)); n > maxAliases {
		return "", filter, usererr.Errorf(usererr.Invalid, "the names in the query stand for %d addresses and ids, and the limit is %d; use a fuller name or an address", n, maxAliases)
	}
	return strings.TrimSpace(question), filter, nil
}

func filterOf(conditions []Condition, known *people.Directory) (filter store.Filter, _ error) {
	for _, c := range conditions {
		if err := c.narrow(&filter, known); err != nil {
			return filter, err
		}
	}
	return filter, nil
}

func (c Condition) narrow(f *store.Filter, known *people.Directory) error {
	// A message passes with all of facets, or with any of the same person's aliases.
	var facets, aliases []string
	switch c.Operator {
	case "after", "before":
		return c.narrowDates(f)
	case "from", "to":
		facets = index.PersonFacets(c.Operator, c.Value)
		for _, handle := range known.Named(c.Value) {
			aliases = append(aliases, index.HandleFacet(c.Operator, handle))
		}
	case "in":
		facets = []string{index.ChatFacet(c.Value)}
	case "kind":
		if !slices.Contains(model.Kinds, strings.ToLower(c.Value)) {
			return usererr.Errorf(usererr.Invalid, "unknown kind %q; use email, chat or document", c.Value)
		}
		fallthrough
	case "label", "source":
		facets = []string{index.Facet(c.Operator, c.Value)}
	case "with":
		facets = []string{index.Party(model.FoldAddress(c.Value))}
		for _, handle := range known.Named(c.Value) {
			aliases = append(aliases, index.Party(handle))
		}
		if !strings.ContainsAny(c.Value, "@:") { // A name, of which the first two words will do.
			aliases = append(aliases, index.PersonFacets("from", c.Value)[0], index.PersonFacets("to", c.Value)[0])
		}
	case "has":
		facets = []string{index.HasAttachment}
	case "is":
		facets = []string{index.IsBulk}
	default:
		return usererr.Errorf(usererr.Invalid, "unknown operator %q", c.Operator)
	}
	switch {
	case !c.Negated && len(aliases) == 0:
		f.With = append(f.With, facets...)
	case !c.Negated:
		for _, facet := range facets {
			f.Any = append(f.Any, append([]string{facet}, aliases...))
		}
	case len(facets) > 1:
		return usererr.Errorf(usererr.Invalid, "cannot exclude %s:%q by so many words; use an address, a domain or a shorter name", c.Operator, c.Value)
	default:
		f.Without = slices.Concat(f.Without, facets, aliases)
	}
	return nil
}

func (c Condition) narrowDates(f *store.Filter) error {
	for _, layout := range []string{time.RFC3339, "2006-1-2", "2006/1/2", "2006-1", "2006/1", "2006"} {
		t, err := time.Parse(layout, c.Value)
		if err != nil {
			continue
		}
		if after := (c.Operator == "after") != c.Negated; after && t.After(f.After) {
			f.After = t
		} else if !after && (f.Before.IsZero() || t.Before(f.Before)) {
			f.Before = t
		}
		return nil
	}
	return usererr.Errorf(usererr.Invalid, "%s:%s is not a date; put the year first, as in 2026-03-31, 2026-03 or 2026", c.Operator, c.Value)
}
