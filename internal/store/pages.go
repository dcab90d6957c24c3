package store

import (
	"context"
	"iter"

	"github.com/skein/skein/internal/base/model"
)

// Pages yields p and each page after it. It stops at the first error.
func Pages(ctx context.Context, c View, p Page) iter.Seq2[[]*model.Message, error] {
	return func(yield func([]*model.Message, error) bool) {
		for {
			page, err := c.List(ctx, p)
			if err != nil {
				yield(nil, err)
				return
			}
			if len(page) == 0 {
				return
			}
			p.Resume = page[len(page)-1]
			if !yield(page, nil) || len(page) < p.Limit {
				return
			}
		}
	}
}
