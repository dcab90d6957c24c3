package console

import (
	"context"
	"net/url"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/review"
	"github.com/skein/skein/internal/service"
)

type reviewPage struct {
	Items []heldItem
	// Blockers are the held sources of the memories that the admin has just failed to release.
	Blockers []review.Item
	Pager    pager
}

type heldItem struct {
	review.Item
	Blockers []review.Item
}

func listHeld(ctx context.Context, v *visit) (any, error) {
	list, err := v.Review(ctx, v.request(rowsPerPage))
	if err != nil {
		return nil, err
	}
	tried := parseIDs(v.form["tried"])
	memories := slices.Clone(tried)
	for _, item := range list.Items {
		if item.Type == memory.FromMemory {
			memories = append(memories, item.ID)
		}
	}
	blockers, err := v.Blockers(ctx, v.collection, model.Distinct(memories))
	if err != nil {
		return nil, err
	}
	page := reviewPage{Pager: v.pager(list.NextCursor)}
	for _, item := range list.Items {
		page.Items = append(page.Items, heldItem{Item: item, Blockers: blockers[item.ID]})
	}
	for _, id := range tried {
		for _, blocker := range blockers[id] {
			if !slices.ContainsFunc(page.Blockers, func(b review.Item) bool { return b.ID == blocker.ID }) {
				page.Blockers = append(page.Blockers, blocker)
			}
		}
	}
	return page, nil
}

// parseIDs leaves out what is no id, such as a Message-ID.
func parseIDs(texts []string) []model.ID {
	var ids []model.ID
	for _, text := range texts {
		if id, err := uuid.Parse(text); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

func showHeld(ctx context.Context, v *visit) (any, error) {
	m, err := v.Held(ctx, v.collection, v.field("id"))
	if err != nil {
		return nil, err
	}
	return v.messagePage(m), nil
}

func (v *visit) selection() review.Selection {
	return review.Selection{IDs: v.form["id"], Sender: v.field("sender")}
}

func release(ctx context.Context, v *visit) (any, error) {
	what := service.ReleaseRequest{Selection: v.selection()}
	for _, level := range v.form["level"] {
		what.Levels = append(what.Levels, model.Level(level))
	}
	done, err := v.Release(ctx, v.collection, what)
	if err != nil {
		return nil, err
	}
	return v.toReview("release", done), nil
}

func hold(ctx context.Context, v *visit) (any, error) {
	done, err := v.Hold(ctx, v.collection, service.HoldRequest{Selection: v.selection()})
	if err != nil {
		return nil, err
	}
	return v.toReview("hold", done), nil
}

// toReview returns to the review page, which says what the action did.
func (v *visit) toReview(action string, done review.Decision) redirect {
	query := url.Values{
		"done":     {action},
		"messages": {strconv.Itoa(done.Messages)},
		"memories": {strconv.Itoa(done.Memories)},
	}
	if v.field("sender") != "" {
		query.Set("listed", "yes")
	}
	selected := v.form["id"]
	if action == "release" && done.Messages+done.Memories < len(selected) {
		query["tried"] = selected
	}
	return v.to("review", query)
}
