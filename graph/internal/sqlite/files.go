package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// attach gives a message a file, which it stores unless another message has.
func (w *writer) attach(message int64, f model.File) {
	var n int64
	if !w.scan([]any{&n}, "SELECT n FROM file WHERE collection = ? AND id = ?", w.n, blob(f.ID)) {
		n = w.insert("INSERT INTO file (collection, id, digest, text) VALUES (?, ?, ?, ?)", w.n,
			blob(f.ID), f.Digest, store.PackFile(f))
		for _, c := range f.Chunks {
			w.createChunk(-n, c)
		}
	}
	w.exec("INSERT INTO attachment VALUES (?, ?)", message, n)
}

func (w *writer) dropUnattached() {
	for _, n := range w.formerFiles {
		if w.exec("DELETE FROM file WHERE n = ? AND NOT EXISTS (SELECT 1 FROM attachment WHERE file = file.n)", n) > 0 {
			w.dropChunks(-n, nil)
		}
	}
}

// loadFiles fills in the messages' Attached.
func (r reader) loadFiles(ctx context.Context, messages []*model.Message) error {
	ids := make([]model.ID, len(messages))
	for i, m := range messages {
		ids[i] = m.ID
	}
	return each(ctx, r.db, `
		SELECT file.digest, file.text, held.indexes FROM (
			SELECT a.file, json_group_array(wanted.key) AS indexes FROM json_each(:ids) wanted
			CROSS JOIN message m ON m.collection = `+thisCollection+` AND m.id = unhex(wanted.value)
			CROSS JOIN attachment a ON a.message = m.n GROUP BY a.file
		) held CROSS JOIN file ON file.n = held.file`,
		r.args("ids", idList(ids)), func(rows *sql.Rows) error {
			var (
				digest       string
				packed, list []byte
				indexes      []int
			)
			if err := rows.Scan(&digest, &packed, &list); err != nil {
				return err
			}
			if err := json.Unmarshal(list, &indexes); err != nil {
				return err
			}
			holders := make([]*model.Message, len(indexes))
			for i, at := range indexes {
				holders[i] = messages[at]
			}
			return store.Attach(digest, packed, holders)
		})
}
