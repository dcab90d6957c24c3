package console

import (
	"context"
	"strings"

	"github.com/skein/skein/internal/access"
	"github.com/skein/skein/internal/analysis"
	"github.com/skein/skein/internal/keys"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/recall"
)

// maxThreadText is how many characters of each message a thread shows. Its own page has all.
const maxThreadText = 20_000

type threadPage struct {
	*access.Conversation
	Cards []card
	Graph picture
	Pager pager
}

// First numbers the page's first message, from 1.
func (p *threadPage) First() int { return p.Start + 1 }

// A card is a message as it is read.
type card struct {
	recall.Reply
	// Own is the author's text, and Whole is all of the text if there is more.
	Own   []span
	Whole string
	Cut   bool
	// Retitled says that the subject is not the thread's.
	Retitled bool
	// ParentLink is set where the parent is not the message just above.
	ParentLink string
	Admin      bool
}

func showThread(ctx context.Context, v *visit) (any, error) {
	c, err := v.Conversation(ctx, v.request(messagesPerPage), v.field("id"))
	if err != nil {
		return nil, err
	}
	page := &threadPage{Conversation: c, Pager: pager{Number: c.Start/messagesPerPage + 1}}
	if c.Start > 0 {
		page.Pager.Previous = "thread?id=" + c.Messages[c.Start-1].ID.String()
	}
	if c.End < len(c.Messages) {
		page.Pager.Next = "thread?id=" + c.Messages[c.End].ID.String()
	}
	page.Graph = draw(c, page.Pager)
	terms, above, shown := highlighterOf(v.field("q")), model.None, map[model.ID]bool{}
	for _, m := range c.Messages[c.Start:c.End] {
		card := cardOf(m, terms)
		card.Admin, card.Retitled = v.has(keys.Admin), m.Subject != "" && analysis.Topic(m.Subject) != analysis.Topic(c.Subject)
		if parent := m.ParentID.String(); m.ParentID != model.None && (m.ParentID != above || m.ParentInferred) {
			if card.ParentLink = "#m-" + parent; !shown[m.ParentID] {
				card.ParentLink = "thread?id=" + parent + card.ParentLink
			}
		}
		page.Cards, above, shown[m.ID] = append(page.Cards, card), m.ID, true
	}
	return page, nil
}

func cardOf(m recall.Reply, terms highlighter) card {
	own, whole := strings.TrimSpace(m.OwnText), strings.TrimSpace(m.Text)
	c, shown := card{Reply: m}, cut(maxThreadText, own)
	if own != "" {
		c.Own = terms.Mark(shown)
	}
	if whole != own {
		c.Whole = cut(maxThreadText, whole)
	}
	c.Cut = shown != own || c.Whole != "" && c.Whole != whole
	return c
}

func showMessage(ctx context.Context, v *visit) (any, error) {
	return only(v.Message(ctx, access.Request{Collection: v.collection}, v.field("id")))
}
