package tombstone

import (
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/quote"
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
	marks map[mark]bool
	// names are those of the marks that stand for a person's names.
	names []hash
	// handles are the person's.
	handles []string
	// longest counts the words of the longest phrase.
	longest int
}

// NewSearch returns one that finds nothing.
func NewSearch() *Search { return &Search{marks: map[mark]bool{}} }

// Empty reports whether there is nothing to look for.
func (s *Search) Empty() bool { return len(s.marks) == 0 }

// AddMessage looks for m's own text and for the files that it attaches.
func (s *Search) AddMessage(m *model.Message) {
	s.add(parse(m.OwnText).runs(1))
	for _, a := range m.Attachments {
		if a.Digest != "" { // A file without text may be a logo in a signature.
			s.add([]hash{fileHash(a)})
		}
	}
}

// AddHandle looks for an address or a chat's id.
func (s *Search) AddHandle(handle string) {
	s.handles = append(s.handles, handle)
	s.add([]hash{handleHash(handle)})
	if model.IsBareName(handle) {
		return
	}
	s.AddPhrase(handle)
	if user, _, isMail := strings.Cut(handle, "@"); isMail {
		s.add(memoryHashes(user))
	} else {
		s.add(memoryHashes(handle[strings.LastIndex(handle, ":")+1:]))
	}
}

// AddName looks for a full name, and in memories also for each part of it.
func (s *Search) AddName(name string) {
	name, _, _ = strings.Cut(name, " via ")
	var hashes []hash
	if n := len(parse(name).words); n > 1 {
		hashes = nameHashes(asMention, name)
		s.longest = max(s.longest, min(n, maxPhraseWords))
	}
	for part := range strings.FieldsSeq(name) {
		if len(strings.Trim(part, ".,")) > 1 {
			hashes = append(hashes, memoryHashes(part)...)
		}
	}
	s.add(hashes)
	s.names = append(s.names, hashes...)
}

// AddPhrase looks for some words in a row, and reports whether there are any.
func (s *Search) AddPhrase(phrase string) bool {
	n := len(parse(phrase).words)
	s.add(phraseHashes(asMention, phrase))
	s.longest = max(s.longest, min(n, maxPhraseWords))
	return n > 0
}

// AddForgotten looks for the words and names that an earlier forgetting of a handle has left in stored.
func (s *Search) AddForgotten(ctx context.Context, stored *Set, handle string) error {
	if err := stored.LoadFor(ctx, nil, handle); err != nil || !stored.HasSender(handle) {
		return err
	}
	person := stored.get(senderKey(handle))
	if err := stored.load(ctx, person.Leads); err != nil {
		return err
	}
	found := slices.Clone(person.Mentions)
	for _, key := range person.Leads {
		found = append(found, stored.get(key).Words...)
	}
	for _, m := range found {
		s.marks[m] = true
	}
	s.longest = maxPhraseWords
	return nil
}

func (s *Search) add(hashes []hash) {
	for _, h := range hashes {
		s.marks[h.mark()] = true
	}
}

func (s *Search) has(h hash) bool { return s.marks[h.mark()] }

// inMemories turns the hash of a single word, which would match too much mail, into one that only memories match.
func inMemories(h hash) hash { return h.with(word{}) }

func memoryHashes(phrase string) []hash {
	hashes := phraseHashes(asMention, phrase)
	for i, h := range hashes {
		hashes[i] = inMemories(h)
	}
	return hashes
}

// A Mention is what a search has found in one message.
type Mention struct {
	// Passages have some words around them.
	Passages []Passage
	key      string
	found    []hash
}

// InMessage searches a message that has been redacted, and was stored before.
func (s *Search) InMessage(m, stored *model.Message) Mention {
	mention := Mention{key: mentionKey(m)}
	quoted := s.linesQuotedFromPerson(m, stored)
	e := &editor{Message: new(*m), context: contextWords}
	e.redactMentions(func(h hash) bool {
		found := s.has(h) || quoted[h]
		if found {
			mention.found = append(mention.found, h)
		}
		return found
	}, s.longest)
	mention.Passages = e.lost
	return mention
}

// linesQuotedFromPerson returns the lines that m still quotes as the person's. They are from mail
// that was never stored, so no tombstone knows them.
func (s *Search) linesQuotedFromPerson(m, stored *model.Message) map[hash]bool {
	isPerson := func(address string) bool { return slices.Contains(s.handles, address) }
	if len(s.handles) == 0 || !slices.ContainsFunc(quotedAuthors(stored), isPerson) {
		return nil
	}
	authorIn := func(introduction []line) author {
		for _, l := range introduction {
			if strings.Contains(l.text, placeholder) || slices.ContainsFunc(addressesIn(l.text), isPerson) {
				return forgottenAuthor
			}
		}
		return otherAuthor
	}
	lines := map[hash]bool{}
	t := parse(m.Text)
	for b := range t.blocks(writtenBy(m), authorIn) {
		for _, l := range b.lines {
			if b.kind == quote.Quoted && b.by == forgottenAuthor && t.tellingLength(l.from, l.to) > 1 {
				lines[t.hash(asQuotedLine, l.from, l.to)] = true
			}
		}
	}
	return lines
}

// InMemory returns a memory's text without what the search finds, and those passages.
func (s *Search) InMemory(source string) (redacted string, found []Passage) {
	e := &editor{}
	t := strikeMentions(source, func(h hash) bool { return s.has(h) || s.has(inMemories(h)) }, maxPhraseWords)
	return e.apply("text", t), e.lost
}

// ForgetMention has [Set.Redact] take a mention out of its message, now and whenever that is read again.
func (s *Set) ForgetMention(m Mention) { s.Add(m.key, &Tombstone{Mentions: marksOf(m.found)}) }

// ForgetPerson keeps out all that the person of a search has written so far.
func (s *Set) ForgetPerson(search *Search) {
	for _, handle := range search.handles {
		s.Add(senderKey(handle), &Tombstone{Before: model.Now(), Mentions: marksOf(search.names)})
	}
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
	e.editText(strike(e.Text), strike(e.OwnText))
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
	t.struck = findPhrases(t.words, asMention, has, nameWords)
	inRun := t.findRuns(has)
	for from, to := range stretches(inRun) {
		if t.tellingLength(from, to) >= leastPastedWords {
			fill(t.struck[from:to])
		}
	}
	for _, l := range t.lines {
		isPasted := !slices.Contains(inRun[l.from:l.to], false) && t.tellingLength(l.from, l.to) >= leastPastedWords/2
		if isPasted || has(t.hash(asQuotedLine, l.from, l.to)) {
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
