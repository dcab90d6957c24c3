package search

import (
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/people"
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
	// maxFacets bounds the filter terms that a user types.
	maxFacets = 64
	// maxAliases bounds the filter terms after each name has been expanded to its linked handles.
	maxAliases = 5000
)

// A Query is a question with its options.
type Query struct {
	// Text is the question as typed. It may hold operators such as from:ada.
	Text string
	// Literal turns operators off, for a Text that is taken from a mail.
	Literal bool
	// Within is a second query, which every result must match. It is read even if Text is Literal.
	Within string
	// Zone is the time zone in which dates are read. It is UTC if nil.
	Zone *time.Location
	// Conditions are filters in addition to those in Text.
	Conditions []Condition
	Mode       Mode
	By         Grouping
	Limit      int
	// Except is a message to leave out of the results.
	Except model.ID

	// OnEmbedded, if set, gets the question's vector as soon as there is one, and must not block.
	// It is called once at most.
	OnEmbedded func(vector []float32)

	// vector, if set, caches the question's vector from one collection to the next.
	vector *[]float32
}

// A Condition is one operator, such as -label:work.
type Condition struct {
	Operator, Value string
	Negated         bool
}

// Check returns a [usererr.Error] if q is not a valid query.
func (q Query) Check() error {
	_, _, err := q.parse(&people.Directory{})
	return err
}

// Unfiltered returns the question, to recall memories with. It returns "" if q has filters,
// since they apply only to messages.
func (q Query) Unfiltered() string {
	if len(q.Conditions) > 0 || !q.Literal && operators.MatchString(q.Text) {
		return ""
	}
	return strings.TrimSpace(q.Text)
}
