package store

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/skein/skein/internal/base/model"
)

const (
	// maxCaches bounds the caches of one [Handle]. The one that was used longest ago goes first.
	maxCaches = 1024
	// cacheLogKeys is how many changed records a cache may miss before it has to read all again.
	cacheLogKeys = 64
)

// A cacheLog describes one collection's records of a cached kind. Each commit that changes them updates it.
type cacheLog struct {
	// Checksum covers all the records. It is nil in a collection whose records were last written in format 1.
	Checksum *checksum `json:"checksum"`
	// Keys are those of the records that changed last.
	Keys []string `json:"keys"`
}

// A checksum is the sum of some records' hashes, so one record can be added or taken away without the others.
type checksum uint64

// checksumOf returns 0 for a record that is being deleted.
func checksumOf(r model.Record) checksum {
	if r.Value == nil {
		return 0
	}
	hash := sha256.Sum256(slices.Concat([]byte(r.Key), []byte{0}, r.Value))
	return checksum(binary.BigEndian.Uint64(hash[:]))
}

// cacheLogs returns the updated log of each cached kind that some records belong to.
func cacheLogs(ctx context.Context, r Reader, records []model.Record) ([]model.Record, error) {
	written := map[model.RecordKind]map[string]checksum{}
	for _, record := range records {
		if record.Kind.Rules().Cache != model.Cached {
			continue
		}
		if written[record.Kind] == nil {
			written[record.Kind] = map[string]checksum{}
		}
		written[record.Kind][record.Key] = checksumOf(record)
	}
	var logs []model.Record
	for kind, sums := range written {
		log, err := nextCacheLog(ctx, r, kind, sums)
		if err != nil {
			return nil, err
		}
		logs = append(logs, model.JSONRecord(model.CacheLogRecord, string(kind), log))
	}
	return logs, nil
}

// nextCacheLog returns a kind's log as it will be once the records with the given checksums are written.
func nextCacheLog(ctx context.Context, r Reader, kind model.RecordKind, written map[string]checksum) (cacheLog, error) {
	log, err := Get[cacheLog](ctx, r, model.CacheLogRecord, string(kind))
	if err != nil {
		return log, err
	}
	if log.Checksum == nil {
		log.Checksum = new(checksum)
		for record, err := range EachRecord(ctx, r, kind, "") {
			if err != nil {
				return log, err
			}
			*log.Checksum += checksumOf(record)
		}
	}
	keys := slices.Sorted(maps.Keys(written))
	replaced, err := r.Records(ctx, RecordQuery{Kind: kind, Keys: keys})
	if err != nil {
		return log, err
	}
	for _, record := range replaced {
		*log.Checksum -= checksumOf(record)
	}
	for _, sum := range written {
		*log.Checksum += sum
	}
	log.Keys = append(log.Keys, keys...)
	log.Keys = log.Keys[max(0, len(log.Keys)-cacheLogKeys):]
	return log, nil
}

// A RecordCache keeps one collection's records of a [model.Cached] kind in memory, decoded as T
// and digested as V. Staying current costs one small read, whichever process wrote.
// It is safe for concurrent use.
//
// A read outside a transaction may see part of a commit. So the cache trusts what it holds only while
// the checksum of those very records equals the one that the store has for the kind.
type RecordCache[T, V any] struct {
	Kind model.RecordKind
	// Digest must leave the records as they are.
	Digest func(byKey map[string]*T) V

	mu      sync.Mutex
	records *decodedRecords[T]
	digest  V
}

// Load returns the digest of the records as they are now.
func (c *RecordCache[T, V]) Load(ctx context.Context, r Reader) (none V, _ error) {
	if c.Kind.Rules().Cache != model.Cached {
		return none, fmt.Errorf("the record kind %q is not declared as cached", c.Kind)
	}
	log, err := Get[cacheLog](ctx, r, model.CacheLogRecord, string(c.Kind))
	if err != nil {
		return none, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.records != nil && c.records.agreeWith(log) {
		return c.digest, nil
	}
	records, err := c.refresh(ctx, r, log)
	if err != nil {
		return none, err
	}
	c.records = records
	c.digest = c.Digest(records.byKey)
	return c.digest, nil
}

// refresh reads the records that changed last, and all of them if that is not enough.
func (c *RecordCache[T, V]) refresh(ctx context.Context, r Reader, log cacheLog) (*decodedRecords[T], error) {
	if c.records != nil {
		records := c.records.without(log.Keys)
		if err := records.read(ctx, r, RecordQuery{Kind: c.Kind, Keys: log.Keys}); err != nil {
			return nil, err
		}
		if records.agreeWith(log) {
			return records, nil
		}
	}
	records := &decodedRecords[T]{byKey: map[string]*T{}, sums: map[string]checksum{}}
	if err := records.read(ctx, r, RecordQuery{Kind: c.Kind, Scan: true}); err != nil {
		return nil, err
	}
	return records, nil
}

// decodedRecords are records with their checksums. They do not change once a digest has been made of them.
type decodedRecords[T any] struct {
	byKey map[string]*T
	sums  map[string]checksum
	total checksum
}

func (d *decodedRecords[T]) agreeWith(log cacheLog) bool {
	return log.Checksum == nil || *log.Checksum == d.total
}

// without returns a copy that lacks some keys.
func (d *decodedRecords[T]) without(keys []string) *decodedRecords[T] {
	rest := &decodedRecords[T]{byKey: maps.Clone(d.byKey), sums: maps.Clone(d.sums), total: d.total}
	for _, key := range keys {
		rest.total -= rest.sums[key]
		delete(rest.sums, key)
		delete(rest.byKey, key)
	}
	return rest
}

// read adds records that d does not have.
func (d *decodedRecords[T]) read(ctx context.Context, r Reader, q RecordQuery) error {
	records, err := r.Records(ctx, q)
	if err != nil {
		return err
	}
	for _, record := range records {
		value := new(T)
		if err := json.Unmarshal(record.Value, value); err != nil {
			return fmt.Errorf("read the %s record %s: %w", q.Kind, record.Key, err)
		}
		d.byKey[record.Key] = value
		d.sums[record.Key] = checksumOf(record)
		d.total += d.sums[record.Key]
	}
	return nil
}

type cacheKey struct {
	collection string
	kind       model.RecordKind
}

// CacheOf returns the cache that all users of an open store share for a collection's records of a kind.
func CacheOf[T, V any](h *Handle, collection string, kind model.RecordKind, digest func(map[string]*T) V) *RecordCache[T, V] {
	key := cacheKey{collection, kind}
	if cache, found := h.caches.Get(key); found {
		return cache.(*RecordCache[T, V])
	}
	// If two callers get here at once, one cache is used only once.
	cache := &RecordCache[T, V]{Kind: kind, Digest: digest}
	h.caches.Add(key, cache)
	return cache
}
