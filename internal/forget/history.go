package forget

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/audit"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// The actions that leave something to a [History].
const (
	forgetSource     = "forget source"
	forgetCollection = "forget collection"
)

// Concludes reports whether e is the last audit entry of a job.
func Concludes(e audit.Entry) bool { return strings.HasSuffix(e.Action, finished) }

// A History is what an audit log tells of forgettings, and no tombstone does.
type History struct {
	// Memories holds those that were forgotten.
	Memories map[model.ID]bool
	// Sources and Collection say when each was last forgotten, and Anything when anything was.
	Sources              map[string]time.Time
	Collection, Anything time.Time
	// End is the time of the log's latest entry.
	End time.Time

	seq int64
}

// NewHistory returns one that has read nothing.
func NewHistory() *History {
	return &History{Memories: map[model.ID]bool{}, Sources: map[string]time.Time{}}
}

// Read takes in what a collection's log has gained since the last call.
func (h *History) Read(ctx context.Context, r store.Reader) error {
	head, err := audit.ReadHead(ctx, r)
	if err != nil {
		return err
	}
	for e, err := range audit.Between(ctx, r, h.seq, head.Seq) {
		if err != nil {
			return err
		}
		h.note(e)
	}
	return nil
}

func (h *History) note(e audit.Entry) {
	latest := func(t time.Time) time.Time {
		if t.After(e.Time) {
			return t
		}
		return e.Time
	}
	h.seq, h.End = e.Seq, latest(h.End)
	action, first := strings.CutSuffix(e.Action, begun)
	if !first || !strings.HasPrefix(action, "forget ") {
		return
	}
	switch h.Anything = latest(h.Anything); action {
	case forgetSource:
		h.Sources[e.Source] = latest(h.Sources[e.Source])
	case forgetCollection:
		h.Collection = latest(h.Collection)
	}
	for _, removed := range e.Removed { // A job's first transaction removes no message.
		if id, err := uuid.Parse(removed); err == nil {
			h.Memories[id] = true
		}
	}
}
