package console

import (
	"context"
	"net/url"

	"github.com/skein/skein/internal/service"
)

type tasksPage struct {
	*service.TaskList
	Pager pager
}

func listTasks(ctx context.Context, v *visit) (any, error) {
	filter := service.TaskFilter{Status: v.field("status"), Owed: v.field("owed"), With: v.field("with")}
	list, err := v.Tasks(ctx, v.request(rowsPerPage), filter)
	if err != nil {
		return tasksPage{}, err
	}
	return tasksPage{list, v.pager(list.NextCursor)}, nil
}

func closeTask(ctx context.Context, v *visit) (any, error) {
	_, err := v.CloseTask(ctx, v.collection, v.field("id"))
	if err != nil {
		return nil, err
	}
	return v.afterVerdict("close"), nil
}

func reopenTask(ctx context.Context, v *visit) (any, error) {
	_, err := v.ReopenTask(ctx, v.collection, v.field("id"))
	if err != nil {
		return nil, err
	}
	return v.afterVerdict("reopen"), nil
}

// afterVerdict returns to the brief or the list that the task was on.
func (v *visit) afterVerdict(action string) redirect {
	query := url.Values{"done": {action}}
	if brief := v.field("brief"); brief != "" {
		query.Set("id", brief)
		return v.to("brief", query)
	}
	for _, name := range []string{"status", "owed", "with"} {
		if value := v.field(name); value != "" {
			query.Set(name, value)
		}
	}
	return v.to("tasks", query)
}

// A taskRows is what the template of a list of tasks gets.
type taskRows struct {
	Tasks []service.Task
	frame
}

// Rows pairs tasks with the frame, whose form and rights their buttons need.
func (f frame) Rows(tasks []service.Task) taskRows { return taskRows{tasks, f} }
