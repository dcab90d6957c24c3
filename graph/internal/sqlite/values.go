package sqlite

import (
	"context"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
)

// A querier is a pool or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// each calls visit for each row of a query.
func each(ctx context.Context, db querier, query string, args []any, visit func(*sql.Rows) error) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return explain(rows.Err())
}

// collect returns what scan makes of each row of a query.
func collect[T any](ctx context.Context, db querier, query string, args []any, scan func(*sql.Rows, *T) error) ([]T, error) {
	var all []T
	err := each(ctx, db, query, args, func(rows *sql.Rows) error {
		all = append(all, *new(T))
		return scan(rows, &all[len(all)-1])
	})
	return all, err
}

// blob is an id as it is stored: NULL for none.
func blob(id model.ID) any {
	if id == model.None {
		return nil
	}
	return id[:]
}

// idList passes any number of ids as one JSON parameter, for [listed] to unpack.
func idList(ids []model.ID) string {
	list := []byte{'['}
	for i, id := range ids {
		if i > 0 {
			list = append(list, ',')
		}
		list = append(hex.AppendEncode(append(list, '"'), id[:]), '"')
	}
	return string(append(list, ']'))
}

// wordList passes any number of strings as one JSON parameter.
func wordList(words []string) string {
	list, _ := json.Marshal(words) // Strings always encode.
	return string(list)
}

// listed is a subquery over the [idList] in the named parameter.
func listed(parameter string) string {
	return "(SELECT unhex(value) FROM json_each(" + parameter + "))"
}

// limit is a LIMIT clause. With a bare parameter, SQLite would compile the query again for each run.
func limit(parameter string) string { return "LIMIT CAST(" + parameter + " AS INTEGER)" }

// numberList passes any number of rows' numbers as one JSON parameter.
func numberList(numbers []int64) string {
	list := []byte{'['}
	for i, n := range numbers {
		if i > 0 {
			list = append(list, ',')
		}
		list = strconv.AppendInt(list, n, 10)
	}
	return string(append(list, ']'))
}

// numbers scans the group_concat of integers, which is far quicker than a row for each.
type numbers []int64

func (list *numbers) Scan(value any) error {
	text, _ := value.(string) // It is NULL for none.
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		n, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return err
		}
		*list = append(*list, n)
	}
	return nil
}

func scanValue[T any](rows *sql.Rows, value *T) error { return rows.Scan(value) }

// micros scans a stored time. The zero time is stored like any other, so that
// undated messages sort first.
type micros time.Time

func (m *micros) Scan(value any) error {
	var n sql.NullInt64
	err := n.Scan(value)
	*m = micros(time.UnixMicro(n.Int64).UTC())
	return err
}

// termPrefix keeps a collection's terms apart from all others in the one index,
// so that neither a search's cost nor its statistics depend on the neighbours.
func termPrefix(collection int64) string { return strconv.FormatInt(collection, 36) + "_" }

// facetText joins facets so that each has a space on both sides.
func facetText(facets ...string) string { return " " + strings.Join(facets, " ") + " " }
