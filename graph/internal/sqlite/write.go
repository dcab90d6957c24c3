package sqlite

import (
	"encoding/json"
	"fmt"

	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

func (w *writer) writeMessages(writes []model.Write) {
	numbers := make([]int64, len(writes))
	for i, m := range writes {
		numbers[i] = w.writeMessage(m)
		if m.Content != nil {
			w.writeContent(numbers[i], m)
		}
	}
	// FTS5 flushes its buffer whenever another statement opens a savepoint, so the
	// index is written in one stretch.
	prefix := termPrefix(w.n)
	var terms []byte
	for i, m := range writes {
		if m.Content == nil {
			continue
		}
		if !m.New {
			w.exec("DELETE FROM words WHERE rowid = ?", numbers[i])
		}
		terms = terms[:0]
		for _, term := range m.Content.Terms {
			terms = append(append(append(terms, prefix...), term...), ' ')
		}
		w.exec("INSERT INTO words (rowid, terms) VALUES (?, ?)", numbers[i], string(terms))
	}
}

// writeMessage returns the message's row number.
func (w *writer) writeMessage(m model.Write) int64 {
	details, err := json.Marshal(m.Details)
	if w.err == nil {
		w.err = err
	}
	const (
		columns = "(twin_of, thread, parent, parent_stored, date, facets, kind, message_id, subject, details, collection, id)"
		marks   = "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
	)
	values := []any{
		blob(m.TwinOf), blob(m.Thread), blob(m.Parent), m.ParentStored, m.Date.UnixMicro(), facetText(m.Facets...),
		m.Kind, m.MessageID, m.Subject, string(details), w.n, blob(m.ID),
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

func (w *writer) writeContent(n int64, m model.Write) {
	w.exec("INSERT OR REPLACE INTO content VALUES (?, ?, ?, ?)", n, m.Content.Profile, m.OwnText, store.PackText(m.Body))
	var formerPeople string
	if !m.New {
		w.dropChunks(n, m.Content.Chunks)
		formerPeople = w.dropParticipants(n)
	}
	for _, c := range m.Content.Chunks {
		if m.New || w.exec("UPDATE chunk SET start = ?, stop = ? WHERE collection = ? AND id = ?", c.Start, c.End, w.n, blob(c.ID)) == 0 {
			w.Pending += w.exec("INSERT INTO chunk (collection, id, message, start, stop, priority) VALUES (?, ?, ?, ?, ?, ?)",
				w.n, blob(c.ID), n, c.Start, c.End, c.Priority)
		}
	}
	for _, p := range m.Content.People {
		w.exec("INSERT INTO participant VALUES (?, ?, ?)", n, string(p.Role), w.person(p))
	}
	if !m.New {
		w.dropUnmentioned(formerPeople)
	}
}

func (w *writer) dropMessage(id model.ID) {
	n, found := w.messageNumber(id)
	if !found {
		return
	}
	w.dropChunks(n, nil)
	w.dropUnmentioned(w.dropParticipants(n))
	w.exec("DELETE FROM words WHERE rowid = ?", n)
	w.exec("DELETE FROM content WHERE message = ?", n)
	w.Messages -= w.exec("DELETE FROM message WHERE n = ?", n)
}

func (w *writer) messageNumber(id model.ID) (n int64, found bool) {
	found = w.scan([]any{&n}, "SELECT n FROM message WHERE collection = ? AND id = ?", w.n, blob(id))
	return n, found
}

// dropParticipants returns the row numbers of the people concerned, as JSON.
func (w *writer) dropParticipants(message int64) (people string) {
	w.scan([]any{&people}, "SELECT json_group_array(person) FROM participant WHERE message = ?", message)
	w.exec("DELETE FROM participant WHERE message = ?", message)
	return people
}

func (w *writer) dropUnmentioned(people string) {
	if w.exec(`DELETE FROM person WHERE n IN (SELECT value FROM json_each(?))
		AND NOT EXISTS (SELECT 1 FROM participant WHERE person = person.n)`, people) > 0 {
		clear(w.people)
	}
}

// dropChunks deletes a message's chunks, and their vectors, except those to keep.
func (w *writer) dropChunks(message int64, keep []model.Chunk) {
	ids := make([]model.ID, len(keep))
	for i, c := range keep {
		ids[i] = c.ID
	}
	others := "FROM chunk WHERE message = ? AND id NOT IN " + listed("?")
	vectors := w.exec("DELETE FROM vector WHERE n IN (SELECT vector "+others+")", message, idList(ids))
	w.Pending -= w.exec("DELETE "+others, message, idList(ids)) - vectors
	if vectors > 0 {
		w.vectorEpoch++
	}
}

// A person is a row that the writer has seen in this transaction.
type person struct {
	n    int64
	name string
}

// person returns the row number of a participant's person, creating or naming it.
func (w *writer) person(p model.Participant) int64 {
	row, seen := w.people[p.ID]
	if !seen && !w.scan([]any{&row.n, &row.name}, "SELECT n, name FROM person WHERE collection = ? AND id = ?", w.n, blob(p.ID)) {
		row.name = p.Name
		row.n = w.insert("INSERT INTO person (collection, id, address, name) VALUES (?, ?, ?, ?)", w.n, blob(p.ID), p.Address.Address, p.Name)
	}
	if row.name == "" && p.Name != "" {
		row.name = p.Name
		w.exec("UPDATE person SET name = ? WHERE n = ?", p.Name, row.n)
	}
	w.people[p.ID] = row
	return row.n
}
