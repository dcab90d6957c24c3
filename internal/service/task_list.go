package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/service/cursor"
	"github.com/skein/skein/internal/store"
)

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
	isWith := func(Task) bool { return true }
	if f.With != "" {
		subject, err := s.oneSubject(ctx, views, f.With)
		if err != nil {
			return nil, err
		}
		views = []store.View{subject.View}
		if err := subject.NarrowTasks(ctx, &q); err != nil {
			return nil, err
		}
		if subject.HasSides() {
			isWith = func(t Task) bool { return slices.ContainsFunc(slices.Concat(t.OwedBy, t.OwedTo), subject.Includes) }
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
		keeps := func(t Task) bool { return f.keeps(t, !reader.owner.IsZero()) && isWith(t) }
		found, err := reader.list(ctx, taskSelection{TaskQuery: q, admits: f.admits, keeps: keeps}, limit)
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
		isOwners := func(t Task) bool { return t.Owed != "" || reader.owner.IsZero() }
		found, err := reader.list(ctx, taskSelection{TaskQuery: q, keeps: isOwners}, limit)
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
