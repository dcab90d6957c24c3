package model

import (
	"slices"
	"time"
)

// A Hold keeps a message or a memory from search and recall until an admin releases it.
type Hold struct {
	Level Level `json:"level" enum:"review,quarantine"`
	// Reasons are written by Skein, and never quote the held item.
	Reasons []string `json:"reasons" nullable:"false"`
}

// A Level is what the write gate decides.
type Level string

// The levels. Review and Quarantine both hold the item. Review asks an admin to look at it, and Quarantine does not.
const (
	Accept     Level = "accept"
	Review     Level = "review"
	Quarantine Level = "quarantine"
)

// These are the reasons for which a person, and not the gate, holds something.
const (
	HeldByAdmin    = "an admin has held it"
	RolledBack     = "it was rolled back"
	EditRolledBack = "its last edit was rolled back"
)

// ByGateAlone reports whether all of the hold's reasons are the gate's, and none is a person's decision.
func (h *Hold) ByGateAlone() bool {
	return !slices.ContainsFunc(h.Reasons, func(reason string) bool {
		return reason == HeldByAdmin || reason == RolledBack || reason == EditRolledBack
	})
}

// With returns a hold for the reasons of both h and other, either of which may be nil.
func (h *Hold) With(other *Hold) *Hold {
	if h == nil {
		return other
	}
	if other == nil {
		return h
	}
	both := &Hold{Level: h.Level, Reasons: slices.Concat(h.Reasons, other.Reasons)}
	if other.Level == Quarantine {
		both.Level = Quarantine
	}
	slices.Sort(both.Reasons)
	both.Reasons = slices.Compact(both.Reasons)
	return both
}

// An Authority says how much a memory counts when it contradicts another.
type Authority string

// The authorities.
const (
	Casual   Authority = "casual"
	Normal   Authority = "normal"
	Approved Authority = "approved"
)

// Rank orders authorities from 0 up. It is -1 for anything else.
func (a Authority) Rank() int { return slices.Index([]Authority{Casual, Normal, Approved}, a) }

// A Stamp says who wrote something, and when.
type Stamp struct {
	Writer string    `json:"writer"`
	Time   time.Time `json:"time"`
}

// Now returns the current time as both stores keep it: in UTC and whole microseconds.
func Now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
