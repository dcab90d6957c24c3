package neo4j

import (
	"context"
	"fmt"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/skein/skein/internal/base/model"
)

// Identity is the database's own id, which all members of a cluster share.
func (b *backend) Identity(ctx context.Context) (string, error) {
	rows, err := b.perStatement(neo4j.AccessModeRead)(ctx, `CALL db.info() YIELD id RETURN id`, nil)
	if err != nil {
		return "", fmt.Errorf("read the database's id: %w", err)
	}
	return rows[0].text(0), nil
}

func (c *collection) Vectors(ctx context.Context, chunks []model.ID) ([]model.Vector, error) {
	ofLabel := func(label string) string {
		return `UNWIND $ids AS id WITH DISTINCT id` + seek("c", label, "id") + `WHERE c.backlog IS NULL RETURN c.id, c.embedding`
	}
	rows, err := c.consistentQuery(ctx, ofLabel("SkeinChunk")+` UNION ALL `+ofLabel("SkeinMemoryChunk"),
		fields{"ids": idParams(chunks)})
	if err != nil {
		return nil, fmt.Errorf("read vectors: %w", err)
	}
	return each(rows, func(r row) model.Vector {
		values := each(r.list(1), func(x any) float32 { return float32(column[float64](row{x}, 0)) })
		return model.Vector{Chunk: r.id(0), Values: values}
	}), nil
}
