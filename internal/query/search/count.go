package search

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/query/match"
)

// A Breakdown says what a count is divided by. The empty one gives only the totals.
type Breakdown string

// The breakdowns of a count.
const (
	PerMonth  Breakdown = "month"
	PerDay    Breakdown = "day"
	PerSender Breakdown = "from"
	PerDomain Breakdown = "domain"
	PerLabel  Breakdown = "label"
)

// dateLayouts has the form of the keys of each breakdown by date.
var dateLayouts = map[Breakdown]string{PerMonth: "2006-01", PerDay: time.DateOnly}

// IsByDate reports whether b's keys are months or days.
func (b Breakdown) IsByDate() bool { return dateLayouts[b] != "" }

// A Count says how many messages match a query fully, and in how many threads they are.
type Count struct {
	Messages int `json:"messages"`
	Threads  int `json:"threads"`
	// Groups are in the order of their dates, or else the largest first.
	Groups []Subtotal `json:"groups,omitempty"`
	// Explanation may say why there are none, or what of the query was ignored.
	Explanation string `json:"-"`
}

// A Subtotal counts the messages that have one key. The key is "" for those without a date, a
// sender or a domain. A message counts under each of its labels.
type Subtotal struct {
	Key      string `json:"key"`
	Messages int    `json:"messages"`
}

// CountAcross counts the messages of several collections that have all of q's words and pass its filters.
func CountAcross(ctx context.Context, searchers []*Searcher, q Query, by Breakdown) (*Count, error) {
	if !slices.Contains([]Breakdown{"", PerMonth, PerDay, PerSender, PerDomain, PerLabel}, by) {
		return nil, invalid("cannot count by %q; use month, day, from, domain or label", by)
	}
	q = q.withDefaults()
	t := &tally{by: by, zone: q.Zone, threads: map[model.ID]struct{}{}, groups: map[string]int{}, dateKeys: map[[2]int]string{}}
	for _, s := range searchers {
		if err := s.count(ctx, q, t); err != nil {
			return nil, err
		}
	}
	count := t.count()
	explanation, err := explainCount(ctx, searchers, q, count.Messages)
	if err != nil {
		return nil, err
	}
	count.Explanation = explanation
	return count, nil
}

// explainCount says what a search by date would, since that finds the same messages.
func explainCount(ctx context.Context, searchers []*Searcher, q Query, messages int) (string, error) {
	q.Sort = Newest
	q.Limit = 1
	req, err := newRequest(q)
	if err != nil {
		return "", err
	}
	if messages > 0 || len(searchers) == 0 {
		return req.surprise(), nil
	}
	runs, err := beginEach(ctx, searchers, req)
	if err != nil {
		return "", err
	}
	return explainNothing(ctx, runs)
}

func (s *Searcher) count(ctx context.Context, q Query, t *tally) error {
	matcher, err := s.matcher(ctx, q)
	if err != nil {
		return err
	}
	if !matcher.IsExact() || t.by != "" && !t.by.IsByDate() {
		var adding sync.Mutex
		return matcher.Each(ctx, func(found []match.Found) {
			adding.Lock()
			defer adding.Unlock()
			for _, m := range found {
				t.add(m.Message)
			}
		})
	}
	// The index alone knows these messages and their dates.
	entries, err := s.collection.Entries(ctx, matcher.Filter, 0)
	if err != nil {
		return err
	}
	var m model.Message
	for _, e := range entries {
		m.Thread = e.Thread
		m.Date = e.Date
		t.add(&m)
	}
	return nil
}

type tally struct {
	by       Breakdown
	zone     *time.Location
	messages int
	threads  map[model.ID]struct{}
	groups   map[string]int
	// dateKeys has the key of each day that was met, since formatting a date is most of the work.
	dateKeys map[[2]int]string
}

func (t *tally) dateKey(date time.Time) string {
	if date.IsZero() {
		return ""
	}
	local := date.In(t.zone)
	day := [2]int{local.Year(), local.YearDay()}
	if t.dateKeys[day] == "" {
		t.dateKeys[day] = local.Format(dateLayouts[t.by])
	}
	return t.dateKeys[day]
}

func (t *tally) add(m *model.Message) {
	t.messages++
	t.threads[m.Thread] = struct{}{}
	switch t.by {
	case PerMonth, PerDay:
		t.groups[t.dateKey(m.Date)]++
	case PerSender:
		t.groups[cmp.Or(m.From.Address, m.From.Name)]++
	case PerDomain:
		t.groups[model.DomainOf(m.From.Address)]++
	case PerLabel:
		for _, label := range m.Labels() {
			t.groups[label]++
		}
	}
}

func (t *tally) count() *Count {
	c := &Count{Messages: t.messages, Threads: len(t.threads)}
	for key, messages := range t.groups {
		c.Groups = append(c.Groups, Subtotal{Key: key, Messages: messages})
	}
	slices.SortFunc(c.Groups, func(a, b Subtotal) int {
		if t.by.IsByDate() {
			return strings.Compare(a.Key, b.Key)
		}
		return cmp.Or(cmp.Compare(b.Messages, a.Messages), strings.Compare(a.Key, b.Key))
	})
	return c
}
