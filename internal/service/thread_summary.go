package service

import (
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/inbox"
	"github.com/skein/skein/internal/query/lookup"
)

// maxListedRecipients is how many of a mail's recipients a list of threads names.
const maxListedRecipients = 10

// A ThreadSummary is a thread with its latest message.
type ThreadSummary struct {
	Collection     string          `json:"collection"`
	ThreadID       model.ID        `json:"thread_id"`
	Subject        string          `json:"subject"`
	MessageCount   int             `json:"message_count"`
	LatestID       model.ID        `json:"latest_id"`
	From           model.Address   `json:"from,omitzero"`
	To             []model.Address `json:"to,omitempty" doc:"The first 10 of the latest message's To and Cc."`
	RecipientCount int             `json:"recipient_count,omitempty" doc:"How many those are in all."`
	Date           time.Time       `json:"date,omitzero"`
	HasAttachments bool            `json:"has_attachments,omitempty" doc:"Some message of the thread has one."`
	State          inbox.State     `json:"state,omitempty" enum:"unanswered,awaiting" doc:"The last word came to me, or from me."`
	StateID        model.ID        `json:"state_id,omitzero" doc:"The message that gives the state. Automatic mail may follow it."`
	Opening        string          `json:"opening,omitempty" doc:"The first words of a thread without a subject of its own, as in a chat."`
	// Cursor leads to the threads after this one.
	Cursor string `json:"-"`
	// Latest is the message with LatestID. It has its body if the member had.
	Latest *model.Message `json:"-"`
}

// summarize describes a thread by its messages, of which there is at least one. They need no bodies.
// It leaves out the Opening, which takes a read.
func summarize(collection string, owner inbox.Owner, members []*model.Message) ThreadSummary {
	latest := slices.MaxFunc(members, lookup.CompareByDate)
	recipients := slices.Concat(latest.To, latest.Cc)
	summary := ThreadSummary{
		Collection:     collection,
		ThreadID:       latest.Thread,
		Subject:        model.SubjectOf(members),
		MessageCount:   len(members),
		LatestID:       latest.ID,
		From:           latest.From,
		To:             first(recipients, maxListedRecipients),
		RecipientCount: len(recipients),
		Date:           latest.Date,
		HasAttachments: slices.ContainsFunc(members, func(m *model.Message) bool { return len(m.Attachments) > 0 }),
		Latest:         latest,
	}
	last, state := owner.StateOf(members)
	if state != "" {
		summary.State = state
		summary.StateID = last.ID
	}
	return summary
}
