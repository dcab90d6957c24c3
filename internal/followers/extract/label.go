package extract

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A subject and a key decide what a memory supersedes, and are stored with it. Words from elsewhere could replace an
// unrelated memory, outlast their own message, or tell a narrowed key of mail that it may not read.

// folded returns the slot in the form in which two are compared.
func (s slot) folded() slot {
	return slot{Subject: strings.ToLower(oneLine(s.Subject)), Key: strings.ToLower(oneLine(s.Key)), User: s.User}
}

// slotOf returns the slot that an item's memory would have.
func (s *source) slotOf(it item) slot {
	return slot{Subject: it.Subject, Key: it.Key, User: s.userFor(it.Kind)}.folded()
}

// lendsKeyTo reports whether a known slot's key may go into a memory. A user's key must not reach a shared one.
// The model is shown a user's slots only for that user's own messages, so there is no third case.
func (s slot) lendsKeyTo(target slot) bool { return s.User == "" || target.User != "" }

func keyWords(key string) string { return strings.ReplaceAll(key, "_", " ") }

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
	return nil
}

const maxKeyLength = 60

// keyPattern leaves the length out, since a counted repeat of these classes takes milliseconds to compile.
var keyPattern = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN_ -]*$`)

// allowsKey reports whether an item's key is in use, or else has no word or number from elsewhere.
func (p piece) allowsKey(c citation, it item) bool {
	target := c.slotOf(it)
	key := target.Key
	if p.inUse[target] {
		return true
	}
	if slices.ContainsFunc(p.known, func(s slot) bool { return key != "" && s.folded().Key == key && s.lendsKeyTo(target) }) {
		return true
	}
	if utf8.RuneCountInString(key) > maxKeyLength || p.borrowsLabel(c, key, target) {
		return false
	}
	written := numbersIn(c.everything())
	isInvented := func(number string) bool { return !slices.Contains(written, number) }
	return keyPattern.MatchString(key) && !slices.ContainsFunc(numbersIn(key), isInvented) && !c.borrows(key, p.all())
}

// borrowsLabel reports whether a text for a memory has a word that its sources lack, and that
// the model was shown in a subject, or in a key that this memory may not have.
func (p piece) borrowsLabel(c citation, text string, target slot) bool {
	free := []string{anySender}
	if p.inUse[target] {
		free = append(free, keyWords(target.Key))
	}
	var guarded []string
	for _, s := range p.known {
		guarded = append(guarded, s.Subject)
		if s.lendsKeyTo(target) {
			free = append(free, keyWords(s.Key))
		} else {
			guarded = append(guarded, keyWords(s.Key))
		}
	}
	foreign := c.foreignTerms(keyWords(text))
	for term := range termsBeyond(strings.Join(guarded, "\n"), strings.Join(free, "\n")) {
		if foreign[term] && !legalForms()[term] {
			return true
		}
	}
	return false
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
		return place{proposal.source, slot{Subject: proposal.Subject, Key: proposal.Key, User: proposal.User}.folded()}
	}
	counts := map[place]int{}
	for _, proposal := range proposals {
		if proposal.Dropped == "" {
			counts[placeOf(proposal)]++
		}
	}
	for i, proposal := range proposals {
		at := placeOf(proposal)
		if counts[at] > 1 && !p.inUse[at.slot] {
			proposals[i].Key = ""
		}
	}
}
