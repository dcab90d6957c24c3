package store

import (
	"context"
	"time"

	"github.com/skein/skein/internal/base/model"
)

// A FindingsReader reads the [model.Findings] of a collection's messages. The field Within of each
// query is for a narrowed view. It has only facets in With and Without, and applies before any count or limit.
// An empty list sets no condition.
type FindingsReader interface {
	// Entities returns the selected entities that some message mentions, by falling count of
	// threads, then of messages, and then by id.
	Entities(ctx context.Context, q EntityQuery) ([]EntityPresence, error)
	// Mentions returns the selected mentions by falling date and id of their message, and then by the entity's id.
	Mentions(ctx context.Context, q MentionQuery) ([]Mentioned, error)
	// Tasks returns the selected tasks by falling date of their message, and then by falling id.
	Tasks(ctx context.Context, q TaskQuery) ([]DatedTask, error)
}

// An EntityQuery selects the entities that meet all of the conditions which it sets.
type EntityQuery struct {
	IDs  []model.ID
	Kind string
	// Contains is a part of the name, whatever the case of its ASCII letters.
	Contains    string
	MinMessages int
	Within      Filter
	// Limit of 0 returns all.
	Limit int
}

// Kinds returns the kinds of entity that q selects.
func (q EntityQuery) Kinds() []string {
	if q.Kind == "" {
		return model.EntityKinds
	}
	return []string{q.Kind}
}

// An EntityPresence is an entity with the counts of the messages that mention it.
type EntityPresence struct {
	model.Entity
	Messages, Threads int
	// Latest is the date of the latest of those messages.
	Latest time.Time
}

// A MentionQuery selects the mentions of Entity, or else those in Messages.
type MentionQuery struct {
	Entity   model.ID
	Messages []model.ID
	Within   Filter
	// Limit of 0 returns all.
	Limit int
}

// Mentioned says that a message mentions an entity.
type Mentioned struct {
	Entry
	Entity model.Entity
}

// A TaskQuery selects the tasks that meet all of the conditions which it sets. A list's condition is to be among its items.
type TaskQuery struct {
	IDs, Messages, Threads []model.ID
	// People selects the tasks that one of them owes or is owed.
	People []model.ID
	// Entity selects the tasks whose message mentions it.
	Entity   model.ID
	Statuses []string
	Within   Filter
	// Resume is the last task of the page before, or nil. Only its ID and Date are read.
	Resume *DatedTask
	// Limit of 0 returns all.
	Limit int
}

// WantedStatuses returns the statuses that q selects.
func (q TaskQuery) WantedStatuses() []string {
	if len(q.Statuses) == 0 {
		return model.TaskStatuses
	}
	return q.Statuses
}

// A DatedTask is a task with its message's present thread and date. OwedBy and OwedTo are sorted.
type DatedTask struct {
	model.Task
	Thread model.ID
	Date   time.Time
}
