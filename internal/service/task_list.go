package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/followers/findings"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/query/about"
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

// keeps reports whether a task passes the conditions that no store knows of.
func (f TaskFilter) keeps(t Task, hasOwner bool) bool {
	switch {
	case f.Kind != "" && t.Kind != f.Kind:
		return false
	case !f.DueBy.IsZero() && (t.Due.IsZero() || wallClock(t.Due).After(f.DueBy)):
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

// A TaskList is a page of tasks, the latest first.
type TaskList struct {
	Tasks      []Task `json:"tasks" nullable:"false"`
	NextCursor string `json:"next_cursor,omitempty"`
	Notice     string `json:"notice,omitempty" doc:"Why the answer is empty or may be incomplete."`
}

// Cursor leads to the tasks after this one.
func (t Task) Cursor() string { return cursor.After(t.Date, t.ID) }

// Tasks lists requests and promises by the dates of their messages.
func (s *Session) Tasks(ctx context.Context, r Request, f TaskFilter) (*TaskList, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	size := r.PageSize()
	if s.operator {
		size = r.Limit
	}
	if size < 1 {
		return nil, usererr.Errorf(usererr.Invalid, "the limit is %d; use 1 or more", r.Limit)
	}
	views, notice, err := s.findingsViews(ctx, r.Collection)
	if err != nil {
		return nil, err
	}
	tasks, err := s.findTasks(ctx, views, f, r.Cursor, size+1)
	if err != nil {
		return nil, err
	}
	out := &TaskList{Tasks: first(tasks, size)}
	if len(tasks) > size {
		out.NextCursor = tasks[size-1].Cursor()
	}
	empty, err := s.mailNotice(ctx, views, len(tasks) == 0)
	if err != nil {
		return nil, err
	}
	out.Notice = cmp.Or(notice, empty)
	shown := shownIn(views...)
	shown.addTasks(out.Tasks)
	return out, s.logRead("list tasks", shown)
}

var errNoOwnAddress = usererr.New(usererr.Invalid,
	"the collection has no own address, so no task is known to be yours; set one with `skein policy set --me ADDRESS`")

// findTasks returns up to limit tasks of each view after a cursor, merged, and never nil.
func (s *Session) findTasks(ctx context.Context, views []store.View, f TaskFilter, from string, limit int) ([]Task, error) {
	q, err := f.query(from)
	if err != nil {
		return nil, err
	}
	keep := func(Task) bool { return true }
	if f.With != "" {
		subject, err := s.oneSubject(ctx, views, f.With)
		if err != nil {
			return nil, err
		}
		views = []store.View{subject.View}
		keep, err = narrowTasks(ctx, &q, subject)
		if err != nil {
			return nil, err
		}
	}
	all := []Task{}
	hasOwner := false
	for _, v := range views {
		reader, err := s.taskReader(ctx, v)
		if err != nil {
			return nil, err
		}
		hasOwner = hasOwner || !reader.owner.IsZero()
		found, err := reader.list(ctx, q, limit, func(t Task) bool { return f.keeps(t, !reader.owner.IsZero()) && keep(t) })
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	if f.asksForOwnSide() && !hasOwner {
		return nil, errNoOwnAddress
	}
	slices.SortFunc(all, latestFirst())
	return all, nil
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

// narrowTasks makes q select a subject's tasks, and returns the test that those must pass too. A person's or an
// organisation's are those that it owes or is owed. Another entity's are all in the latest threads that mention it.
func narrowTasks(ctx context.Context, q *store.TaskQuery, subject about.Subject) (keep func(Task) bool, _ error) {
	if err := subject.NarrowTasks(ctx, q); err != nil {
		return nil, err
	}
	return func(t Task) bool {
		return !subject.HasSides() || slices.ContainsFunc(slices.Concat(t.OwedBy, t.OwedTo), subject.Includes)
	}, nil
}

// CloseTask marks a task as done, whatever later messages say.
func (s *Session) CloseTask(ctx context.Context, collection, id string) (*Task, error) {
	return s.decideTask(ctx, collection, id, model.TaskClosed)
}

// ReopenTask marks a task as open, even if a later message seems to answer it.
func (s *Session) ReopenTask(ctx context.Context, collection, id string) (*Task, error) {
	return s.decideTask(ctx, collection, id, model.TaskOpen)
}

func (s *Session) decideTask(ctx context.Context, collection, id, status string) (*Task, error) {
	collections, err := s.collections(keys.Write, collection)
	if err != nil {
		return nil, err
	}
	parsed, _ := uuid.Parse(id) // What is no id finds no task.
	for _, c := range collections {
		reader, err := s.taskReader(ctx, s.viewOf(c))
		if err != nil {
			return nil, err
		}
		stored, err := reader.view.Tasks(ctx, store.TaskQuery{IDs: []model.ID{parsed}})
		if err != nil {
			return nil, err
		}
		found, err := findings.AsStored(ctx, reader.view, stored)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			continue
		}
		decided, err := findings.Decide(ctx, c, s.actor, found[0], status)
		if err != nil {
			return nil, err
		}
		return new(reader.present(decided)), s.logReadIn("list tasks", reader.view, decided.Message)
	}
	return nil, usererr.New(usererr.NotFound, "no such task; use an id from the list of tasks")
}

// OpenTasksWith returns the latest open tasks that someone owes or is owed, under any linked handle.
func (s *Session) OpenTasksWith(ctx context.Context, collection, handle string, limit int) ([]Task, error) {
	views, _, err := s.findingsViews(ctx, collection)
	if err != nil {
		return nil, err
	}
	var all []Task
	for _, v := range views {
		handles, err := s.linkedHandles(ctx, v, handle)
		if err != nil {
			return nil, err
		}
		q := store.TaskQuery{Statuses: []string{model.TaskOpen}}
		for _, h := range handles {
			q.People = append(q.People, model.NamespaceOf(v.Name()).Person(h))
		}
		reader, err := s.taskReader(ctx, v)
		if err != nil {
			return nil, err
		}
		// What they have to do with others is no part of an exchange with the owner.
		found, err := reader.list(ctx, q, limit, func(t Task) bool { return t.Owed != "" || reader.owner.IsZero() })
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	slices.SortFunc(all, latestFirst())
	all = first(all, limit)
	shown := shownIn(views...)
	shown.addTasks(all)
	return all, s.logRead("list tasks", shown)
}

// latestFirst orders tasks as [store.Horizon.LatestTasks] does.
func latestFirst() func(a, b Task) int {
	horizon := store.NewHorizon()
	return func(a, b Task) int {
		return horizon.Compare(&model.Message{Date: b.Date, ID: b.ID}, &model.Message{Date: a.Date, ID: a.ID})
	}
}

// ParseDueBy reads the value of [TaskFilter.DueBy], which is zero for "". A date means its end.
func ParseDueBy(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	return ParseAsOf(text, time.UTC)
}
