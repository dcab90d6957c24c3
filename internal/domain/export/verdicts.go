package export

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func (r *Records) addVerdict(line recordLine) error {
	var verdict struct {
		Status string    `json:"status"`
		By     string    `json:"by"`
		Time   time.Time `json:"time"`
	}
	if err := json.Unmarshal(line.Value, &verdict); err != nil {
		return err
	}
	if verdict.Status != model.TaskOpen && verdict.Status != model.TaskClosed {
		return fmt.Errorf("its status %q is neither open nor closed", verdict.Status)
	}
	r.verdicts = append(r.verdicts, model.JSONRecord(model.VerdictRecord, line.Key, verdict))
	return nil
}

// PlanVerdicts adds to changes the verdicts on tasks for which the collection has none of its own.
func (r *Records) PlanVerdicts(ctx context.Context, reader store.Reader, changes *model.Changeset) error {
	if len(r.verdicts) == 0 {
		return nil
	}
	q := store.RecordQuery{Kind: model.VerdictRecord}
	for _, v := range r.verdicts {
		q.Keys = append(q.Keys, v.Key)
	}
	stored, err := reader.Records(ctx, q)
	if err != nil {
		return err
	}
	decided := map[string]bool{}
	for _, v := range stored {
		decided[v.Key] = true
	}
	for _, v := range r.verdicts {
		if !decided[v.Key] {
			decided[v.Key] = true
			changes.Records = append(changes.Records, v)
		}
	}
	return nil
}
