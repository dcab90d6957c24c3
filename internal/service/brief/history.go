package brief

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/service"
)

// History returns the values of a memory's fact, and then the writes to the memory. Both
// come the latest first, so that a long history loses its beginning to the budget.
func History(ctx context.Context, s *service.Session, collection, id string) (*Answer, error) {
	asked, err := s.Memory(ctx, collection, id)
	if err != nil {
		return nil, err
	}
	history, err := s.History(ctx, asked.Collection, id)
	if err != nil {
		return nil, err
	}
	var items []fullItem
	for _, value := range slices.Backward(history.Values) {
		items = append(items, memoryItem(describeValue(value, history.Periods), value))
	}
	for _, event := range slices.Backward(history.Events) {
		items = append(items, eventItem(asked, event))
	}
	return singlePage(items), nil
}

// describeValue gives a value's status, and says when it was current.
func describeValue(value memory.Memory, periods []memory.Period) string {
	parts := []string{"value, " + string(value.Status)}
	for _, p := range periods {
		if p.ID != value.ID {
			continue
		}
		period := "so from " + p.From.Format(time.RFC3339)
		if !p.Until.IsZero() {
			period += " until " + p.Until.Format(time.RFC3339)
		}
		parts = append(parts, period)
	}
	return strings.Join(parts, "; ")
}

func eventItem(of memory.Memory, event memory.Event) fullItem {
	agent, _, _ := strings.Cut(event.Writer, "/")
	item := newItem(of.Collection, of.ID, event.Time)
	item.Why = "write: " + event.Action
	if event.Withdrawn {
		item.Why += "; rolled back"
	}
	item.Source = "by " + agent
	item.body = event.Text
	return item
}
