package extract

import (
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
	// background, if set, is the earlier message from which it has its subject.
	background *source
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
	p.clearSharedKeys(proposals)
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
	default:
		return p.judgeSupport(proposal, c, it)
	}
	return proposal
}

// judgeSupport gives a proposal its evidence and its labels, if the citation bears it out.
func (p piece) judgeSupport(proposal Proposal, c citation, it item) Proposal {
	target := c.slotOf(it)
	namer := p.subjectSource(c.source, it)
	// Without its subject, a new value for a known fact would stand beside the old one, unreviewed.
	if p.inUse[target] && target.Subject != "" && namer == nil {
		proposal.Dropped = Unsupported
		return proposal
	}
	subject := ""
	if namer != nil {
		subject = oneLine(it.Subject)
	}
	if !c.mentions(subject) {
		c.inherited = subject
	}
	if !c.supports(it, p.all()) || p.borrowsLabel(c, it.Text, target) {
		proposal.Dropped = Unsupported
		return proposal
	}
	proposal.source = c.source
	if namer != c.source {
		proposal.background = namer
	}
	proposal.Quote = c.quote
	proposal.User = c.userFor(it.Kind)
	proposal.Subject = subject
	// A user's memory is about that user unless it says otherwise, so its key can stand alone.
	if (subject != "" || proposal.User != "") && p.allowsKey(c, it) {
		proposal.Key = oneLine(it.Key)
	}
	proposal.Entities = c.namesAmong(it.Entities)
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

func (p Proposal) repeats(other Proposal) bool {
	return other.Dropped == "" && other.source == p.source && strings.EqualFold(other.Text, p.Text)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
