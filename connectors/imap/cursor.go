package imap

import (
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/skein/skein/connectors/mail"
)

// A state is a folder's cursor. Three marks divide the folder's UIDs into four ranges:
//
//	below Unread         the backfill has yet to download them
//	Unread to Unchecked  some may be missing from the store, as after a filter was widened
//	Unchecked to Next    done
//	from Next            new mail
type state struct {
	// User and Validity say whose UIDs these are. Some servers give every INBOX one UIDVALIDITY.
	User     string `json:"user"`
	Validity uint32 `json:"validity"`

	Next      imap.UID `json:"next"`
	Unread    imap.UID `json:"unread"`
	Unchecked imap.UID `json:"unsifted,omitzero"`

	// Count is how many messages had a UID below Next. If there are fewer now, some were expunged.
	Count int `json:"count"`
	// Relist asks for a listing when the backfill ends, to remove the sightings that an earlier cursor left.
	Relist bool `json:"relist,omitzero"`
	// Renumbered delays listings after UIDVALIDITY has changed. Until the folder has been read again,
	// a listing would remove the only sighting of mail that is still there.
	Renumbered bool `json:"renumbered,omitzero"`

	// MessageLimit is the server's MESSAGELIMIT at the last sync. If it changes, older mail is checked again.
	MessageLimit int `json:"message_limit,omitzero"`
	// OldestShown is the folder's first UID, while the server may be hiding older mail.
	OldestShown imap.UID `json:"oldest_shown,omitzero"`

	// ModSeq is the mod-sequence up to which flags are synced. Without CONDSTORE, Flags has them all instead.
	ModSeq uint64   `json:"modseq,omitzero"`
	Flags  snapshot `json:"flags,omitzero"`

	Rejects rejects `json:"rejects,omitzero"`

	// Reader, Since and Senders are the version of the mail reader and the filters at the last sync.
	Reader  int       `json:"reader"`
	Since   time.Time `json:"since,omitzero"`
	Senders []string  `json:"senders,omitempty"`
}

// rejects are the messages that the marks have passed, but that could not be stored.
type rejects struct {
	Unfetched  []imap.UID `json:"unfetched,omitempty"`
	Unreadable []imap.UID `json:"unreadable,omitempty"`
	// The unfetched are asked for again at Due, which is Wait after the last try.
	Due  time.Time     `json:"due,omitzero"`
	Wait time.Duration `json:"wait,omitzero"`
}

// newState returns a cursor that leaves all of the folder's present mail to the backfill.
func newState(box *mailbox, o Options, renumbered bool) state {
	return state{
		User: o.Username, Validity: box.UIDValidity,
		Next: box.UIDNext, Unread: box.UIDNext,
		Count: int(box.NumMessages), Relist: true, Renumbered: renumbered, MessageLimit: box.messageLimit(),
		Reader: mail.Version, Since: o.Since.UTC(), Senders: o.ExcludeSenders,
	}
}

// isValidFor reports whether the state's UIDs still name the same messages.
func (s *state) isValidFor(box *mailbox, o Options) bool {
	return strings.EqualFold(s.User, o.Username) && s.Validity == box.UIDValidity && s.Next <= box.UIDNext
}

// applyOptions moves the marks back if the mail reader is newer, or the filters let more through.
// It reports whether the folder is then read from its beginning.
func (s *state) applyOptions(o Options) (restart bool) {
	restart = s.Reader < mail.Version
	if restart {
		s.Reader = mail.Version
		s.Unread = s.Next
		s.Unchecked = 0
		s.Rejects = rejects{}
	} else if s.isNarrowerThan(o) {
		s.Unchecked = s.Next
	}
	s.Since = o.Since.UTC()
	s.Senders = o.ExcludeSenders
	return restart
}

func (s *state) isNarrowerThan(o Options) bool {
	noLongerExcluded := func(sender string) bool { return !slices.Contains(o.ExcludeSenders, sender) }
	return s.Since.After(o.Since) || slices.ContainsFunc(s.Senders, noLongerExcluded)
}

// recheckBelow has the backfill look for mail that the store lacks, among the UIDs before end.
func (s *state) recheckBelow(end imap.UID) {
	if end > s.Unread {
		s.Unchecked = max(s.Unchecked, end)
	}
}

func (s *state) isBackfilled() bool { return s.Unread <= 1 && s.Unchecked == 0 }
