package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/skein/skein/internal/base/model"
)

// backfills hold the work that SQL alone cannot do, by the format whose step they finish.
var backfills = map[int]func(context.Context, *sql.Tx) error{2: rankNames}

// rankNames names everyone from their messages. Format 1 kept the first name that it met.
func rankNames(ctx context.Context, tx *sql.Tx) error {
	w := writer{tx: tx}
	const messages = "SELECT c.n, c.name, m.n, m.date, m.details FROM message m CROSS JOIN collection c ON c.n = m.collection"
	err := each(ctx, tx, messages, nil, func(rows *sql.Rows) error {
		var (
			collection, message int64
			name                string
			date                micros
			details             []byte
		)
		if err := rows.Scan(&collection, &name, &message, &date, &details); err != nil {
			return err
		}
		m := model.Message{Date: time.Time(date)}
		if err := json.Unmarshal(details, &m.Details); err != nil {
			return fmt.Errorf("read message %d: %w", message, err)
		}
		for _, p := range m.Participants(model.NamespaceOf(name)) {
			if p.Name != "" {
				w.exec(`UPDATE participant SET ranked_name = ?
					WHERE message = ? AND role = ? AND person = (SELECT n FROM person WHERE collection = ? AND id = ?)`,
					p.RankedName(), message, string(p.Role), collection, blob(p.ID))
			}
		}
		return w.err
	})
	if err != nil {
		return err
	}
	w.exec(chooseNames)
	return w.err
}
