package slackjson

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A Channel is any conversation, a direct one included.
type Channel struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Private bool   `json:"is_private"`
	IM      bool   `json:"is_im"`
	GroupIM bool   `json:"is_mpim"`
	Joined  bool   `json:"is_member"`
}

// Title returns "#name", with the id for a name that is not known.
func (c Channel) Title() string {
	if c.IM {
		return "DM " + c.ID
	}
	return "#" + cmp.Or(c.Name, c.ID)
}

// IsPublic reports whether every member of the workspace may read the channel.
func (c Channel) IsPublic() bool { return !c.Private && !c.IM && !c.GroupIM }

// Matches reports whether pattern is the channel's id, or its name with or without
// "#". A name may hold the wildcards of [path.Match].
func (c Channel) Matches(pattern string) bool {
	matched, _ := path.Match(fold(strings.TrimPrefix(pattern, "#")), fold(c.Name))
	return matched || pattern == c.ID
}

// Channels chooses what to read. The zero value is every public channel.
type Channels struct {
	// Include and Exclude hold patterns for [Channel.Matches]. Exclude wins.
	Include, Exclude []string
	// Private and Direct admit private channels and direct messages, which Include alone does not.
	Private, Direct bool
}

// A Reason says why a channel is left out.
type Reason string

// The reasons.
const (
	NotChosen Reason = "not chosen"
	Private   Reason = "private"
	Direct    Reason = "direct messages"
	// Unlisted is for an export's folder that none of its lists names. It has no
	// id, and may be private.
	Unlisted Reason = "not in channels.json"
)

// LeavesOut returns why a channel is not to be read, or "" if it is.
func (cs Channels) LeavesOut(c Channel) Reason {
	direct := c.IM || c.GroupIM
	switch {
	case slices.ContainsFunc(cs.Exclude, c.Matches), len(cs.Include) > 0 && !slices.ContainsFunc(cs.Include, c.Matches):
		return NotChosen
	case direct && !cs.Direct:
		return Direct
	case !direct && c.Private && !cs.Private:
		return Private
	}
	return ""
}
