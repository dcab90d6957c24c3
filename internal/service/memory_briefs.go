package service

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/service/brief"
)

func draftsOfMemories(why string, memories []memory.Memory) (drafts []brief.FullItem) {
	for _, m := range memories {
		basis := "stated"
		if m.Inferred {
			basis = "inferred"
		}
		if m.Status == memory.Superseded || m.Status == memory.Expired {
			basis = string(m.Status) + ", " + basis
		}
		agent, _, _ := strings.Cut(m.Writer, "/")
		drafts = append(drafts, brief.FullItem{
			Item: brief.Item{
				ID: m.ID.String(), Collection: m.Collection, Why: why, Date: m.Observed.Format(time.RFC3339),
				Source: fmt.Sprintf("memory by %s; %s, %s", agent, basis, m.Authority), Flags: m.Flags,
			},
			Heading: []string{m.Subject, m.Key}, Body: m.Text, Rule: m.Pinned && m.Status == memory.Current,
		})
	}
	return drafts
}

// fit answers with drafts that are logged already, or need not be.
func fit(drafts []brief.FullItem) *brief.Answer {
	a := new(brief.Answer)
	brief.Page{Budget: brief.DefaultBudget, LeastBytes: leastPassageBytes, Next: func(int, int) string { return "" }}.Fit(a, drafts)
	return a
}

// BriefRecall is [Session.Recall] within a budget.
func (s *Session) BriefRecall(ctx context.Context, r BriefRequest, q memory.Query) (*brief.Answer, error) {
	views, found, err := s.recall(ctx, r.Collection, q)
	if err != nil {
		return nil, err
	}
	rest, offset, err := pageFrom(found.Memories, r.Cursor)
	if err != nil {
		return nil, err
	}
	return s.answer(ctx, "recall", r, views, &brief.Answer{Withheld: found.Withheld, PendingEmbeddings: found.Pending},
		draftsOfMemories("", first(rest, r.limit())), byOffset(leastMessageBytes, offset, len(found.Memories)))
}

// BriefRemember writes a memory, and answers with it and those like it.
func (s *Session) BriefRemember(ctx context.Context, collection string, d memory.Input) (*brief.Answer, error) {
	r, err := s.Remember(ctx, collection, d)
	if err != nil {
		return nil, err
	}
	outcome := []string{string(r.Status)}
	if r.Repeat {
		outcome = append(outcome, "it was known already")
	}
	if len(r.Supersedes) > 0 {
		outcome = append(outcome, fmt.Sprint("it supersedes ", r.Supersedes))
	}
	written := draftsOfMemories(strings.Join(append(outcome, r.Reasons...), "; "), []memory.Memory{r.Memory})
	return fit(append(written, draftsOfMemories("similar and still current; supersede it if it is out of date", r.Similar)...)), nil
}

// BriefWhy is [Session.Why] within a budget.
func (s *Session) BriefWhy(ctx context.Context, collection, id string) (*brief.Answer, error) {
	derivation, err := s.Why(ctx, collection, id)
	var drafts []brief.FullItem
	for _, hop := range derivation.Hops {
		d := brief.NewFullItem(hop.ID, hop.MessageID, nil, hop.Date, hop.From)
		d.Why, d.Source, d.Body = fmt.Sprintf("%s at depth %d", hop.Type, hop.Depth), strings.TrimSpace(hop.Writer+" "+hop.Source), hop.Text
		d.Flags = hop.Flags
		if hop.Hidden {
			d.Why += "; held, or not yours to see"
		} else if hop.Status != "" {
			d.Why += "; " + string(hop.Status)
		}
		drafts = append(drafts, d)
	}
	return fit(drafts), err
}
