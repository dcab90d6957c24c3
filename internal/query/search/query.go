package search

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/query/match"
	"github.com/skein/skein/internal/query/syntax"
	"github.com/skein/skein/internal/text/analysis"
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

// An Order says which result comes first.
type Order string

// The orders of results. By date, a search finds only the messages that have all of its words.
const (
	Relevance Order = "relevance"
	Newest    Order = "newest"
	Oldest    Order = "oldest"
)

// MaxResults is the most results on one page.
const MaxResults = 1000

// A Query is a question with its options. The zero value of each option is the first of its choices.
type Query struct {
	// Text is the query as typed, in the language of package syntax.
	Text string
	// Literal turns that language off, for a Text that is taken from a mail.
	Literal bool
	// Within is a second query, which every result must match fully. It is read even if Text is Literal.
	Within string
	// Zone is the time zone in which dates are read. It is UTC if nil.
	Zone *time.Location
	// Conditions are filters in addition to those in Text.
	Conditions []Condition
	Mode       Mode
	By         Grouping
	Sort       Order
	Limit      int
	// Cursor is the Cursor of the last result of the page before.
	Cursor string
	// Except is a message to leave out of the results.
	Except model.ID

	// OnEmbedded, if set, gets the vector of the whole question as soon as there is one, and must not block.
	// It is called once at most.
	OnEmbedded func(vector []float32)
}

// A Condition is one operator, such as -label:work.
type Condition struct {
	Operator, Value string
	Negated         bool
}

func invalid(format string, args ...any) error {
	return usererr.Errorf(usererr.Invalid, format, args...)
}

var errNoWord = invalid("the query has no letter or digit to search for; add a word, or leave the signs out")

// Check returns a [usererr.Error] if q is not a valid query. It does not look at the Limit.
func (q Query) Check() error {
	if err := q.withDefaults().checkOptions(); err != nil {
		return err
	}
	parsed, err := q.parse()
	if err != nil {
		return err
	}
	return match.Check(parsed.Parts())
}

// CheckLimit returns a [usererr.Error] if q's Limit is not that of a page.
func (q Query) CheckLimit() error {
	if q.Limit < 1 || q.Limit > MaxResults {
		return invalid("the limit is %d; use 1 to %d", q.Limit, MaxResults)
	}
	return nil
}

// IsAboutText reports whether q asks for some text and has no operator, so that it applies to memories
// too. Its Within does not count.
func (q Query) IsAboutText() bool {
	q.Within = ""
	parsed, err := q.parse()
	return err == nil && parsed.Question != "" && !syntax.HasCondition(parsed.Required...)
}

// Question returns the text that q asks for, without its operators and exclusions.
func (q Query) Question() string {
	parsed, _ := q.parse() // A query with a mistake asks for nothing.
	return parsed.Question
}

func (q Query) withDefaults() Query {
	q.Mode = cmp.Or(q.Mode, Hybrid)
	q.By = cmp.Or(q.By, ByThread)
	q.Sort = cmp.Or(q.Sort, Relevance)
	q.Zone = cmp.Or(q.Zone, time.UTC)
	return q
}

func (q Query) checkOptions() error {
	switch {
	case !slices.Contains([]Mode{Hybrid, Keyword, Semantic}, q.Mode):
		return invalid("unknown mode %q; use hybrid, keyword or semantic", q.Mode)
	case q.By != ByThread && q.By != ByMessage:
		return invalid("cannot group by %q; use thread or message", q.By)
	case !slices.Contains([]Order{Relevance, Newest, Oldest}, q.Sort):
		return invalid("cannot sort by %q; use relevance, newest or oldest", q.Sort)
	case len(q.Text) > syntax.MaxBytes:
		return invalid("the query has %d bytes; use at most %d", len(q.Text), syntax.MaxBytes)
	}
	return nil
}

// parse joins q's Text, Within and Conditions into one query.
func (q Query) parse() (parsed syntax.Query, err error) {
	if q.Literal {
		parsed.Question = strings.TrimSpace(strings.ToValidUTF8(q.Text, " "))
	} else {
		parsed, err = syntax.Parse(q.Text)
		if err != nil {
			return syntax.Query{}, err
		}
	}
	within, err := syntax.Parse(q.Within)
	if err != nil {
		return syntax.Query{}, err
	}
	parsed.Required = append(parsed.Required, within.Parts()...)
	for _, c := range q.Conditions {
		var node syntax.Node = syntax.Condition{Operator: c.Operator, Value: c.Value}
		if c.Negated {
			node = syntax.Not{Node: node}
		}
		parsed.Required = append(parsed.Required, node)
	}
	// The filters alone would answer, as if every message had the sign.
	hasWords := len(analysis.WordsOf(parsed.Question)) > 0
	if !q.Literal && !hasWords && len(parsed.Required) > 0 && strings.ContainsFunc(parsed.Question, unicode.IsSymbol) {
		return syntax.Query{}, errNoWord
	}
	return parsed, nil
}
