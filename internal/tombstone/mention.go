package tombstone

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/analysis"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/quote"
)

const (
	// Anyone may happen on six words of another's. Text counts as pasted from this many words
	// on, or from half as many if they fill a line.
	leastPastedWords = 12
	// contextWords are shown on either side of a mention.
	contextWords = 8
)

// A Search finds what resembles forgotten messages, or names a forgotten person. That is a
// reason to list a message or a memory, and never to edit it unless an admin says so.
// Once it is filled, it may be used from several goroutines.
type Search struct {
	hashes map[hash]bool
	// inMemories are single words, which would match too much mail.
	inMemories map[hash]bool
	// longest counts the words of the longest name.
	longest int
}

// NewSearch returns one that finds nothing.
func NewSearch() *Search { return &Search{hashes: map[hash]bool{}, inMemories: map[hash]bool{}} }

// Empty reports whether there is nothing to look for.
func (s *Search) Empty() bool { return len(s.hashes) == 0 }

// AddMessage looks for m's own text and for the files that it attaches.
func (s *Search) AddMessage(m *model.Message) {
	s.add(parse(m.OwnText).runs(1))
	for _, a := range m.Attachments {
		if a.Digest != "" { // A file without text may be a logo in a signature.
			s.hashes[fileHash(a)] = true
		}
	}
}

// AddHandle looks for an address or a chat's id.
func (s *Search) AddHandle(handle string) {
	s.hashes[handleHash(handle)] = true
	if model.IsBareName(handle) {
		return
	}
	s.AddPhrase(handle)
	if user, _, isMail := strings.Cut(handle, "@"); isMail {
		s.addForMemories(user)
	} else {
		s.addForMemories(handle[strings.LastIndex(handle, ":")+1:])
	}
}

// AddName looks for a full name, and in memories also for each part of it.
func (s *Search) AddName(name string) {
	name, _, _ = strings.Cut(name, " via ")
	if n := len(parse(name).words); n > 1 {
		s.add(nameHashes(name))
		s.longest = max(s.longest, min(n, maxPhraseWords))
	}
	for part := range strings.FieldsSeq(name) {
		if len(strings.Trim(part, ".,")) > 1 {
			s.addForMemories(part)
		}
	}
}

// AddPhrase looks for some words in a row, and reports whether there are any.
func (s *Search) AddPhrase(phrase string) bool {
	n := len(parse(phrase).words)
	s.add(phraseHashes(phrase))
	s.longest = max(s.longest, min(n, maxPhraseWords))
	return n > 0
}

func (s *Search) add(hashes []hash) {
	for _, h := range hashes {
		s.hashes[h] = true
	}
}

func (s *Search) addForMemories(phrase string) {
	for _, h := range phraseHashes(phrase) {
		s.inMemories[h] = true
	}
}

func (s *Search) has(h hash) bool { return s.hashes[h] }

// InMessage returns the passages of m that the search finds, with the words around them.
func (s *Search) InMessage(m *model.Message) []Passage {
	e := &editor{Message: new(*m), context: contextWords}
	e.redactMentions(s.has, s.longest)
	return e.lost
}

// InMemory returns a memory's text without what the search finds, and those passages.
func (s *Search) InMemory(source string) (redacted string, found []Passage) {
	e := &editor{}
	t := strikeMentions(source, func(h hash) bool { return s.hashes[h] || s.inMemories[h] }, maxPhraseWords)
	return e.apply("text", t), e.lost
}

// ForgetMentions has [Set.Redact] take out of m what a search finds in it, now and whenever
// m is read again.
func (s *Set) ForgetMentions(m *model.Message, search *Search) {
	var found []hash
	e := &editor{Message: new(*m)}
	e.redactMentions(func(h hash) bool {
		if search.has(h) {
			found = append(found, h)
		}
		return search.has(h)
	}, search.longest)
	s.Add(mentionKey(m), &Tombstone{Mentions: marksOf(found)})
}

// redactMentions edits every part of the message. It looks for names of up to nameWords.
func (e *editor) redactMentions(has func(hash) bool, nameWords int) {
	strike := func(source string) *text { return strikeMentions(source, has, nameWords) }
	e.redactRecipients(&e.To, has, strike)
	e.redactRecipients(&e.Cc, has, strike)
	e.redactRecipients(&e.Bcc, has, strike)
	e.From.Name = e.apply("sender", strike(e.From.Name))
	e.Subject = e.apply("subject", strike(e.Subject))
	e.Conversation = e.apply("conversation", strike(e.Conversation)) // A direct chat is named after the other person.
	e.editText(strike)
	e.editFiles(func(a model.Attachment) bool { return has(fileHash(a)) }, strike)
	for i, a := range e.Attachments {
		e.Attachments[i].Name = e.apply("attachment", strike(a.Name))
	}
}

// redactRecipients removes the person, and takes their name from another's address, such as a list's.
func (e *editor) redactRecipients(list *[]model.Address, has func(hash) bool, strike func(string) *text) {
	var kept []model.Address
	for _, a := range *list {
		if has(handleHash(e.Handle(a))) {
			e.lost = append(e.lost, Passage{In: "recipient", Text: strings.TrimSpace(a.Name + " " + a.Address)})
			continue
		}
		a.Name = e.apply("recipient", strike(a.Name))
		kept = append(kept, a)
	}
	*list = kept
}

func strikeMentions(source string, has func(hash) bool, nameWords int) *text {
	t := parse(source)
	t.struck = t.findPhrases(has, nameWords)
	inRun := t.findRuns(has)
	for from, to := range stretches(inRun) {
		if t.tellingLength(from, to) >= leastPastedWords {
			fill(t.struck[from:to])
		}
	}
	for _, l := range t.lines {
		if !slices.Contains(inRun[l.from:l.to], false) && t.tellingLength(l.from, l.to) >= leastPastedWords/2 {
			fill(t.struck[l.from:l.to])
		}
	}
	return t
}

// tellingLength returns how many words of a spaced script those from index from up to to are
// worth. Links and the footers of lists do not count, since all kinds of mail share them.
func (t *text) tellingLength(from, to int) int {
	weight := 0
	for line := range strings.Lines(t.source[t.words[from].at:t.words[to-1].end]) {
		if quote.IsFooter(line) {
			continue
		}
		for _, w := range parse(analysis.WithoutURLs(line)).words {
			weight += w.weight
		}
	}
	return weight / wordWeight
}
