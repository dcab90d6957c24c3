// Package dot multiplies vectors of signed bytes.
package dot

// lane is how many bytes the assembly takes at once.
const lane = 16

// Rows sets each of scores to the dot product of query with one row of rows, which
// lie end to end and are each as long as query. Bytes are read as int8. Products
// are exact for vectors of fewer than 2¹⁷ values. Rows panics if rows is too short.
func Rows(scores []int32, query, rows []byte) {
	if len(rows) < len(scores)*len(query) {
		panic("dot: fewer rows than scores")
	}
	done := 0
	if hasAssembly && len(query) >= lane && len(scores) > 0 {
		done = len(query) / lane * lane
		rowsAsm(scores, query[:done], &rows[0], len(query))
	} else {
		clear(scores)
	}
	if done < len(query) {
		for i := range scores {
			scores[i] += plain(query[done:], rows[i*len(query)+done:])
		}
	}
}

func plain(a, b []byte) (sum int32) {
	for i, x := range b[:len(a)] {
		sum += int32(int8(a[i])) * int32(int8(x))
	}
	return sum
}
