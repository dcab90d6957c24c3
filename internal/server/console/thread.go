package console

import (
	"cmp"
	"context"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/messagejson"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/text/analysis"
)

// maxThreadText is how many characters of each message a thread shows. Its own page has all.
const maxThreadText = 20_000

// parentRunes is how many characters of its parent a reply shows.
const parentRunes = 29

// threadTitles holds the first words of the threads that have no subject.
type threadTitles service.Openings

// Of returns what a thread is listed as.
func (t threadTitles) Of(thread model.ID, subject string) string {
	return cmp.Or(service.Openings(t).Title(thread, strings.TrimSpace(subject)), "(no subject)")
}

type threadPage struct {
	*service.Conversation
	Title string
	Terms highlighter
	Cards []card
	Graph picture
	Pager pager
}

// First numbers the page's first message, from 1.
func (p *threadPage) First() int { return p.Start + 1 }

// A card shows one message of a thread.
type card struct {
	lookup.Reply
	// Own is the author's text, and Whole is all of the text if there is more.
	Own, Whole *body
	Cut        bool
	// Unfolded says that Whole is shown at once.
	Unfolded bool
	// Retitled says that the subject is not the thread's.
	Retitled bool
	// Parent is nil if the order of the cards already shows what the message answers.
	Parent *parentLink
	Admin  bool
}

type parentLink struct {
	From model.Address
	// Words are the first of its text.
	Words, Link string
}

func linkTo(m messagejson.Message, page string) *parentLink {
	words := strings.Join(strings.Fields(cut(4*parentRunes, m.OwnText)), " ")
	return &parentLink{From: m.From, Words: cut(parentRunes, words), Link: page + "#m-" + m.ID.String()}
}

func showThread(ctx context.Context, v *visit) (any, error) {
	c, err := v.Conversation(ctx, v.request(messagesPerPage), v.field("id"))
	if err != nil {
		return nil, err
	}
	openings, err := v.Openings(ctx, v.collection, []model.ID{c.ThreadID})
	if err != nil {
		return nil, err
	}
	page := &threadPage{
		Conversation: c,
		Title:        threadTitles(openings).Of(c.ThreadID, c.Subject),
		Terms:        highlighterOf(v.field("q")),
		Pager:        pager{Number: c.Start/messagesPerPage + 1},
	}
	if c.Start > 0 {
		page.Pager.Previous = "thread?id=" + c.Messages[c.Start-1].ID.String()
	}
	if c.End < len(c.Messages) {
		page.Pager.Next = "thread?id=" + c.Messages[c.End].ID.String()
	}
	page.Graph = draw(c, page.Pager)
	if err := page.addCards(ctx, v); err != nil {
		return nil, err
	}
	return page, nil
}

func (p *threadPage) addCards(ctx context.Context, v *visit) error {
	var above lookup.Reply
	parents := map[model.ID]*parentLink{}
	for _, m := range p.Messages[p.Start:p.End] {
		card := v.cardOf(m, p.Terms)
		card.Retitled = m.Subject != "" && analysis.Topic(m.Subject) != analysis.Topic(p.Subject)
		if needsParentLink(m, above) {
			if parents[m.ParentID] == nil {
				link, err := v.linkToEarlierPage(ctx, m.ParentID.String())
				if err != nil {
					return err
				}
				parents[m.ParentID] = link
			}
			card.Parent = parents[m.ParentID]
		}
		p.Cards = append(p.Cards, card)
		parents[m.ID] = linkTo(m.Message, "")
		above = m
	}
	return nil
}

// needsParentLink reports whether a reader could not tell from the message above what m answers.
func needsParentLink(m, above lookup.Reply) bool {
	switch {
	case m.ParentID == model.None:
		return false
	case m.ParentInferred:
		return true
	case m.Kind == model.Chat && m.ParentID == above.ParentID:
		return false // Every line of a Slack thread is a reply to its first.
	}
	return m.ParentID != above.ID
}

// linkToEarlierPage reads a message for its sender and text, which a conversation gives only for its own page.
func (v *visit) linkToEarlierPage(ctx context.Context, id string) (*parentLink, error) {
	m, err := v.Message(ctx, service.Request{Collection: v.collection}, id)
	if err != nil {
		return nil, err
	}
	return linkTo(m.Message, "thread?id="+id), nil
}

func (v *visit) cardOf(m lookup.Reply, terms highlighter) card {
	isHit := m.ID.String() == v.field("id")
	var place search.Place
	if isHit {
		place = v.place()
	}
	c := card{Reply: m, Admin: v.has(keys.Admin)}
	hasMore := strings.TrimSpace(m.Text) != strings.TrimSpace(m.OwnText)
	c.Own = bodyOf(m.OwnText, terms, spanIn(place, search.InOwnText), maxThreadText)
	if hasMore {
		c.Whole = bodyOf(m.Text, terms, spanIn(place, search.InWholeText), maxThreadText)
	}
	c.Cut = c.Own != nil && c.Own.Cut || c.Whole != nil && c.Whole.Cut
	matchesInQuote := isHit && !c.Own.hasMarks() && c.Whole.hasMarks()
	c.Unfolded = c.Own == nil || place.Part == search.InWholeText || matchesInQuote
	return c
}
