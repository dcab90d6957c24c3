package model

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
)

// A Participant is a person in one role of a message, with the display name that the message gives them.
type Participant struct {
	Role Role
	ID   ID
	Address
	// Rank orders the names that different messages give one person. It has no spaces.
	Rank string
}

// RankedName returns the rank, a space and the name, or "" if there is no name. A store gives a
// person the greatest ranked name among their messages, so the order of arrival makes no difference.
func (p Participant) RankedName() string {
	if p.Name == "" {
		return ""
	}
	return p.Rank + " " + p.Name
}

// NameIn returns the name that a ranked name holds.
func NameIn(rankedName string) string {
	_, name, _ := strings.Cut(rankedName, " ")
	return name
}

// Participants returns the people of m, each once for each role.
func (m *Message) Participants(ns Namespace) []Participant {
	var people []Participant
	add := func(role Role, addresses ...Address) {
		seen := map[string]bool{"": true}
		for _, a := range addresses {
			handle := m.Handle(a)
			if seen[handle] {
				continue
			}
			seen[handle] = true
			a.Name = m.ownersName(a)
			people = append(people, Participant{Role: role, ID: ns.Person(handle), Address: a, Rank: m.nameRank(role)})
		}
	}
	add(Sent, m.From)
	add(To, m.To...)
	add(Cc, m.Cc...)
	add(Bcc, m.Bcc...)
	return people
}

// nameRank ranks the name that m gives a person in a role. The best is the name under which they
// last sent a message. Next is the first name under which someone wrote to them, and last is the
// first that bulk mail used. Ranks are stored, so a change here needs a migration.
func (m *Message) nameRank(role Role) string {
	seconds := min(max(m.Date.Unix(), 0), math.MaxUint32)
	if role == Sent {
		return fmt.Sprintf("3%08x", seconds)
	}
	var age int64
	if !m.Date.IsZero() {
		age = math.MaxUint32 - seconds
	}
	if m.Bulk {
		return fmt.Sprintf("1%08x", age)
	}
	return fmt.Sprintf("2%08x", age)
}

// ownersName returns the part of a's name that belongs to the owner of the address. A list that
// sends under its own address puts the poster's name there, so "Ada via Kilns" gives "Kilns".
func (m *Message) ownersName(a Address) string {
	if !strings.Contains(a.Address, "@") {
		return a.Name
	}
	if _, list, found := strings.Cut(a.Name, " via "); found {
		return strings.TrimSpace(list)
	}
	if m.isListAddress(a.Address) && !sharesWord(a.Name, a.Address) {
		return ""
	}
	return a.Name
}

// isListAddress reports whether address is that of the discussion list which delivered m.
func (m *Message) isListAddress(address string) bool {
	// A List-Id has a dot where the address has "@".
	return m.List != "" && !m.Bulk && (m.List == address || m.List == strings.Replace(address, "@", ".", 1))
}

// sharesWord reports whether a name has one of the words before an address's "@".
func sharesWord(name, address string) bool {
	local, _, _ := strings.Cut(address, "@")
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	words := strings.FieldsFunc(strings.ToLower(name), separates)
	return slices.ContainsFunc(strings.FieldsFunc(local, separates), func(word string) bool {
		return slices.Contains(words, word)
	})
}
