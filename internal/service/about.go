package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/query/about"
	"github.com/skein/skein/internal/query/match"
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

// An AmbiguousError says that a name fits several people or entities.
type AmbiguousError struct {
	error
	// Choices are the first of them.
	Choices []Choice
}

func (e *AmbiguousError) Unwrap() error { return e.error }

// A Choice is one of the people and entities that a name fits.
type Choice struct {
	Collection string
	ID         model.ID
	// Kind is "person", or that of the entity.
	Kind     string
	Name     model.Address
	Messages int
}

const maxChoices = 20

func choiceOf(subject about.Subject) Choice {
	if e := subject.Entity; e != nil {
		return Choice{Collection: e.Collection, ID: e.ID, Kind: e.Kind, Name: model.Address{Name: e.Name}, Messages: e.Messages}
	}
	p := subject.Person
	name := model.Address{Name: p.Name, Address: p.Handles[0].Address}
	return Choice{Collection: subject.View.Name(), ID: p.ID, Kind: "person", Name: name, Messages: p.Messages}
}

// oneSubject returns the person or entity that a name means, or an [AmbiguousError].
func (s *Session) oneSubject(ctx context.Context, views []store.View, name string) (about.Subject, error) {
	if strings.TrimSpace(name) == "" {
		return about.Subject{}, usererr.New(usererr.Invalid, "there is no name; give an address, a name, a domain or a reference")
	}
	var found []about.Subject
	for _, v := range views {
		fits, err := about.Find(ctx, v, name)
		if err != nil {
			return about.Subject{}, err
		}
		found = append(found, fits...)
	}
	if slices.ContainsFunc(found, func(f about.Subject) bool { return f.Exact }) {
		found = slices.DeleteFunc(found, func(f about.Subject) bool { return !f.Exact })
	}
	switch len(found) {
	case 0:
		return about.Subject{}, s.notFound(ctx, views, "no person, organisation or reference has that name; search for it instead")
	case 1:
		return found[0], nil
	}
	var choices []Choice
	for _, f := range found {
		choices = append(choices, choiceOf(f))
	}
	slices.SortStableFunc(choices, func(a, b Choice) int { return cmp.Compare(b.Messages, a.Messages) })
	err := usererr.New(usererr.Conflict, "that fits several people or entities; use an id from the list of people or of entities")
	return about.Subject{}, &AmbiguousError{error: err, Choices: first(choices, maxChoices)}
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
		all, err := reader.list(ctx, q, limit+1, func(Task) bool { return true })
		b.Tasks = cutList(b, "tasks", all, limit)
		return err
	}
	owes := func(t Task) bool { return slices.ContainsFunc(t.OwedBy, subject.Includes) }
	isOwed := func(t Task) bool { return !owes(t) && slices.ContainsFunc(t.OwedTo, subject.Includes) }
	owing, err := reader.list(ctx, q, limit+1, owes)
	if err != nil {
		return err
	}
	b.Owes = cutList(b, "owes", owing, limit)
	owed, err := reader.list(ctx, q, limit+1, isOwed)
	b.IsOwed = cutList(b, "is_owed", owed, limit)
	return err
}

// factsAbout returns up to limit of the current memories about a subject, the latest first, and never nil.
func (s *Session) factsAbout(ctx context.Context, subject about.Subject, limit int) ([]memory.Memory, error) {
	collection := subject.View.Name()
	reads := s
	if p := subject.Person; p != nil {
		var err error
		reads, _, err = s.ForAnswering(ctx, collection, Exchange{Correspondent: p.Handles[0].Address})
		if err != nil {
			return nil, err
		}
	}
	facts := []memory.Memory{}
	for _, q := range queriesAbout(subject) {
		q.Limit = limit
		_, found, err := reads.recall(ctx, collection, q)
		if err != nil {
			return nil, err
		}
		for _, m := range found.Memories {
			if !q.OwnOnly || subject.Includes(about.Party{ID: model.NamespaceOf(collection).Person(m.User)}) {
				facts = append(facts, m)
			}
		}
	}
	for i := range facts {
		facts[i].Score = 0 // Those of different recalls do not compare.
	}
	slices.SortFunc(facts, func(a, b memory.Memory) int {
		return cmp.Or(b.Observed.Compare(a.Observed), model.CompareIDs(a.ID, b.ID))
	})
	return first(slices.CompactFunc(facts, func(a, b memory.Memory) bool { return a.ID == b.ID }), limit), nil
}

// queriesAbout returns those for the memories that name a subject, and for a person's own.
func queriesAbout(subject about.Subject) []memory.Query {
	queries := []memory.Query{{OwnOnly: true}}
	if subject.Entity != nil {
		queries = []memory.Query{{Entity: subject.Entity.ID}}
	}
	for _, name := range subject.Names() {
		phrase, err := match.Memories(memory.Query{Text: `"` + strings.ReplaceAll(name, `"`, " ") + `"`, Keyword: true})
		if err == nil && phrase.Matches != nil { // Otherwise the name has no word to look for.
			queries = append(queries, phrase)
		}
	}
	return queries
}
