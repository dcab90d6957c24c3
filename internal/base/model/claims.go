package model

import "slices"

// Claims are what the copies of a message say about its place among other messages. Threads are
// derived from them. Each list is a sorted set, so the order in which copies came makes no difference.
type Claims struct {
	// Parents are the Message-IDs that it answers. There are several only if copies disagree.
	Parents []string `json:"parents,omitempty"`
	// Ancestors are the other Message-IDs in References.
	Ancestors []string `json:"ancestors,omitempty"`
	// Groups are providers' thread ids.
	Groups []string `json:"groups,omitempty"`
	// Indexes are Outlook's Thread-Index values, in hex.
	Indexes []string `json:"indexes,omitempty"`
	// Channel identifies the chat that a message is in.
	Channel string `json:"channel,omitempty"`
	// Topic is a hash of a mail's subject. Quote has hashes of what it quotes, if no header names
	// its parent. Threading infers the parent from the two.
	Topic string `json:"topic,omitempty"`
	Quote string `json:"quote,omitempty"`
}

// With returns the union of two sets of claims.
func (c Claims) With(d Claims) Claims {
	return Claims{
		Parents: Union(c.Parents, d.Parents), Ancestors: Union(c.Ancestors, d.Ancestors),
		Groups: Union(c.Groups, d.Groups), Indexes: Union(c.Indexes, d.Indexes),
		Channel: max(c.Channel, d.Channel), Topic: max(c.Topic, d.Topic), Quote: max(c.Quote, d.Quote),
	}
}

// Names reports whether a message id is among the parents or the ancestors.
func (c Claims) Names(messageID string) bool {
	return slices.Contains(c.Parents, messageID) || slices.Contains(c.Ancestors, messageID)
}

// Union returns the strings of a and b as a new sorted set. It returns nil if both are empty.
func Union(a, b []string) []string {
	set := slices.Concat(a, b)
	slices.Sort(set)
	return slices.Compact(set)
}
