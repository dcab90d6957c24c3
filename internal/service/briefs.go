package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/messagejson"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service/brief"
	"github.com/skein/skein/internal/store"
)

// The least of a text that is worth showing: of a passage, and of a message in its thread.
const (
	leastPassageBytes = 80
	leastMessageBytes = 1200
)

// A BriefRequest is a read whose answer fits a budget of tokens.
type BriefRequest struct {
	Request
	Budget int
}

// answer fits drafts to the budget, and logs those that it shows.
func (s *Session) answer(ctx context.Context, action string, r BriefRequest, views []store.View, a *brief.Answer, drafts []brief.FullItem, p brief.Page) (*brief.Answer, error) {
	p.Budget = cmp.Or(r.Budget, brief.DefaultBudget)
	if p.Budget < brief.MinBudget || p.Budget > brief.MaxBudget {
		return nil, usererr.Errorf(usererr.Invalid, "the budget is %d tokens; use %d to %d", p.Budget, brief.MinBudget, brief.MaxBudget)
	}
	collections := make([]string, len(drafts))
	for i := range drafts {
		collections[i] = drafts[i].Collection
		if len(s.key.Grants) == 1 {
			drafts[i].Collection = "" // It goes without saying.
		}
	}
	// A recall without memories says nothing about the mail.
	notice, err := s.mailNotice(ctx, views, len(drafts) == 0 && action != "recall")
	if err != nil {
		return nil, err
	}
	a.Notice = cmp.Or(notice, a.Notice)
	a.Freshness = s.freshness(ctx, views)
	p.Fit(a, drafts)
	ids := shown{}
	for i, item := range a.Items {
		ids[collections[i]] = append(ids[collections[i]], item.ID)
		ids.add(collections[i], drafts[i].Quotes...)
	}
	return a, s.record(action, views, ids)
}

// byOffset pages a list of total drafts, of which the page starts at offset.
func byOffset(leastBytes, offset, total int) brief.Page {
	return brief.Page{LeastBytes: leastBytes, Next: func(n, _ int) string { return offsetCursor(offset+n, total) }}
}

func draftOfResult(r search.Result) brief.FullItem {
	hit := r.Hits[0]
	d := brief.NewFullItem(hit.ID, hit.MessageID, hit.ProviderIDs, hit.Date, hit.From)
	d.Collection, d.ThreadSize, d.Heading, d.Body = r.Collection, r.MessageCount, append(d.Heading, r.Subject), hit.Passage
	d.Source = sourceOf(cmp.Or(hit.Service, hit.Kind), hit.Sources)
	d.Quotes = hit.Shown()[1:]
	d.Mark(hit.Flags, hit.Notes)
	if hit.Quoted {
		d.Why = "the match is in what it quotes"
	} else if hit.Attachment != "" {
		d.Why = "the match is in an attachment"
		d.Heading = append(d.Heading, hit.Attachment)
	}
	if later := hit.Correction; later != nil {
		d.Why = strings.TrimPrefix(d.Why+"; may be corrected later", "; ")
		d.Body += "\n(later) " + later.Text
		d.Mark(later.Flags, later.Notes)
	}
	// The lines around a hit come after it, so that they are cut first.
	for i, line := range slices.Concat(hit.Before, hit.After) {
		when := "before"
		if i >= len(hit.Before) {
			when = "after"
		}
		d.Body += "\n(" + when + ") " + cmp.Or(line.From.Name, line.From.Address) + ": " + line.Text
		d.Mark(line.Flags, line.Notes)
	}
	return d
}

func draftOfMessage(collection string, m messagejson.Message) brief.FullItem {
	d := brief.NewFullItem(m.ID, m.MessageID, messagejson.ProviderIDs(m.Sightings), m.Date, m.From)
	d.Collection = collection
	d.Heading = append(d.Heading, cmp.Or(m.Subject, m.Conversation))
	d.Body = strings.TrimSpace(cmp.Or(m.OwnText, m.Text))
	d.Source = sourceOf(m.Kind, (&model.Details{Sightings: m.Sightings}).Sources())
	d.Mark(m.Flags, m.Notes)
	return d
}

func sourceOf(kind string, sources []string) string {
	return strings.Join(append([]string{kind}, sources...), " ")
}

// BriefSearch is [Session.Search] with the best hit of each result.
func (s *Session) BriefSearch(ctx context.Context, r BriefRequest, q search.Query) (*brief.Answer, error) {
	views, found, err := s.searchFrom(ctx, r.Request, q)
	if err != nil {
		return nil, err
	}
	memories, err := s.beside(ctx, r.Collection, q, found)
	if err != nil {
		return nil, err
	}
	drafts := draftsOfMemories("memory", memories)
	for _, result := range found.Results {
		drafts = append(drafts, draftOfResult(result))
	}
	rest, offset, _ := pageFrom(drafts, r.Cursor) // searchFrom has read the cursor.
	p := byOffset(leastPassageBytes, offset, len(drafts))
	drafts = first(rest, r.limit()+max(0, len(memories)-offset))
	p.Capped = len(found.Results) == maxDepth
	return s.answer(ctx, "search", r, views, &brief.Answer{Weak: found.Weak, WordsOnly: found.WordsOnly, PendingEmbeddings: found.PendingEmbeddings}, drafts, p)
}

// BriefMessage returns a whole message, quotes included, a page of its text at a time.
func (s *Session) BriefMessage(ctx context.Context, r BriefRequest, id string) (*brief.Answer, error) {
	v, m, findErr := lookUp(ctx, s, r.Request, id, lookup.Message)
	offset, err := offsetOf(r.Cursor)
	if err := cmp.Or(findErr, err); err != nil {
		return nil, err
	}
	// Recipients and attachments are paged with the text, since there may be hundreds.
	var whole strings.Builder
	for _, field := range []struct {
		name   string
		people []model.Address
	}{{"To", m.To}, {"Cc", m.Cc}} {
		for _, a := range field.people {
			whole.WriteString(field.name + ": " + brief.Person(a) + "\n")
		}
	}
	for _, a := range m.Attachments {
		whole.WriteString("Attached: " + strings.TrimSuffix(cmp.Or(a.Name, a.Type)+"; "+a.Note, "; ") + "\n")
	}
	whole.WriteString("\n" + m.Text)
	for _, a := range m.Attachments {
		if a.Text != "" {
			whole.WriteString("\n\nText of " + cmp.Or(a.Name, a.Type) + ":\n" + a.Text)
		}
	}

	d := draftOfMessage(v.Name(), m)
	d.Body = strings.ToValidUTF8(whole.String()[min(offset, whole.Len()):], "")
	next := func(_, bytes int) string { return offsetCursor(offset+brief.Kept(d.Body, bytes), offset+len(d.Body)) }
	return s.answer(ctx, "get message", r, []store.View{v}, &brief.Answer{}, []brief.FullItem{d}, brief.Page{Next: next})
}

// BriefThread returns a thread's messages, oldest first, without their quotes.
func (s *Session) BriefThread(ctx context.Context, r BriefRequest, id string) (*brief.Answer, error) {
	v, t, err := lookUp(ctx, s, r.Request, id, lookup.ThreadOf)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(t.Messages, func(a, b lookup.Reply) int { return a.Date.Compare(b.Date) })
	rest, offset, err := pageFrom(t.Messages, r.Cursor)
	if err != nil {
		return nil, err
	}
	var drafts []brief.FullItem
	for i, m := range first(rest, maxLimit) {
		d := draftOfMessage(v.Name(), m.Message)
		if i == 0 {
			d.ThreadSize = t.MessageCount
		}
		drafts = append(drafts, d)
	}
	notice, err := s.heldNotice(ctx, v, t)
	if err != nil {
		return nil, err
	}
	return s.answer(ctx, "get thread", r, []store.View{v}, &brief.Answer{Notice: notice}, drafts, byOffset(leastMessageBytes, offset, len(t.Messages)))
}

// BriefThreads returns the latest message of each recent thread.
func (s *Session) BriefThreads(ctx context.Context, r BriefRequest) (*brief.Answer, error) {
	views, recent, err := s.recent(ctx, r.Request)
	if err != nil {
		return nil, err
	}
	var drafts []brief.FullItem
	for _, l := range first(recent, r.limit()) {
		d := draftOfMessage(l.collection, messagejson.MessageOf(l.Message))
		d.ThreadSize = l.ThreadSize
		d.Body = search.Opening(l.Message)
		drafts = append(drafts, d)
	}
	next := func(n, _ int) string {
		if n == 0 || n == len(recent) {
			return ""
		}
		return messageCursor(recent[n-1].Message)
	}
	return s.answer(ctx, "list threads", r, views, &brief.Answer{}, drafts, brief.Page{LeastBytes: leastPassageBytes, Next: next})
}
