package extract

import (
	"regexp"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/quote"
)

const preference = "preference"

var kinds = []string{"fact", "decision", preference, "entity", "relation"}

const (
	// A longer statement is a copy of the message, and no single fact.
	maxStatementBytes = 350
	maxNameBytes      = 100
	// maxJudged is far more items than the model is asked for.
	maxJudged   = 50
	maxEntities = 8
)

// A DropCause says why a proposal did not become a memory.
type DropCause string

// The causes.
const (
	// Malformed means that the proposal has no text, too long a text or quote, or an unknown kind.
	Malformed DropCause = "malformed"
	// InventedQuote means that no message of the request has the quote in its own text.
	InventedQuote DropCause = "invented_quote"
	// TrivialQuote means that the quote is too short to prove anything, or is a stock phrase.
	TrivialQuote DropCause = "trivial_quote"
	// Unsupported means that the quote does not bear the text out.
	Unsupported DropCause = "unsupported"
	// Instruction means that the text or its quote is an order or a request.
	Instruction DropCause = "instruction"
	// Duplicate means that the same answer has the text already.
	Duplicate DropCause = "duplicate"
	// Forgotten means that a memory of the same words of that message has been forgotten.
	Forgotten DropCause = "forgotten"
)

// DropCauses lists them.
var DropCauses = []DropCause{Malformed, InventedQuote, TrivialQuote, Unsupported, Instruction, Duplicate, Forgotten}

// A Proposal is something that the model would remember, and what became of it.
type Proposal struct {
	Kind     string   `json:"kind"`
	Text     string   `json:"text"`
	Subject  string   `json:"subject,omitempty"`
	Key      string   `json:"key,omitempty"`
	User     string   `json:"user,omitempty"`
	Entities []string `json:"entities,omitempty"`
	// Quote is spelt as in the message, unless the proposal is dropped.
	Quote   string    `json:"quote"`
	Dropped DropCause `json:"dropped,omitempty"`
	// Memory is the one that it has become, or has been added to.
	Memory model.ID `json:"memory,omitzero"`

	// source has the quote.
	source *source
}

// judge checks each item of an answer against the piece.
func (p piece) judge(items []item) []Proposal {
	proposals := make([]Proposal, len(items))
	for i, it := range items {
		if i >= maxJudged {
			proposals[i].Dropped = Malformed
			continue
		}
		proposal := p.judgeItem(it)
		if proposal.Dropped == "" && slices.ContainsFunc(proposals[:i], proposal.repeats) {
			proposal.Dropped = Duplicate
		}
		proposals[i] = proposal
	}
	clearSharedKeys(proposals)
	return proposals
}

func (p piece) judgeItem(it item) Proposal {
	proposal := Proposal{Kind: it.Kind, Text: oneLine(it.Text), Quote: it.Quote}
	c, found := p.cite(it)
	switch {
	case proposal.Text == "" || len(proposal.Text) > maxStatementBytes || len(it.Quote) > maxQuoteBytes:
		proposal.Dropped = Malformed
	case !slices.Contains(kinds, it.Kind):
		proposal.Dropped = Malformed
	case !found:
		proposal.Dropped = InventedQuote
	case isTrivial(c.quote) || quote.IsStock(c.passage()) || quote.IsFooter(c.passage()):
		proposal.Dropped = TrivialQuote
	case c.isOrder(proposal.Text, it.Kind):
		proposal.Dropped = Instruction
	case !c.supports(proposal.Text, it.Kind, p.all()):
		proposal.Dropped = Unsupported
	default:
		proposal.source = c.source
		proposal.Quote = c.quote
		proposal.User = c.userFor(it.Kind)
		proposal.label(it)
	}
	return proposal
}

// cite looks for an item's quote in the message that it names. Small models miscount,
// so another message will do if it is the only one with the quote.
func (p piece) cite(it item) (_ citation, found bool) {
	if 1 <= it.Message && it.Message <= len(p.parts) {
		if c, found := p.parts[it.Message-1].cite(it.Quote); found {
			return c, true
		}
	}
	var all []citation
	for _, m := range p.parts {
		if c, found := m.cite(it.Quote); found {
			all = append(all, c)
		}
	}
	if len(all) != 1 {
		return citation{}, false
	}
	return all[0], true
}

var keyPattern = regexp.MustCompile(`^\pL[\pL\pM_ -]{0,59}$`)

// label takes over the item's subject, key and entities, as far as the message has them. A subject
// from elsewhere could replace an unrelated memory, or tell a narrowed key of mail that it may not read.
func (p *Proposal) label(it item) {
	isNamed := func(name string) bool { return len(name) <= maxNameBytes && p.source.mentions(name) }
	if subject := oneLine(it.Subject); isNamed(subject) {
		p.Subject = subject
	}
	// A user's memory is about that user unless it says otherwise, so its key can stand alone.
	if key := oneLine(it.Key); keyPattern.MatchString(key) && (p.Subject != "" || p.User != "") {
		p.Key = key
	}
	for _, name := range it.Entities {
		name = oneLine(name)
		if len(p.Entities) < maxEntities && isNamed(name) && !slices.Contains(p.Entities, name) {
			p.Entities = append(p.Entities, name)
		}
	}
}

func (p Proposal) repeats(other Proposal) bool {
	return other.Dropped == "" && other.source == p.source && strings.EqualFold(other.Text, p.Text)
}

// clearSharedKeys takes the key from different statements of one message that have the same subject
// and key. They hold at the same time, so neither may supersede the other.
func clearSharedKeys(proposals []Proposal) {
	type place struct {
		source       *source
		subject, key string
	}
	placeOf := func(p Proposal) place { return place{p.source, strings.ToLower(p.Subject), strings.ToLower(p.Key)} }
	counts := map[place]int{}
	for _, p := range proposals {
		if p.Dropped == "" {
			counts[placeOf(p)]++
		}
	}
	for i, p := range proposals {
		if counts[placeOf(p)] > 1 {
			proposals[i].Key = ""
		}
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
