package audit_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// A counter counts the entries and batches that are read through it.
type counter struct {
	store.View
	n *int
}

func (c counter) Records(ctx context.Context, q store.RecordQuery) ([]model.Record, error) {
	records, err := c.View.Records(ctx, q)
	if q.Kind != model.AuditIndexRecord {
		*c.n += len(records)
	}
	return records, err
}

func traces(entries []audit.Entry) (all []string) {
	for _, e := range entries {
		all = append(all, e.Trace)
	}
	return all
}

func span(prefix string, from, to int) (all []string) {
	for i := from; i <= to; i++ {
		all = append(all, fmt.Sprint(prefix, i))
	}
	return all
}

func dropIndex(t *testing.T, c store.Collection) {
	index, err := c.Records(t.Context(), store.RecordQuery{Kind: model.AuditIndexRecord, Scan: true})
	must(t, err)
	for i := range index {
		index[i].Value = nil
	}
	must(t, store.Put(t.Context(), c, index...))
}

func TestFind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openSQLite(t)
		c, backup, system := s.NewCollection(t), s.NewCollection(t), s.NewCollection(t)
		reads := audit.ReadLog{System: system}

		// The oldest 70 writes come last in the chain, as after a restore. Then each hour has a write and a read.
		for i := range 70 {
			logEntry(t, backup, audit.Entry{Actor: audit.Actor{Trace: fmt.Sprint("old", i)}, Action: "write", IDs: []string{"x"}})
			time.Sleep(time.Second)
		}
		start := time.Now()
		hour := func(n int) time.Time { return start.Add(time.Duration(n) * time.Hour) }
		for i := range 600 {
			logEntry(t, c, audit.Entry{
				Actor:  audit.Actor{By: fmt.Sprintf("agent%d/key", i/200), Trace: fmt.Sprint("w", i)},
				Action: "write", Source: fmt.Sprint("source", i/300), Run: fmt.Sprint("run", i/2), IDs: []string{fmt.Sprint("id", i)},
			})
			must(t, reads.Add(c.Name(), audit.Entry{Actor: audit.Actor{Trace: fmt.Sprint("r", i)}, Action: "search"}))
			must(t, reads.Add(backup.Name(), audit.Entry{Action: "search"}))
			if i < 100 || i > 110 { // The store takes no writes for some hours.
				must(t, reads.Flush(t.Context()))
			}
			time.Sleep(time.Hour)
		}
		must(t, audit.Merge(t.Context(), backup, c, func(audit.Entry) bool { return true }))

		cases := map[string]struct {
			filter   audit.Filter
			want     []string
			mostRead int
		}{
			"the latest":         {audit.Filter{Limit: 3}, []string{"r598", "w599", "r599"}, 170},
			"the latest writes":  {audit.Filter{NoReads: true, Limit: 50}, span("w", 550, 599), 170},
			"the latest reads":   {audit.Filter{NoWrites: true, Limit: 70}, span("r", 530, 599), 130},
			"since a time":       {audit.Filter{NoReads: true, After: hour(598)}, span("w", 598, 599), 100},
			"a range of writes":  {audit.Filter{NoReads: true, After: hour(10), Before: hour(13)}, span("w", 10, 12), 170},
			"a range of reads":   {audit.Filter{NoWrites: true, After: hour(300), Before: hour(303)}, span("r", 300, 302), 70},
			"reads flushed late": {audit.Filter{NoWrites: true, After: hour(101), Before: hour(103)}, span("r", 101, 102), 70},
			"the latest before":  {audit.Filter{Before: hour(1), Limit: 3}, []string{"old69", "w0", "r0"}, 170},
			"a run":              {audit.Filter{NoReads: true, Run: "run20"}, span("w", 40, 41), 100},
			"an agent":           {audit.Filter{NoReads: true, By: "agent0", Limit: 2}, span("w", 198, 199), 100},
			"a source":           {audit.Filter{NoReads: true, Source: "source0"}, span("w", 0, 299), 360},
			"an action":          {audit.Filter{NoReads: true, Action: "restore"}, nil, 40},
			"an id":              {audit.Filter{ID: "id7"}, []string{"w7"}, 1300},
			"a trace":            {audit.Filter{Trace: "r7"}, []string{"r7"}, 1300},
			"all writes":         {audit.Filter{NoReads: true}, slices.Concat(span("old", 0, 69), span("w", 0, 599)), 700},
		}
		check := func(indexed bool) {
			for name, tc := range cases {
				read := 0
				found, err := audit.Find(t.Context(), counter{c, &read}, counter{system, &read}, tc.filter)
				must(t, err)
				if !slices.Equal(traces(found), tc.want) || indexed && read > tc.mostRead {
					t.Errorf("%s, indexed %t: read %d records and found %v; want %v", name, indexed, read, traces(found), tc.want)
				}
			}
		}
		check(true)
		dropIndex(t, c) // As in format 1.
		check(false)
		must(t, audit.UpdateIndex(t.Context(), c))
		check(true)

		_, err := audit.Verify(t.Context(), c, "")
		must(t, err)
		must(t, store.Put(t.Context(), c, model.JSONRecord(model.AuditIndexRecord, fmt.Sprintf("%016d", 64), struct{}{})))
		if _, err := audit.Verify(t.Context(), c, ""); err == nil {
			t.Error("an index that hides entries verifies")
		}
	})
}

func TestADamagedEntryStopsNoWrite(t *testing.T) {
	c := openSQLite(t).NewCollection(t)
	logLetters(t, c, "ab")
	must(t, store.Put(t.Context(), c, model.Record{Kind: model.AuditRecord, Key: fmt.Sprintf("%016d", 1), Value: []byte("damaged")}))
	for range 70 {
		logLetters(t, c, "c")
	}
	if _, err := audit.Find(t.Context(), c, nil, audit.Filter{NoReads: true, Action: "a"}); err == nil {
		t.Error("Find passes over the damaged entry")
	}
}

func TestOldReadsArePruned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openSQLite(t)
		c, system := s.NewCollection(t), s.NewCollection(t)
		reads := audit.ReadLog{System: system}
		read := func(trace string) {
			must(t, reads.Add(c.Name(), audit.Entry{Actor: audit.Actor{Trace: trace}}))
			must(t, reads.Flush(t.Context()))
		}
		expect := func(want ...string) {
			t.Helper()
			found, err := audit.Find(t.Context(), c, system, audit.Filter{})
			if err != nil || !slices.Equal(traces(found), want) {
				t.Errorf("the log has %v (%v), want %v", traces(found), err, want)
			}
		}
		read("first")
		time.Sleep(audit.ReadRetention - time.Hour)
		read("second")
		expect("first", "second")
		time.Sleep(25 * time.Hour)
		read("third")
		expect("second", "third")
		time.Sleep(audit.ReadRetention - time.Hour)
		must(t, audit.PruneReads(t.Context(), system, c.Name()))
		expect("third")
	})
}
