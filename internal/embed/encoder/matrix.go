package encoder

import "slices"

// A matrix is row-major. Its rows begin stride values apart, so that it can be
// a view of some of another's columns.
type matrix struct {
	values             []float32
	rows, cols, stride int
}

// reshape reuses m's memory where it can, and leaves the values undefined.
func (m *matrix) reshape(rows, cols int) {
	*m = matrix{values: resize(m.values, rows*cols), rows: rows, cols: cols, stride: cols}
}

func (m matrix) row(i int) []float32 {
	return m.values[i*m.stride:][:m.cols]
}

func (m matrix) sliceRows(first, count int) matrix {
	return matrix{values: m.values[first*m.stride:], rows: count, cols: m.cols, stride: m.stride}
}

func (m matrix) sliceCols(first, count int) matrix {
	return matrix{values: m.values[first:], rows: m.rows, cols: count, stride: m.stride}
}

func (m matrix) meanRow() []float32 {
	mean := make([]float32, m.cols)
	share := 1 / float32(m.rows)
	for i := range m.rows {
		for j, x := range m.row(i) {
			mean[j] += x * share
		}
	}
	return mean
}

func resize[T any](s []T, n int) []T {
	return slices.Grow(s[:0], n)[:n]
}
