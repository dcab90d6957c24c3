package store

import (
	"context"
	"maps"
	"sync"

	"github.com/skein/skein/internal/base/model"
)

// newsKeys is how far a mirror may fall behind before it reads everything again.
const newsKeys = 64

// news counts the changes to the records of a kind, and names the latest.
type news struct {
	Count int      `json:"count"`
	Keys  []string `json:"keys"`
}

// Announce adds to changes what mirrors need to learn of its records of a kind.
func Announce(ctx context.Context, r Reader, changes *model.Changeset, kind model.RecordKind) error {
	var keys []string
	for _, record := range changes.Records {
		if record.Kind == kind {
			keys = append(keys, record.Key)
		}
	}
	if len(keys) == 0 {
		return nil
	}
	n, err := Get[news](ctx, r, model.CacheLogRecord, string(kind))
	n.Count = n.Count + len(keys)
	n.Keys = append(n.Keys, keys...)
	n.Keys = n.Keys[max(0, len(n.Keys)-newsKeys):]
	changes.Records = append(changes.Records, model.JSONRecord(model.CacheLogRecord, string(kind), n))
	return err
}

// A RecordCache keeps one collection's records of a kind in memory, decoded as T and
// digested as V. Whoever writes them calls [Announce], so that staying current costs
// one small read, whichever process wrote. It is safe for concurrent use.
type RecordCache[T, V any] struct {
	Kind model.RecordKind
	// Digest must leave the records as they are.
	Digest func(byKey map[string]*T) V

	mu     sync.Mutex
	count  int
	byKey  map[string]*T
	digest V
}

// Load returns the digest of the records as they are now.
func (m *RecordCache[T, V]) Load(ctx context.Context, r Reader) (none V, _ error) {
	n, err := Get[news](ctx, r, model.CacheLogRecord, string(m.Kind))
	if err != nil {
		return none, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	behind := n.Count - m.count
	if behind <= 0 && m.byKey != nil {
		return m.digest, nil
	}
	byKey := map[string]*T{}
	q := RecordQuery{Kind: m.Kind, Scan: behind > len(n.Keys)}
	if !q.Scan {
		q.Keys = n.Keys[len(n.Keys)-behind:]
		maps.Copy(byKey, m.byKey)
		for _, key := range q.Keys {
			delete(byKey, key)
		}
	}
	if behind > 0 {
		if err := decodeInto(ctx, r, q, byKey); err != nil {
			return none, err
		}
	}
	m.count = n.Count
	m.byKey = byKey
	m.digest = m.Digest(byKey)
	return m.digest, nil
}

// CacheOf returns the one mirror that an open store has for a collection's records of a kind.
func CacheOf[T, V any](h *Handle, collection string, kind model.RecordKind, digest func(map[string]*T) V) *RecordCache[T, V] {
	mirror, _ := h.mirrors.LoadOrStore([2]string{collection, string(kind)}, &RecordCache[T, V]{Kind: kind, Digest: digest})
	return mirror.(*RecordCache[T, V])
}
