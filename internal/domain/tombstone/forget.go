package tombstone

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/fingerprint"
	"github.com/skein/skein/internal/text/quote"
)

// KeepOut keeps copies of m from being stored again.
func (s *Set) KeepOut(m *model.Message) {
	s.Add(messageKey(m.Kind, m.MessageID), &Tombstone{Copies: marksOf(copyHashes(m, (*fingerprint.Print).Kept))})
}

// Forget keeps m out, and has its words taken from the quotes in the messages that point at it.
func (s *Set) Forget(m *model.Message) {
	s.KeepOut(m)
	hashes := append(textHashes(m, stride), fileHashes(m)...)
	// A reply's subject is its parent's, unless Spare learns otherwise from that parent.
	if opensThread(m) || m.ParentStored {
		hashes = append(hashes, topicHashes(m.Subject)...)
	}
	key := messageKey(m.Kind, m.MessageID)
	s.addWords(key, m, hashes)
	s.publish(m)
	for _, parent := range m.Claims.Parents { // If that is forgotten later, m no longer links its replies to it.
		s.Add(key, &Tombstone{Leads: []string{messageKey(m.Kind, parent)}})
	}
	brief := *m
	brief.Body = model.Body{OwnText: m.OwnText}
	s.forgotten[key] = &brief
}

// ForgetUnseen notes the words of a message that [Set.KeepsOut] refuses for its sender, and that
// was never stored. No admin has seen it and it may be forged, so only the quotes lead to it that
// are said to be the sender's: by address, or in a reply by a name that they were forgotten under.
func (s *Set) ForgetUnseen(unseen model.Message) {
	m := &unseen
	if len(s.get(messageKey(m.Kind, m.MessageID)).Copies) > 0 || m.Kind != model.Email {
		return
	}
	if !slices.ContainsFunc(nameHashes(asMention, m.From.Name), s.get(senderKey(m.From.Address)).Mentions.has) {
		m.From.Name = ""
	}
	if s.addWords(unseenKey(m.MessageID), m, textHashes(m, stride)) {
		s.newLinks = append(s.newLinks, m)
	}
}

// addWords reports whether they are new.
func (s *Set) addWords(key string, m *model.Message, hashes []hash) bool {
	if m.Kind == model.Document { // Nothing answers or forwards a document.
		return false
	}
	s.Add(key, &Tombstone{Words: marksOf(append(hashes, authorHash(m.From.Address)))})
	return m.Kind == model.Email && m.From.Address != "" && s.Add(senderKey(m.From.Address), &Tombstone{Leads: []string{key}})
}

// addFragments notes the short lines that a reply has cut out of a forgotten message. No run finds
// those, so they are known only while the message's text is.
func (s *Set) addFragments(reply *model.Message, key string) {
	whole := parse(s.forgotten[key].OwnText).words
	t := parse(reply.Text)
	for _, l := range t.lines {
		fragment := t.words[l.from:l.to]
		if l.depth() != 1 || len(fragment) < 2 || len(fragment) >= runWords+stride-1 || quote.IsStock(strings.TrimLeft(l.text, "> ")) {
			continue
		}
		for from := range max(0, len(whole)-len(fragment)+1) {
			if slices.EqualFunc(fragment, whole[from:from+len(fragment)], func(a, b word) bool { return a.hash == b.hash }) {
				s.Add(key, &Tombstone{Words: marksOf([]hash{t.hash(asLine, l.from, l.to)})})
				break
			}
		}
	}
}

// Spare leaves in the quotes those forgotten words that are really from m, which stays. If Ada
// repeats a sentence of the mail that she answers, forgetting her does not take it from its author.
// The same holds for the original of a forgery, and for what the same sender wrote in other mail.
func (s *Set) Spare(m *model.Message) {
	s.spare(allHashes(m), func(forgotten *model.Message) bool {
		return forgotten.MessageID == m.MessageID || forgotten.Parent == m.ID || forgotten.Claims.Names(m.MessageID)
	})

	// What the sender merely quotes or forwards is not theirs in m.
	written := &model.Message{Body: model.Body{OwnText: quote.WithoutForward(m.OwnText), Text: m.Text}}
	written.From = m.From
	hashes := textHashes(written, 1)
	if opensThread(m) {
		hashes = append(hashes, topicHashes(m.Subject)...)
	}
	s.spare(hashes, func(forgotten *model.Message) bool { return forgotten.Handle(forgotten.From) == m.Handle(m.From) })
}

func (s *Set) spare(hashes []hash, from func(forgotten *model.Message) bool) {
	for _, m := range marksOf(hashes) {
		if len(s.owners[m]) == 0 {
			continue
		}
		s.owners[m] = slices.DeleteFunc(s.owners[m], func(key string) bool {
			if !from(s.forgotten[key]) {
				return false
			}
			t := s.byKey[key]
			t.Words = slices.DeleteFunc(t.Words, func(word mark) bool { return word == m })
			return true
		})
	}
}

// A Refusal says why a message is kept out.
type Refusal int

// The refusals.
const (
	NotRefused Refusal = iota
	ForgottenMessage
	ForgottenSender
)

// LoadFor reads the tombstones that [Set.KeepsOut] needs for some messages, and [Set.HasSender] for some handles.
func (s *Set) LoadFor(ctx context.Context, messages []*model.Message, handles ...string) error {
	var keys []string
	for _, m := range messages {
		keys = append(keys, messageKey(m.Kind, m.MessageID), senderKey(m.Handle(m.From)), senderKey(m.From.Email))
	}
	for _, handle := range handles {
		keys = append(keys, senderKey(handle))
	}
	return s.load(ctx, keys)
}

// KeepsOut says whether m is refused, and why.
func (s *Set) KeepsOut(m *model.Message) Refusal {
	copies := s.get(messageKey(m.Kind, m.MessageID)).Copies
	switch {
	case m.Date.Before(s.senderForgotten(m.Handle(m.From))), m.Date.Before(s.senderForgotten(m.From.Email)):
		return ForgottenSender
	case len(copies) > 0 && slices.ContainsFunc(copyHashes(m, (*fingerprint.Print).Tried), copies.has), s.format1.keepsOut(m):
		return ForgottenMessage
	}
	return NotRefused
}

// HasSender reports whether a handle is a forgotten person's.
func (s *Set) HasSender(handle string) bool { return !s.senderForgotten(handle).IsZero() }

func (s *Set) senderForgotten(handle string) time.Time {
	return slices.MaxFunc([]time.Time{s.get(senderKey(handle)).Before, s.format1.senderForgotten(handle)}, time.Time.Compare)
}

// copyHashes identify a message among those under its id.
func copyHashes(m *model.Message, tokensOf func(*fingerprint.Print) []string) (hashes []hash) {
	for _, token := range tokensOf(printOf(m)) {
		// These match whatever the text, so a stranger's mail must not leave them for another's.
		if m.Kind == model.Email && (token == fingerprint.AnyCopy || token == fingerprint.PartialCopy) {
			token += m.From.Address
		}
		hashes = append(hashes, hashOf("copy", token))
	}
	return hashes
}

// printOf returns nil where a source owns the id, since any text under it is the same message.
func printOf(m *model.Message) *fingerprint.Print {
	if m.Editable {
		return nil
	}
	return fingerprint.Parse(&m.Provenance)
}

// opensThread reports whether m is neither a reply nor a forward, and so has a subject of its own.
func opensThread(m *model.Message) bool {
	return len(m.Claims.Parents) == 0 && !analysis.HasReplyMark(m.Subject)
}

// textHashes stand for m's own text, signature and sender.
func textHashes(m *model.Message, step int) []hash {
	written := parse(m.OwnText + "\n" + quote.Signature(m.Text, m.OwnText))
	return slices.Concat(written.runs(step), written.shortLines(), nameHashes(asName, m.From.Name), phraseHashes(asName, m.From.Address))
}

// allHashes stand for everything in m, quotes included.
func allHashes(m *model.Message) []hash {
	all := parse(m.Text)
	return slices.Concat(textHashes(m, 1), fileHashes(m), all.runs(1), all.shortLines(), topicHashes(m.Subject))
}

func fileHashes(m *model.Message) (hashes []hash) {
	for _, a := range m.Attachments {
		hashes = append(hashes, fileHash(a))
	}
	return hashes
}

// fileHash knows a file by its text, or else by its name and size.
func fileHash(a model.Attachment) hash {
	return hashOf("file", cmp.Or(a.Digest, strconv.FormatInt(a.Size, 10)+" "+a.Name))
}
