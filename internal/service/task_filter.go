package service

import (
	"cmp"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/service/cursor"
	"github.com/skein/skein/internal/store"
)

// A TaskFilter selects tasks. The zero value selects the owner's open ones, or everyone's if the collection has no own address.
type TaskFilter struct {
	// Status is one of [model.TaskStatuses], or "all".
	Status string
	Kind   string
	// Owed is [OwedByMe], [OwedToMe], or "anyone" to have others' tasks too.
	Owed string
	// With names a person or an entity, as for [Session.Brief]. It lists others' tasks too.
	With string
	// DueBy keeps the tasks that are due then at the latest, by their senders' clocks.
	DueBy time.Time
}

func (f TaskFilter) check() error {
	switch {
	case !slices.Contains(model.TaskStatuses, f.Status) && f.Status != "" && f.Status != "all":
		return usererr.Errorf(usererr.Invalid, "unknown status %q; use open, answered, closed or all", f.Status)
	case !slices.Contains([]string{"", model.Request, model.Promise}, f.Kind):
		return usererr.Errorf(usererr.Invalid, "unknown kind %q; use request or promise", f.Kind)
	case !slices.Contains([]string{"", OwedByMe, OwedToMe, "anyone"}, f.Owed):
		return usererr.Errorf(usererr.Invalid, "unknown side %q; use by_me, to_me or anyone", f.Owed)
	}
	return nil
}

func (f TaskFilter) asksForOwnSide() bool { return f.Owed == OwedByMe || f.Owed == OwedToMe }

// admits reports whether a stored task can pass the filter.
func (f TaskFilter) admits(t model.Task) bool {
	const maxOffset = 14 * time.Hour
	mayBeDue := f.DueBy.IsZero() || !t.Due.IsZero() && t.Due.Before(f.DueBy.Add(maxOffset+time.Second))
	return mayBeDue && (f.Kind == "" || t.Kind == f.Kind)
}

// keeps reports whether an admitted task passes the conditions that depend on its message.
func (f TaskFilter) keeps(t Task, hasOwner bool) bool {
	switch {
	case !f.DueBy.IsZero() && wallClock(t.Due).After(f.DueBy):
		return false
	case f.asksForOwnSide():
		return t.Owed == f.Owed
	}
	return t.Owed != "" || f.Owed == "anyone" || f.With != "" || !hasOwner
}

// wallClock returns what a clock in t's zone shows, as a time in UTC.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.Add(time.Duration(offset) * time.Second).UTC()
}

// query returns the part of the filter that a store applies, from a cursor on.
func (f TaskFilter) query(from string) (q store.TaskQuery, _ error) {
	if f.Status != "all" {
		q.Statuses = []string{cmp.Or(f.Status, model.TaskOpen)}
	}
	after, err := cursor.Message(from)
	if after != nil {
		q.Resume = &store.DatedTask{Task: model.Task{ID: after.ID}, Date: after.Date}
	}
	return q, err
}

// ParseDueBy reads the value of [TaskFilter.DueBy], which is zero for "". A date means its end.
func ParseDueBy(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	return ParseAsOf(text, time.UTC)
}
