package agentmail

import (
	"slices"
	"time"

	"github.com/skein/skein/connectors/mail"
)

// maxIncomplete bounds cursor.Incomplete.
const maxIncomplete = 100

// A cursor is what is known of one inbox. A message that has been listed is
// stored, rejected or withheld, or else its id is in one of the queues.
type cursor struct {
	// Reader is the version of the mail reader that the backfill was begun with.
	Reader int `json:"reader"`
	// Since is the option Since at the last sync.
	Since time.Time `json:"floor,omitzero"`
	// Newest dates the newest mail that was listed.
	Newest time.Time `json:"newest,omitzero"`
	// Reconciled is when the last full listing began.
	Reconciled time.Time `json:"audited,omitzero"`

	// Recent and Backfill are the unfinished walks over new and old mail. Feed is the position in the label events.
	Recent   *walk         `json:"news,omitempty"`
	Backfill *walk         `json:"backfill,omitempty"`
	Feed     *feedPosition `json:"feed,omitempty"`

	// New and Old wait for their bodies, and Scanning for Agent Armor's verdict.
	New      queue `json:"new,omitempty"`
	Old      queue `json:"old,omitempty"`
	Scanning queue `json:"scanning,omitempty"`
	// Incomplete are the latest messages that could not be fetched in full. They are tried
	// again at the next reconciliation, and not each time that they are listed as new.
	Incomplete queue `json:"spent,omitempty"`

	// Step is the index of the step that failed in the last pass.
	Step uint `json:"step,omitempty"`
}

// newCursor starts a backfill. It costs listings, but no bodies of the mail that is already stored.
func newCursor(since time.Time) cursor {
	return cursor{Reader: mail.Version, Since: since, Reconciled: time.Now().UTC(), Backfill: &walk{After: since}}
}

// update records the option Since. After an upgrade of the mail reader, it has all bodies fetched again.
func (c *cursor) update(since time.Time) {
	if c.Reader < mail.Version {
		c.Reader = mail.Version
		c.Backfill = &walk{After: since, Reread: true}
		c.Incomplete = nil
	}
	c.Since = since
}

func (c *cursor) unfinished() bool {
	return c.Recent != nil || c.Backfill != nil || c.Feed.unfinished() || len(c.New)+len(c.Old) > 0
}

// noteDate advances Newest. It takes the earlier of m's two dates, so that a sender's wrong clock cannot move it into the future.
func (c *cursor) noteDate(m *message) {
	if at := slices.MinFunc([]time.Time{m.Timestamp.Time, m.Created.Time}, time.Time.Compare); at.After(c.Newest) {
		c.Newest = at.UTC()
	}
}

// A queue holds the ids of messages, each once.
type queue []string

func (q *queue) add(id string) {
	if !slices.Contains(*q, id) {
		*q = append(*q, id)
	}
}

func (q *queue) remove(id string) {
	*q = slices.DeleteFunc(*q, func(queued string) bool { return queued == id })
}
