package agentmail

import (
	"slices"
	"time"

	"github.com/skein/skein/connectors/mail"
)

// maxSpent bounds cursor.Spent.
const maxSpent = 100

// A cursor is what is known of one inbox. A message that has been listed is
// stored, rejected or withheld, or else its id is in one of the queues.
type cursor struct {
	// Reader is the version of the mail reader that the backfill was begun with.
	Reader int `json:"reader"`
	// Floor is the option Since that the backfill was begun with.
	Floor time.Time `json:"floor,omitzero"`
	// Newest dates the newest mail that was listed.
	Newest time.Time `json:"newest,omitzero"`
	// Audited is when the last full listing began.
	Audited time.Time `json:"audited,omitzero"`

	// News and Backfill are the walks that are under way.
	News     *walk `json:"news,omitempty"`
	Backfill *walk `json:"backfill,omitempty"`
	Feed     *feed `json:"feed,omitempty"`

	// New and Old wait for their bodies, and Scanning for Agent Armor's verdict.
	New      queue `json:"new,omitempty"`
	Old      queue `json:"old,omitempty"`
	Scanning queue `json:"scanning,omitempty"`
	// Spent are the latest messages that a fetch did not get in full. They are
	// tried again by an audit, and not each time that they are listed as news.
	Spent queue `json:"spent,omitempty"`

	// Step is the one that failed in the last turn.
	Step uint `json:"step,omitempty"`
}

// newCursor starts a backfill. It costs listings, but no bodies of the mail that is already stored.
func newCursor(since time.Time) cursor {
	return cursor{Reader: mail.Version, Floor: since, Audited: time.Now().UTC(), Backfill: &walk{After: since}}
}

// update records the option Since. After an upgrade of the mail reader, it has all bodies fetched again.
func (c *cursor) update(since time.Time) {
	if c.Reader < mail.Version {
		c.Reader = mail.Version
		c.Backfill = &walk{After: since, Reread: true}
		c.Spent = nil
	}
	c.Floor = since
}

func (c *cursor) unfinished() bool {
	return c.News != nil || c.Backfill != nil || c.Feed.unfinished() || len(c.New)+len(c.Old) > 0
}

// note moves Newest on. A sender's wrong clock cannot move it into the future.
func (c *cursor) note(m *message) {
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
