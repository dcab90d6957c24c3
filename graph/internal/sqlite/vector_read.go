package sqlite

import (
	"context"
	"database/sql"
	"math"

	"github.com/skein/skein/internal/base/int8vec"
	"github.com/skein/skein/internal/base/model"
)

func (r reader) Vectors(ctx context.Context, chunks []model.ID) ([]model.Vector, error) {
	return collect(ctx, r.db, `
		SELECT c.id, coalesce(v.scale, 0), v.bytes FROM chunk c LEFT JOIN vector v ON v.n = c.vector
		WHERE c.collection = `+thisCollection+` AND c.vector IS NOT NULL AND c.id IN `+listed(":ids")+`
		UNION ALL SELECT m.chunk, v.scale, v.bytes FROM memory m CROSS JOIN memory_vector v ON v.n = m.n
		WHERE m.collection = `+thisCollection+` AND m.chunk IN `+listed(":ids"),
		r.args("ids", idList(chunks)),
		func(rows *sql.Rows, v *model.Vector) error {
			var (
				scale float64
				bytes sql.RawBytes
			)
			if err := rows.Scan(&v.Chunk, &scale, &bytes); err != nil {
				return err
			}
			v.Values = floatsOf(int8vec.Vector{Bytes: bytes, Scale: float32(scale)})
			return nil
		})
}

// floatsOf returns floats from which [int8vec.Quantize] makes v again. If rounding has taken them too
// far from unit length, they are normalised, and then give the same bytes with another scale.
func floatsOf(v int8vec.Vector) []float32 {
	values := make([]float32, len(v.Bytes))
	squares := 0.0
	for i, b := range v.Bytes {
		values[i] = float32(int8(b)) * v.Scale
		squares += float64(values[i]) * float64(values[i])
	}
	if (model.Vector{Values: values}).Check(model.Embedding{Dimensions: len(values)}) != nil {
		for i := range values {
			values[i] /= float32(math.Sqrt(squares))
		}
	}
	return values
}
