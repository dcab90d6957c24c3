package extract

import (
	"regexp"
	"slices"
	"strings"
)

// A subject and a key decide what a memory supersedes, and are stored with it. Words from elsewhere could replace an
// unrelated memory, outlast their own message, or tell a narrowed key of mail that it may not read.

// folded returns the slot in the form in which two are compared.
func (s slot) folded() slot {
	return slot{Subject: strings.ToLower(oneLine(s.Subject)), Key: strings.ToLower(oneLine(s.Key))}
}

func (it item) slot() slot { return slot{Subject: it.Subject, Key: it.Key}.folded() }

// A use says that some memory has a slot.
type use struct {
	// isUnsourced says that a caller chose its words, and took them from no message.
	isUnsourced bool
}

// subjectSource returns the message that names an item's subject: the quoted one, or else the
// first of its thread to do so before it. It returns nil if there is none.
func (p piece) subjectSource(quoted *source, it item) *source {
	if quoted.mentions(it.Subject) {
		return quoted
	}
	for _, s := range p.thread[:slices.Index(p.thread, quoted)] {
		if s.User == quoted.User && s.mentions(it.Subject) {
			return s
		}
	}
	// "The widget price" is enough for the stated subject "Acme widget".
	if p.inUse[it.slot()].isUnsourced && sharesTerm(quoted.everything(), termsOf(it.Subject)) {
		return quoted
	}
	return nil
}

var keyPattern = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN_ -]{0,59}$`)

// allowsKey reports whether an item's key is in use, or else has no word or number from elsewhere.
func (p piece) allowsKey(c citation, it item) bool {
	key := it.slot().Key
	if _, isInUse := p.inUse[it.slot()]; isInUse {
		return true
	}
	if slices.ContainsFunc(p.known, func(s slot) bool { return key != "" && s.folded().Key == key }) {
		return true
	}
	foreign := c.foreignTerms(strings.ReplaceAll(key, "_", " "))
	if slices.ContainsFunc(p.known, func(s slot) bool { return sharesTerm(s.Subject, foreign) }) {
		return false
	}
	written := numbersIn(c.everything())
	isInvented := func(number string) bool { return !slices.Contains(written, number) }
	return keyPattern.MatchString(key) && !slices.ContainsFunc(numbersIn(key), isInvented) && !c.borrows(key, p.all())
}

func (s *source) namesAmong(names []string) []string {
	var named []string
	for _, name := range names {
		name = oneLine(name)
		if len(named) < maxEntities && s.mentions(name) && !slices.Contains(named, name) {
			named = append(named, name)
		}
	}
	return named
}

// clearSharedKeys takes a new key from different statements of one message that have the same subject and key. They hold at
// the same time, so neither may supersede the other. A key in use stays, or they would escape their conflict with its value.
func (p piece) clearSharedKeys(proposals []Proposal) {
	type place struct {
		source *source
		slot   slot
	}
	placeOf := func(proposal Proposal) place {
		return place{proposal.source, slot{Subject: proposal.Subject, Key: proposal.Key}.folded()}
	}
	counts := map[place]int{}
	for _, proposal := range proposals {
		if proposal.Dropped == "" {
			counts[placeOf(proposal)]++
		}
	}
	for i, proposal := range proposals {
		at := placeOf(proposal)
		if _, isInUse := p.inUse[at.slot]; counts[at] > 1 && !isInUse {
			proposals[i].Key = ""
		}
	}
}
