package console

import (
	"context"
	"net/url"
	"strconv"

	"github.com/skein/skein/internal/access"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/review"
)

type reviewPage struct {
	*access.ReviewList
	Pager pager
}

func listHeld(ctx context.Context, v *visit) (any, error) {
	list, err := v.Review(ctx, v.request(rowsPerPage))
	if err != nil {
		return nil, err
	}
	return reviewPage{list, v.pager(list.NextCursor)}, nil
}

func showHeld(ctx context.Context, v *visit) (any, error) {
	return only(v.Held(ctx, v.collection, v.field("id")))
}

func (v *visit) selection() review.Selection {
	return review.Selection{IDs: v.form["id"], Sender: v.field("sender")}
}

func release(ctx context.Context, v *visit) (any, error) {
	var levels []model.Level
	for _, level := range v.form["level"] {
		levels = append(levels, model.Level(level))
	}
	done, err := v.Release(ctx, v.collection, v.selection(), levels)
	return only(v.toReview("release", done), err)
}

func hold(ctx context.Context, v *visit) (any, error) {
	done, err := v.Hold(ctx, v.collection, v.selection())
	return only(v.toReview("hold", done), err)
}

func (v *visit) toReview(action string, done review.Decision) redirect {
	return v.to("review", url.Values{"done": {action}, "messages": {strconv.Itoa(done.Messages)}, "memories": {strconv.Itoa(done.Memories)}})
}
