package neo4j

import (
	"context"
	"errors"

	"github.com/skein/skein/internal/store"
)

func (c *collection) Entities(context.Context, store.EntityQuery) ([]store.EntityPresence, error) {
	return nil, errors.ErrUnsupported
}

func (c *collection) Mentions(context.Context, store.MentionQuery) ([]store.Mentioned, error) {
	return nil, errors.ErrUnsupported
}

func (c *collection) Tasks(context.Context, store.TaskQuery) ([]store.DatedTask, error) {
	return nil, errors.ErrUnsupported
}
