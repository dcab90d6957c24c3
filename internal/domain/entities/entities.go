// Package entities finds what ties threads together: organisations, references such as an invoice's
// number, documents and links. It follows rules, and knows no store and no language model.
//
// Start reading at [Find]. Each kind of entity has a file of its own.
package entities

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/text/analysis"
)

// Version is raised when the finder changes, so that stored messages are read again.
const Version = 1

// The bounds on the work for one message, and on its mentions.
const (
	maxPassageBytes = 128 << 10
	maxMessageBytes = 512 << 10
	maxPerKind      = 20
	maxInBulk       = 5
)

// A passage is one text of a message.
type passage struct {
	text  string
	place place
	// kind, author and isBulk are those of its message.
	kind, author string
	isBulk       bool
}

// A place says which text of a message a passage is.
type place int

const (
	ownText place = iota
	subject
	fileName
	fileText
)

// A hit is an entity's name, and the bytes of a passage that gave it.
type hit struct {
	kind, name string
	model.Span
}

// Find returns the mentions in a message, which needs its Body with Attached. The result depends on nothing else.
func Find(ns model.Namespace, m *model.Message) []model.Mention {
	m = shown(m)
	var hits []hit
	for _, p := range passagesOf(m) {
		hits = append(hits, p.read()...)
	}
	most := maxPerKind
	if m.Bulk {
		hits = withoutAdvertising(hits)
		most = maxInBulk
	}
	mentions := organizations(ns, m)
	for _, e := range distinct(ns, hits, most) {
		mentions = append(mentions, model.Mention{Entity: e})
	}
	return mentions
}

// InText returns the references, links and documents in any text.
func InText(ns model.Namespace, text string) []model.Entity {
	p := passage{text: beginning(text, maxPassageBytes), kind: model.Chat}
	return distinct(ns, p.read(), maxPerKind)
}

// shown returns a message as an agent may see it, and leaves m as it is.
func shown(m *model.Message) *model.Message {
	if !gate.IsWithheld(m) {
		return m
	}
	c := *m
	c.To = slices.Clone(m.To)
	c.Cc = slices.Clone(m.Cc)
	c.Bcc = nil
	c.ReplyTo = nil
	c.Attachments = slices.Clone(m.Attachments)
	c.Attached = maps.Clone(m.Attached)
	gate.Withhold(&c)
	return &c
}

// passagesOf returns the texts that count, the most telling first.
func passagesOf(m *model.Message) []passage {
	var passages []passage
	room := maxMessageBytes
	add := func(text string, at place) {
		text = beginning(text, min(room, maxPassageBytes))
		room -= len(text)
		if text != "" {
			passages = append(passages, passage{text: text, place: at, kind: m.Kind, author: m.From.Name, isBulk: m.Bulk})
		}
	}
	if m.Kind == model.Document && extensionOf(m.Subject) != "" {
		add(m.Subject, fileName)
	} else {
		add(m.Subject, subject)
	}
	for _, a := range m.Attachments {
		if !isDecoration(a) {
			add(a.Name, fileName)
		}
	}
	add(m.OwnText, ownText)
	for _, a := range m.Attachments {
		if !isCode(a.Name) {
			add(m.Attached[a.Digest], fileText)
		}
	}
	return passages
}

// beginning cuts a long text at white space, so that no number or link is cut short.
func beginning(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return text[:max(strings.LastIndexAny(text[:most], " \t\n"), 0)]
}

var masking = gate.Policy{Secrets: gate.Mask}

// read returns what the passage names outside any secret, whatever the collection's policy
// does with secrets. If there are hits and secrets, it masks those in p.
func (p *passage) read() []hit {
	hits := p.scan()
	if len(hits) == 0 || !masking.WouldMask(p.text) {
		return hits
	}
	p.text, _, _ = masking.ScreenMemory(p.text, false)
	return p.scan()
}

// mask begins what the gate puts in place of a secret.
const mask = "[masked "

func (p *passage) scan() []hit {
	switch p.place {
	case fileName:
		stem := strings.TrimSuffix(p.text, extensionOf(p.text))
		return append(attachedDocument(p.text), references(*p, stem)...)
	case fileText:
		return references(*p, analysis.WithoutURLs(p.text))
	}
	prose := analysis.WithoutURLs(p.text)
	return slices.Concat(references(*p, prose), namedDocuments(prose), links(*p))
}

// withoutAdvertising keeps of a bulk mail's links only those to its own references, such as the page of an order.
func withoutAdvertising(hits []hit) []hit {
	var numbers []string
	for _, h := range hits {
		if h.kind == model.Reference && len(numbers) < maxInBulk {
			numbers = append(numbers, h.name[strings.LastIndexByte(h.name, ' ')+1:])
		}
	}
	return slices.DeleteFunc(hits, func(h hit) bool {
		isInLink := func(number string) bool { return len(number) >= 3 && strings.Contains(h.name, number) }
		return h.kind == model.LinkEntity && !slices.ContainsFunc(numbers, isInLink)
	})
}

// distinct returns the first entities of each kind among hits.
func distinct(ns model.Namespace, hits []hit, mostPerKind int) []model.Entity {
	var found []model.Entity
	counts := map[string]int{}
	for _, h := range hits {
		isKnown := slices.ContainsFunc(found, func(e model.Entity) bool { return e.Kind == h.kind && e.Name == h.name })
		if isKnown || counts[h.kind] == mostPerKind || len(h.name) > model.MaxEntityName {
			continue
		}
		counts[h.kind]++
		found = append(found, ns.Entity(h.kind, h.name))
	}
	return found
}

// Evidence returns a few words of m around its mention of e, on one line, or "" if it has none.
// For an organisation that is the address which gave it.
func Evidence(m *model.Message, e model.Entity) string {
	m = shown(m)
	if e.Kind == model.Organization {
		for _, a := range visiblePeople(m) {
			if organizationOf(m, a) == e.Name {
				return cmp.Or(a.Email, a.Address)
			}
		}
		return ""
	}
	for _, p := range passagesOf(m) {
		for _, h := range p.read() {
			if h.kind == e.Kind && h.name == e.Name {
				return around(p.text, h.Span)
			}
		}
	}
	return ""
}

// around returns a span of text with the whole words near it in its paragraph.
func around(text string, s model.Span) string {
	const reach = 60
	before := text[max(s.Start-reach, 0):s.Start]
	if i := strings.LastIndex(before, "\n\n"); i >= 0 {
		before = before[i:]
	} else if s.Start > reach {
		_, before, _ = strings.Cut(before, " ")
	}
	after, _, _ := strings.Cut(beginning(text[s.End:], reach), "\n\n")
	return strings.Join(strings.Fields(before+text[s.Start:s.End]+after), " ")
}

// setOf returns the words of a list as a set.
func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
