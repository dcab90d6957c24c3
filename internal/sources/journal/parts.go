package journal

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// Startable returns those of one source's parts that a request to sync would start.
func Startable(parts []Part, now time.Time) []Part {
	polled := slices.DeleteFunc(slices.Clone(parts), func(p Part) bool { return p.Webhooks || p.Outgoing || p.Removed })
	ready := slices.DeleteFunc(slices.Clone(polled), func(p Part) bool { return now.Before(p.WaitUntil) })
	// Listing the folders is no sync if every folder has to wait.
	onlyListing := len(polled) > 1 && len(ready) == 1 && ready[0].Name == "" && ready[0].Error == ""
	if onlyListing {
		return nil
	}
	return ready
}

// MarkRemoved marks the parts for which removed returns true. The mark lasts until the
// source runs again.
func MarkRemoved(ctx context.Context, system store.Collection, removed func(Part) bool) error {
	return system.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		parts, err := Parts(ctx, r, "")
		if err != nil {
			return nil, err
		}
		changes := &model.Changeset{}
		for _, p := range parts {
			if p.Removed || !removed(p) {
				continue
			}
			p.Removed = true
			p.NextRun = time.Time{}
			p.WaitUntil = time.Time{}
			changes.Records = append(changes.Records, model.JSONRecord(model.PartRecord, p.key(), p))
		}
		return changes, nil
	})
}
