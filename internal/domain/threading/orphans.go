package threading

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/fingerprint"
)

// An orphan is a reply that has lost its reply headers. Its parent is inferred: it is the mail
// that the orphan quotes first, among the mail with the same subject, some of the same people
// and a plausible date.
//
// The best candidate wins however narrowly. If it had to lead by a margin, the result would
// depend on which other candidates happen to be loaded.
const (
	// maxReplyDelay is how long after its parent an orphan may be dated.
	maxReplyDelay = 180 * 24 * time.Hour
	// maxClockError is how long before its parent an orphan may be dated.
	maxClockError = 24 * time.Hour
)

// Describe sets the claims by which parents are inferred: a mail's Topic, and its Quote if no header names its parent.
func Describe(m *model.Message) {
	topic := strings.Join(strings.Fields(strings.ToLower(analysis.Topic(m.Subject))), "")
	if m.Kind != model.Email || m.Bulk || topic == "" || m.Date.IsZero() {
		return
	}
	m.Claims.Topic = model.Digest(topic)[:16]
	if !namesParent(m) {
		m.Claims.Quote = fingerprint.Quote(m)
	}
}

// namesParent reports whether m has a reply header, or the Thread-Index of a reply.
func namesParent(m *model.Message) bool {
	isReply := func(index string) bool { return len(index) > indexRoot }
	return len(m.Claims.Parents) > 0 || slices.ContainsFunc(m.Claims.Indexes, isReply)
}

func isOrphan(m *model.Message) bool { return m.Claims.Quote != "" && !namesParent(m) }

// inferParents returns the parent of each orphan that quotes one of the messages.
func inferParents(messages []*model.Message) map[*model.Message]candidate {
	quotes := map[string]fingerprint.Quotes{} // by topic
	for i, m := range messages {
		if !isOrphan(m) {
			continue
		}
		if quotes[m.Claims.Topic] == nil {
			quotes[m.Claims.Topic] = fingerprint.Quotes{}
		}
		quotes[m.Claims.Topic].Add(i, m.Claims.Quote)
	}
	parents := map[*model.Message]candidate{}
	for _, m := range messages {
		if quotes[m.Claims.Topic] == nil {
			continue
		}
		for i, overlap := range quotes[m.Claims.Topic].Of(fingerprint.Parse(&m.Provenance)) {
			orphan := messages[i]
			c := candidate{m, overlap}
			if !mayAnswer(orphan, m) {
				continue
			}
			if best, found := parents[orphan]; !found || c.beats(best, orphan.Date) {
				parents[orphan] = c
			}
		}
	}
	return parents
}

// A candidate is a mail that an orphan quotes.
type candidate struct {
	*model.Message
	fingerprint.Overlap
}

// beats reports whether c is a likelier parent than other, for an orphan with the given date.
func (c candidate) beats(other candidate, replied time.Time) bool {
	lateness := func(c candidate) time.Duration { return max(0, c.Date.Sub(replied)) }
	order := cmp.Or(
		cmp.Compare(c.At, other.At),                   // It is quoted first.
		cmp.Compare(other.Runs, c.Runs),               // More of it is quoted. Mail from a form all begins alike.
		cmp.Compare(lateness(c), lateness(other)),     // It is not dated after the reply.
		model.Chronological(other.Message, c.Message), // It is the later one.
	)
	return order < 0
}

// mayAnswer reports whether the dates and the people allow reply to be an answer to m.
func mayAnswer(reply, m *model.Message) bool {
	delay := reply.Date.Sub(m.Date)
	if reply.MessageID == m.MessageID || delay < -maxClockError || delay > maxReplyDelay {
		return false
	}
	recipients := m.Everyone()[1:]
	replyRecipients := reply.Everyone()[1:]
	// An archive may have kept no recipients, and mail to a list does not name the subscribers.
	if len(recipients) == 0 || len(replyRecipients) == 0 || m.List != "" && m.List == reply.List {
		return true
	}
	sharesRecipient := slices.ContainsFunc(replyRecipients, func(a model.Address) bool { return includes(recipients, a) })
	return includes(replyRecipients, m.From) || includes(recipients, reply.From) || sharesRecipient
}

func includes(people []model.Address, who model.Address) bool {
	return who.Address != "" && slices.ContainsFunc(people, func(a model.Address) bool { return a.Address == who.Address })
}
