package imap

import (
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/skein/skein/connectors/mail"
)

// A state is a folder's cursor. Three marks divide its UIDs:
//
//	1 ... to be read ... Unread ... to be sifted ... Unsifted ... done ... Next ... new
type state struct {
	// User and Validity say whose UIDs these are. Some servers give every INBOX one UIDVALIDITY.
	User     string `json:"user"`
	Validity uint32 `json:"validity"`

	Next     imap.UID `json:"next"`
	Unread   imap.UID `json:"unread"`
	Unsifted imap.UID `json:"unsifted,omitzero"`

	// Count is how many messages lay below Next. Fewer means that some have gone.
	Count int `json:"count"`
	// Relist asks for a listing when backfill ends, to clear what an earlier cursor left.
	Relist bool `json:"relist,omitzero"`
	// Renumbered holds back listings while mail may still be stored under void UIDs alone.
	Renumbered bool `json:"renumbered,omitzero"`

	// MessageLimit is the server's limit on a command that was heeded when mail was passed.
	MessageLimit int `json:"message_limit,omitzero"`
	// OldestShown is the folder's first UID, while the server may be hiding older mail.
	OldestShown imap.UID `json:"oldest_shown,omitzero"`

	// Labels are current as of ModSeq or, without CONDSTORE, as in Flags.
	ModSeq uint64   `json:"modseq,omitzero"`
	Flags  snapshot `json:"flags,omitzero"`

	Rejects rejects `json:"rejects,omitzero"`

	// The reader and the filters under which mail was passed.
	Reader  int       `json:"reader"`
	Since   time.Time `json:"since,omitzero"`
	Senders []string  `json:"senders,omitempty"`
}

// rejects are the messages that marks have passed, but that the store lacks.
type rejects struct {
	Unfetched  []imap.UID `json:"unfetched,omitempty"`
	Unreadable []imap.UID `json:"unreadable,omitempty"`
	// The unfetched are asked for again at Due, which is Wait after the last try.
	Due  time.Time     `json:"due,omitzero"`
	Wait time.Duration `json:"wait,omitzero"`
}

// newState leaves all that the folder holds now to backfill.
func newState(box *mailbox, o Options, renumbered bool) state {
	return state{
		User: o.Username, Validity: box.UIDValidity,
		Next: box.UIDNext, Unread: box.UIDNext,
		Count: int(box.NumMessages), Relist: true, Renumbered: renumbered, MessageLimit: box.messageLimit(),
		Reader: mail.Version, Since: o.Since.UTC(), Senders: o.ExcludeSenders,
	}
}

// holdsFor reports whether the state's UIDs still mean what they did.
func (s *state) holdsFor(box *mailbox, o Options) bool {
	return strings.EqualFold(s.User, o.Username) && s.Validity == box.UIDValidity && s.Next <= box.UIDNext
}

// revise moves the marks back for a newer reader or a wider filter. It reports
// whether the folder is then read from its beginning.
func (s *state) revise(o Options) (restart bool) {
	restart = s.Reader < mail.Version
	if restart {
		s.Reader = mail.Version
		s.Unread = s.Next
		s.Unsifted = 0
		s.Rejects = rejects{}
	} else if s.isNarrowerThan(o) {
		s.Unsifted = s.Next
	}
	s.Since = o.Since.UTC()
	s.Senders = o.ExcludeSenders
	return restart
}

func (s *state) isNarrowerThan(o Options) bool {
	return s.Since.After(o.Since) || slices.ContainsFunc(s.Senders, func(sender string) bool { return !slices.Contains(o.ExcludeSenders, sender) })
}

// siftBelow has the backfill look for mail that the store lacks, among the UIDs before end.
func (s *state) siftBelow(end imap.UID) {
	if end > s.Unread {
		s.Unsifted = max(s.Unsifted, end)
	}
}

func (s *state) isBackfilled() bool { return s.Unread <= 1 && s.Unsifted == 0 }
