package service

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/query/about"
	"github.com/skein/skein/internal/store"
)

// A Brief is what a collection knows about one person or entity.
type Brief struct {
	Collection string          `json:"collection"`
	Person     *people.Person  `json:"person,omitempty"`
	Entity     *about.Entity   `json:"entity,omitempty"`
	Facts      []memory.Memory `json:"facts" nullable:"false" doc:"The current memories about it, the latest first."`
	Owes       []Task          `json:"owes,omitempty" doc:"The open tasks that the person or organisation owes, the latest first."`
	IsOwed     []Task          `json:"is_owed,omitempty" doc:"Those that it is owed."`
	Tasks      []Task          `json:"tasks,omitempty" doc:"For another entity, the open tasks in its threads."`
	More       []string        `json:"more,omitempty" doc:"Which of facts, owes, is_owed and tasks go on beyond the limit."`
	about.Surroundings
	Notice string `json:"notice,omitempty" doc:"Why the answer may be incomplete."`
}

// SubjectID returns the id of the person or the entity.
func (b *Brief) SubjectID() model.ID {
	if b.Person != nil {
		return b.Person.ID
	}
	return b.Entity.ID
}

// ThreadIDs returns those of the latest threads.
func (b *Brief) ThreadIDs() (ids []model.ID) {
	for _, t := range b.Threads {
		ids = append(ids, t.ThreadID)
	}
	return ids
}

// Brief returns that of the one person or entity that a name means. r's limit applies to each list of facts or tasks.
func (s *Session) Brief(ctx context.Context, r Request, name string) (*Brief, error) {
	views, notice, err := s.findingsViews(ctx, r.Collection)
	if err != nil {
		return nil, err
	}
	subject, err := s.oneSubject(ctx, views, name)
	if err != nil {
		return nil, err
	}
	around, err := subject.Surroundings(ctx)
	if err != nil {
		return nil, err
	}
	b := &Brief{
		Collection: subject.View.Name(), Person: subject.Person, Entity: subject.Entity, Surroundings: *around, Notice: notice,
	}
	limit := r.PageSize()
	facts, err := s.factsAbout(ctx, subject, limit+1)
	if err != nil {
		return nil, err
	}
	b.Facts = cutList(b, "facts", facts, limit)
	if err := s.addOpenTasks(ctx, b, subject, limit); err != nil {
		return nil, err
	}

	shown := shownIn(views...)
	shown.addMemories(b.Facts)
	shown.addTasks(slices.Concat(b.Owes, b.IsOwed, b.Tasks))
	for _, t := range b.Threads {
		shown.Add(b.Collection, t.LatestID)
	}
	return b, s.logRead("brief", shown)
}

// cutList returns the first items of one of a brief's lists, and notes in the brief if there are more.
func cutList[T any](b *Brief, name string, list []T, limit int) []T {
	if len(list) > limit {
		b.More = append(b.More, name)
	}
	return first(list, limit)
}

// addOpenTasks gives a brief up to limit of its subject's open tasks each way.
func (s *Session) addOpenTasks(ctx context.Context, b *Brief, subject about.Subject, limit int) error {
	reader, err := s.taskReader(ctx, subject.View)
	if err != nil {
		return err
	}
	q := store.TaskQuery{Statuses: []string{model.TaskOpen}}
	if err := subject.NarrowTasks(ctx, &q); err != nil {
		return err
	}
	if !subject.HasSides() {
		all, err := reader.list(ctx, taskSelection{TaskQuery: q}, limit+1)
		b.Tasks = cutList(b, "tasks", all, limit)
		return err
	}
	owes := func(t Task) bool { return slices.ContainsFunc(t.OwedBy, subject.Includes) }
	owing, err := reader.list(ctx, taskSelection{
		TaskQuery: q,
		admits:    func(t model.Task) bool { return subject.MayBeAmong(t.OwedBy) },
		keeps:     owes,
	}, limit+1)
	if err != nil {
		return err
	}
	b.Owes = cutList(b, "owes", owing, limit)
	owed, err := reader.list(ctx, taskSelection{
		TaskQuery: q,
		admits:    func(t model.Task) bool { return subject.MayBeAmong(t.OwedTo) },
		keeps:     func(t Task) bool { return !owes(t) && slices.ContainsFunc(t.OwedTo, subject.Includes) },
	}, limit+1)
	b.IsOwed = cutList(b, "is_owed", owed, limit)
	return err
}
