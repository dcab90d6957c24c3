package forget

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// The actions that differ from the others.
const (
	forgetExpired    = "forget expired"
	forgetSource     = "forget source"
	forgetCollection = "forget collection"
)

// Concludes reports whether e is the last audit entry of a job.
func Concludes(e audit.Entry) bool { return strings.HasSuffix(e.Action, finished) }

// A History is what an audit log tells of forgettings, and no tombstone does.
type History struct {
	// Memories holds those that were forgotten.
	Memories map[model.ID]bool
	// Collection says when that was last forgotten, and sources when each of them was.
	Collection time.Time
	sources    map[string]time.Time

	// runs holds the forgettings that it has noted, and known those that it overlooks.
	runs, known map[string]bool
	seq         int64
}

// NewHistory returns one that has read nothing.
func NewHistory() *History {
	return &History{Memories: map[model.ID]bool{}, sources: map[string]time.Time{}, runs: map[string]bool{}}
}

// Sequel returns a history for another log, which overlooks the forgettings that h has.
func (h *History) Sequel() *History {
	sequel := NewHistory()
	sequel.known = h.runs
	return sequel
}

// Empty reports whether nothing was forgotten.
func (h *History) Empty() bool { return len(h.runs) == 0 }

// Covers reports whether a sighting is older than a forgetting of its source or of the collection.
func (h *History) Covers(s model.Sighting) bool {
	return s.Time.Before(h.sources[s.Source]) || s.Time.Before(h.Collection)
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
	h.seq = e.Seq
	action, first := strings.CutSuffix(e.Action, begun)
	if !first || !strings.HasPrefix(action, "forget ") || h.known[e.Run] {
		return
	}
	// A merged log is not in the order of time.
	h.runs[e.Run] = true
	switch {
	case action == forgetSource && e.Time.After(h.sources[e.Source]):
		h.sources[e.Source] = e.Time
	case action == forgetCollection && e.Time.After(h.Collection):
		h.Collection = e.Time
	}
	for _, removed := range e.Removed { // A job's first transaction removes no message.
		if id, err := uuid.Parse(removed); err == nil {
			h.Memories[id] = true
		}
	}
}
