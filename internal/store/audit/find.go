package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A Filter selects entries. An empty field selects all.
type Filter struct {
	NoReads, NoWrites bool
	// By is an agent's name or a key's id.
	By, Trace, Run, Source, Action string
	// ID is that of a message or key.
	ID            string
	After, Before time.Time
	// Limit keeps the latest so many, if it is above 0.
	Limit int
}

func (f Filter) passes(e Entry) bool {
	return (f.By == "" || Names(f.By, e.By)) && (f.Action == "" || f.Action == e.Action) && (f.Run == "" || f.Run == e.Run) && (f.Source == "" || f.Source == e.Source) &&
		(f.Trace == "" || f.Trace == e.Trace) &&
		(f.ID == "" || slices.Contains(e.IDs, f.ID) || slices.Contains(e.Removed, f.ID)) &&
		!e.Time.Before(f.After) && (f.Before.IsZero() || e.Time.Before(f.Before))
}

// Names reports whether name is a writer's, or its agent's or its key's.
func Names(name, writer string) bool {
	agent, key, _ := strings.Cut(writer, "/")
	return name != "" && (name == writer || name == agent || name == key)
}

// Find returns the entries of a collection's log that pass f, oldest first.
func Find(ctx context.Context, c, system store.View, f Filter) ([]Entry, error) {
	if f.Limit <= 0 {
		f.Limit = math.MaxInt
	}
	found := []Entry{}
	trim := func() {
		slices.SortStableFunc(found, func(a, b Entry) int { return a.Time.Compare(b.Time) })
		found = slices.Delete(found, 0, max(0, len(found)-f.Limit))
	}
	scan := func(r store.Reader, kind model.RecordKind, prefix string) error {
		for record, err := range store.EachRecord(ctx, r, kind, prefix) {
			if err != nil {
				return err
			}
			entries, err := entriesOf(record)
			if err != nil {
				return fmt.Errorf("read the audit record %s: %w", record.Key, err)
			}
			if found = append(found, slices.DeleteFunc(entries, func(e Entry) bool { return !f.passes(e) })...); len(found)/2 > f.Limit {
				trim()
			}
		}
		return nil
	}
	if !f.NoWrites {
		if err := scan(c, model.AuditRecord, ""); err != nil {
			return nil, err
		}
	}
	if !f.NoReads {
		if err := scan(system, model.ReadsRecord, ReadsPrefix(c.Name())); err != nil {
			return nil, err
		}
	}
	trim()
	return found, nil
}

func entriesOf(r model.Record) (entries []Entry, err error) {
	if r.Kind == model.ReadsRecord {
		err = json.Unmarshal(r.Value, &entries)
	} else if r.Key != headKey {
		entries = make([]Entry, 1)
		err = json.Unmarshal(r.Value, &entries[0])
	}
	return entries, err
}
