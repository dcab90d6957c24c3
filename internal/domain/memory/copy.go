package memory

import (
	"encoding/json"
	"fmt"

	"github.com/skein/skein/internal/base/model"
)

// These work on memories that are on their way to another store: the values of their
// records, by key.

func decode(values map[string][]byte) (*book, error) {
	byKey := make(map[string]*record, len(values))
	for key, value := range values {
		byKey[key] = &record{}
		if err := json.Unmarshal(value, byKey[key]); err != nil {
			return nil, fmt.Errorf("read memory %s: %w", key, err)
		}
	}
	return bookOf(byKey), nil
}

// Nodes returns the nodes that the memories have when there are no others.
func Nodes(values map[string][]byte) (map[string]model.MemoryNode, error) {
	b, err := decode(values)
	if err != nil {
		return nil, err
	}
	nodes := map[string]model.MemoryNode{}
	replaced := b.replacements()
	for _, r := range b.all {
		nodes[r.ID.String()] = node(r, b.own(r), replaced[r.ID])
	}
	return nodes, nil
}

// Rewrite returns the values that an edit changes, with nil for a memory that it removes.
func Rewrite(values map[string][]byte, edit func(*Edit)) (map[string][]byte, error) {
	b, err := decode(values)
	if err != nil {
		return nil, err
	}
	e := newEdit(b)
	changed := map[string][]byte{}
	edit(e)
	for _, r := range e.writes() {
		changed[r.Key] = r.Value
	}
	return changed, nil
}
