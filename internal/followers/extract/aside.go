package extract

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/llm"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// A setAside is a [model.SetAsideRecord].
type setAside struct {
	Digest string    `json:"digest"`
	Cause  llm.Cause `json:"cause"`
	Time   time.Time `json:"time"`
	// Warning says that the message is only set aside if it fails once more.
	Warning bool `json:"warning,omitempty"`
}

// setAside keeps the piece's messages from being sent again. Later messages of the thread are still read.
func (p piece) setAside(ctx context.Context, c store.Collection, cause llm.Cause) error {
	for _, m := range p.parts {
		m.read = len(m.text)
	}
	return p.noteFailure(ctx, c, setAside{Cause: cause})
}

// warn notes a first lost answer. That is stored, since the day's budget may end before the second.
func (p piece) warn(ctx context.Context, c store.Collection) error {
	return p.noteFailure(ctx, c, setAside{Cause: llm.Unanswered, Warning: true})
}

func (p piece) isWarned(past progress) bool {
	first := p.parts[0]
	noted := past.setAside[first.ID.String()]
	return noted != nil && noted.Digest == digestOf(first.Message)
}

func (p piece) noteFailure(ctx context.Context, c store.Collection, value setAside) error {
	value.Time = model.Now()
	var records []model.Record
	for _, m := range p.parts {
		value.Digest = digestOf(m.Message)
		records = append(records, model.JSONRecord(model.SetAsideRecord, m.ID.String(), value))
	}
	return store.Put(ctx, c, records...)
}

// A SetAside is a thread with messages for which the model gave no usable answer.
type SetAside struct {
	Thread   model.ID `json:"thread_id"`
	Messages int      `json:"messages"`
	// Cause and Time are those of the latest failure.
	Cause llm.Cause `json:"cause"`
	Time  time.Time `json:"time"`
}

// ListSetAside returns a collection's threads that are set aside, the latest failure first.
func ListSetAside(ctx context.Context, r store.Reader) ([]SetAside, error) {
	byThread := map[model.ID]SetAside{}
	for page, err := range store.RecordPages(ctx, r, model.SetAsideRecord, "", pageSize) {
		if err != nil {
			return nil, err
		}
		values := map[string]setAside{}
		for _, record := range page {
			var value setAside
			if err := json.Unmarshal(record.Value, &value); err != nil {
				return nil, err
			}
			if !value.Warning {
				values[record.Key] = value
			}
		}
		messages, err := r.Messages(ctx, store.Selection{IDs: audit.ParseIDs(slices.Collect(maps.Keys(values)))})
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			listed := byThread[m.Thread]
			listed.Thread = m.Thread
			listed.Messages++
			if value := values[m.ID.String()]; value.Time.After(listed.Time) {
				listed.Cause = value.Cause
				listed.Time = value.Time
			}
			byThread[m.Thread] = listed
		}
	}
	list := slices.AppendSeq([]SetAside{}, maps.Values(byThread))
	slices.SortFunc(list, func(a, b SetAside) int { return b.Time.Compare(a.Time) })
	return list, nil
}

// Retry puts what is set aside at the front of the queue. Each message is then
// sent alone, so that its answer is shorter and another's fault does not touch it.
func Retry(ctx context.Context, c store.Collection) error {
	_, err := requeue(ctx, c, model.SetAsideRecord, retryLane, func(model.Record) bool { return true })
	return err
}
