package sqlite

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func (w *writer) writeMessages(writes []model.Write) {
	// SQLite writes on one core, so another encodes ahead of it.
	encodings := make(chan encoding, len(writes))
	go func() {
		for _, m := range writes {
			encodings <- encode(m, termPrefix(w.n))
		}
	}()
	numbers := make([]int64, len(writes))
	encoded := make([]encoding, len(writes))
	for i, m := range writes {
		e := <-encodings
		w.err = cmp.Or(w.err, e.err)
		numbers[i] = w.writeMessage(m, e.details)
		encoded[i] = e
		if m.Content != nil {
			w.writeContent(numbers[i], m, e.text)
		}
	}
	// FTS5 flushes its buffer whenever another statement opens a savepoint, so the
	// index is written in one stretch.
	for i, m := range writes {
		if m.Content == nil {
			continue
		}
		w.writeTokens("words", numbers[i], encoded[i].terms, m.New)
	}
	for i, m := range writes {
		w.writeTokens("facet", numbers[i], encoded[i].facets, m.New)
	}
}

// writeTokens sets a message's row in a full-text table.
func (w *writer) writeTokens(table string, n int64, tokens string, isNew bool) {
	if !isNew {
		w.exec("DELETE FROM "+table+" WHERE rowid = ?", n)
	}
	w.exec("INSERT INTO "+table+" (rowid, terms) VALUES (?, ?)", n, tokens)
}

func (w *writer) writePairs(n int64, pairs []byte) {
	w.exec("INSERT OR REPLACE INTO pairs VALUES (?, ?)", n, pairs)
}

func (w *writer) reindex(messages []model.Reindex) {
	numbers := make([]int64, len(messages))
	for i, m := range messages {
		n, found := w.messageNumber(m.ID)
		if !found && w.err == nil {
			w.err = fmt.Errorf("message %s is not stored", m.ID)
		}
		numbers[i] = n
		w.exec("UPDATE message SET facets = ? WHERE n = ?", facetText(m.Facets...), n)
		w.exec("UPDATE content SET profile = ? WHERE message = ?", m.Profile, n)
		w.writePairs(n, m.Pairs)
	}
	for i, m := range messages { // in one stretch, as for writes
		w.writeTokens("words", numbers[i], termsText(termPrefix(w.n), m.Terms), false)
	}
	for i, m := range messages {
		w.writeTokens("facet", numbers[i], termsText(termPrefix(w.n), facetTokens(m.Facets)), false)
	}
}

func termsText(prefix string, terms []string) string {
	if len(terms) == 0 {
		return ""
	}
	return prefix + strings.Join(terms, " "+prefix)
}

// An encoding holds those of a message's columns that take work to make.
type encoding struct {
	details, terms, facets string
	text                   []byte
	err                    error
}

func encode(m model.Write, prefix string) encoding {
	details, err := json.Marshal(m.Details)
	e := encoding{details: string(details), facets: termsText(prefix, facetTokens(m.Facets)), err: err}
	if m.Content == nil {
		return e
	}
	e.text = store.PackText(m.Body)
	e.terms = termsText(prefix, m.Content.Terms)
	return e
}

// writeMessage returns the message's row number.
func (w *writer) writeMessage(m model.Write, details string) int64 {
	const (
		columns = `(twin_of, thread, parent, parent_stored, inferred, date, facets,
			kind, message_id, subject, details, collection, id)`
		marks = "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
	)
	values := []any{
		blob(m.TwinOf), blob(m.Thread), blob(m.Parent), m.ParentStored, m.Inferred, m.Date.UnixMicro(), facetText(m.Facets...),
		m.Kind, m.MessageID, m.Subject, details, w.n, blob(m.ID),
	}
	if m.New {
		w.Messages++
		return w.insert("INSERT INTO message "+columns+" VALUES "+marks, values...)
	}
	n, found := w.messageNumber(m.ID)
	if !found && w.err == nil {
		w.err = fmt.Errorf("message %s is not stored", m.ID)
	}
	w.exec("UPDATE message SET "+columns+" = "+marks+" WHERE n = ?", append(values, n)...)
	return n
}

func (w *writer) writeContent(n int64, m model.Write, text []byte) {
	w.exec("INSERT OR REPLACE INTO content VALUES (?, ?, ?, ?)", n, m.Content.Profile, m.OwnText, text)
	w.writePairs(n, m.Content.Pairs)
	if !m.New {
		w.dropChunks(n, m.Content.Chunks)
		w.detach(n)
	}
	for _, c := range m.Content.Chunks {
		kept := 0
		if !m.New {
			kept = w.exec("UPDATE chunk SET start = ?, stop = ? WHERE collection = ? AND id = ?", c.Start, c.End, w.n, blob(c.ID))
		}
		if kept == 0 {
			w.createChunk(n, c)
		}
	}
	for _, p := range m.Content.People {
		w.mention(n, p)
	}
	for _, f := range m.Content.Files {
		w.attach(n, f)
	}
}

func (w *writer) dropMessage(id model.ID) {
	n, found := w.messageNumber(id)
	if !found {
		return
	}
	w.dropChunks(n, nil)
	w.detach(n)
	w.exec("DELETE FROM words WHERE rowid = ?", n)
	w.exec("DELETE FROM content WHERE message = ?", n)
	w.exec("DELETE FROM facet WHERE rowid = ?", n)
	w.exec("DELETE FROM pairs WHERE message = ?", n)
	w.Messages -= w.exec("DELETE FROM message WHERE n = ?", n)
}

func (w *writer) messageNumber(id model.ID) (n int64, found bool) {
	found = w.scan([]any{&n}, "SELECT n FROM message WHERE collection = ? AND id = ?", w.n, blob(id))
	return n, found
}

// detach deletes a message's findings and its edges to people and files, and notes their ends.
func (w *writer) detach(message int64) {
	w.dropFindings(message)
	w.unmention(message)
	w.formerFiles = append(w.formerFiles, w.numbers("DELETE FROM attachment WHERE message = ? RETURNING file", message)...)
}

func (w *writer) createChunk(owner int64, c model.Chunk) {
	w.Pending += w.exec("INSERT INTO chunk (collection, id, owner, start, stop, priority) VALUES (?, ?, ?, ?, ?, ?)",
		w.n, blob(c.ID), owner, c.Start, c.End, c.Priority)
}

// dropChunks deletes an owner's chunks, and their vectors, except those to keep.
func (w *writer) dropChunks(owner int64, keep []model.Chunk) {
	ids := make([]model.ID, len(keep))
	for i, c := range keep {
		ids[i] = c.ID
	}
	others := "FROM chunk WHERE owner = ? AND id NOT IN " + listed("?")
	vectors := w.exec("DELETE FROM vector WHERE n IN (SELECT vector "+others+")", owner, idList(ids))
	for _, pending := range w.numbers("DELETE "+others+" RETURNING vector IS NULL", owner, idList(ids)) {
		w.Pending -= int(pending)
	}
	if vectors > 0 {
		w.vectorEpoch++
	}
}
