package storetest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func testUnwritten(f *fixture) {
	f.equal("name", f.backend.Collection("a@b.c").Name(), "a@b.c")
	f.equal("state", f.state(), store.State{})
	f.equal("stats", f.stats(), store.Stats{})
	f.equal("counts", f.count(10, "one", "two"), []int{0, 0})
	f.equal("backlog", len(ask(f, f.c.Backlog, 10)), 0)
	f.equal("threads", len(ask(f, f.c.Threads, f.ids("a"))), 0)
	f.equal("records", len(ask(f, f.c.Records, store.RecordQuery{Kind: model.CursorRecord, Keys: []string{"a"}, Scan: true})), 0)
	f.holds("selection", f.selected(store.Selection{IDs: f.ids("a"), TwinsOf: f.ids("a"), Threads: f.ids("a")}))
	f.holds("page", f.listed(store.Page{Limit: 10}))
	f.holds("match by terms", f.matched(store.MatchQuery{Terms: []string{"one"}, Limit: 10}))
	f.holds("match by vector", f.matched(store.MatchQuery{Vector: direction(narrow, 0), Limit: 10}))
	f.holds("evidence", f.evidenced(store.EvidenceQuery{Messages: f.ids("a"), Threads: f.ids("a"), PerThread: 10}))
}

func testEmptyChangeset(f *fixture) {
	f.apply(&model.Changeset{})
	f.equal("state before the first write", f.state(), store.State{})
	f.add(f.draft("a", "one"))
	f.apply(&model.Changeset{})
	f.equal("state", f.state(), store.State{Revision: 1, Messages: 1, Pending: 1})
}

func testFailedPlan(f *fixture) {
	w := f.draft("a", "one")
	// A driver may mistake the last two for faults of its own connection.
	for _, cause := range []error{errors.New("no plan"), io.EOF, context.DeadlineExceeded} {
		err := f.c.Update(f.Context(), func(context.Context, store.Reader) (*model.Changeset, error) {
			return &model.Changeset{Writes: []model.Write{w}, Threads: threadsOf(w)}, cause
		})
		if !errors.Is(err, cause) {
			f.Errorf("Update = %v, want it to wrap %v", err, cause)
		}
	}
	f.equal("state", f.state(), store.State{})
	f.add(w)
}

func testRollback(f *fixture) {
	f.add(f.draft("a", "one"))
	state := f.state()
	stats := f.stats()

	fresh := f.draft("b", "two")
	duplicate := f.draft("a", "three")
	err := f.try(&model.Changeset{
		Writes: []model.Write{fresh, duplicate}, Threads: threadsOf(fresh), Embedding: &narrow,
		Records: []model.Record{{Kind: model.RejectRecord, Key: "k", Value: []byte("v")}},
	})
	if err == nil {
		f.Error("a stored message was written as new")
	}
	f.equal("state", f.state(), state)
	f.equal("stats", f.stats(), stats)
	f.equal("counts", f.count(10, "one", "two", "three"), []int{1, 0, 0})
}

func testPlanReads(f *fixture) {
	w := f.draft("a", "one")
	f.add(w)
	f.check(f.c.Update(f.Context(), func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		state, stateErr := r.State(ctx)
		f.equal("state", state, store.State{Revision: 1, Messages: 1, Pending: 1})
		messages, err := r.Messages(ctx, store.Selection{IDs: f.ids("a", "b"), Bodies: true})
		f.equal("messages", messages, []*model.Message{w.Message})
		return &model.Changeset{}, errors.Join(stateErr, err)
	}))
}

// Each update adds the message that a counter names, and moves the counter. The
// first ones also race to create the collection.
func testConcurrentUpdates(f *fixture) {
	const writers, rounds = 4, 8
	next := func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		records, err := r.Records(ctx, store.RecordQuery{Kind: model.CursorRecord, Keys: []string{"n"}})
		tally := "|"
		if len(records) > 0 {
			tally += string(records[0].Value)
		}
		w := f.draft(strconv.Itoa(len(tally)), "one")
		w.Content.People = []model.Participant{f.person(model.Sent, "ada@example.com", "")}
		return &model.Changeset{
			Writes: []model.Write{w}, Threads: threadsOf(w),
			Records: []model.Record{{Kind: model.CursorRecord, Key: "n", Value: []byte(tally)}},
		}, err
	}
	var group errgroup.Group
	for range writers {
		group.Go(func() error {
			var err error
			for range rounds {
				err = errors.Join(err, f.backend.Collection(f.c.Name()).Update(f.Context(), next))
			}
			return err
		})
	}
	f.check(group.Wait())
	const n = writers * rounds
	f.equal("state", f.state(), store.State{Revision: n, Messages: n, Pending: n})
	f.equal("stats", f.stats(), store.Stats{Messages: n, Threads: n, People: 1, Chunks: n, Pending: n})
}

// Messages move from one thread to the next while a reader looks at them.
func testConcurrentReads(f *fixture) {
	keys := numbered(0, 100)
	writes := each(keys, func(key string) model.Write {
		w := f.draft(key, "one")
		w.Thread = f.thread("0")
		return w
	})
	f.add(writes...)

	moving, done := context.WithCancel(f.Context())
	var group errgroup.Group
	group.Go(func() error {
		defer done()
		for _, founder := range keys[1:20] {
			cs := &model.Changeset{DropThreads: []model.ID{writes[0].Thread}}
			for _, w := range writes {
				w.Thread = f.thread(founder)
				cs.Moves = append(cs.Moves, model.Move{ID: w.ID, Placement: w.Placement})
			}
			cs.Threads = threadsOf(writes...)
			if err := f.try(cs); err != nil {
				return err
			}
		}
		return nil
	})
	group.Go(func() error {
		for moving.Err() == nil {
			messages, err := f.c.Messages(f.Context(), store.Selection{IDs: f.ids(keys...)})
			if err != nil {
				return err
			}
			f.holdsSet("messages", each(messages, messageID), keys...)
			for _, m := range messages {
				if m.Thread == model.None {
					return fmt.Errorf("message %s was read without a thread", m.MessageID)
				}
			}
		}
		return nil
	})
	f.check(group.Wait())
}

func testRecords(f *fixture) {
	record := func(key, value string) model.Record {
		return model.Record{Kind: model.RejectRecord, Key: key, Value: []byte(value)}
	}
	keys := func(q store.RecordQuery) []string {
		q.Kind = model.RejectRecord
		return each(ask(f, f.c.Records, q), func(r model.Record) string { return r.Key })
	}
	long := strings.Repeat("z", 200)
	all := []model.Record{
		record("A/1", "upper"), record("a%", "percent"), record("a/1", "\x00 '\" 合同"), record("a/10", "ten"),
		record("a/2", strings.Repeat("long ", 10_000)), record("a/~", "tilde"), record("a0", "after"), record(long, "last"),
	}
	f.apply(&model.Changeset{Records: all[4:]})
	f.apply(&model.Changeset{Records: all[:4]})
	f.apply(&model.Changeset{Records: []model.Record{{Kind: model.CursorRecord, Key: "a/1", Value: []byte("other kind")}}})

	f.equal("all", ask(f, f.c.Records, store.RecordQuery{Kind: model.RejectRecord, Scan: true}), all)
	f.equal("by key", keys(store.RecordQuery{Keys: []string{long, "a/1", "absent", "a/1"}}), []string{"a/1", long})
	f.equal("by prefix", keys(store.RecordQuery{Scan: true, Prefix: "a/"}), []string{"a/1", "a/10", "a/2", "a/~"})
	f.equal("by a prefix like a pattern", keys(store.RecordQuery{Scan: true, Prefix: "a%"}), []string{"a%"})
	f.equal("by both", keys(store.RecordQuery{Keys: []string{"a0", "a/1", "A/1"}, Scan: true, Prefix: "a/1"}),
		[]string{"A/1", "a/1", "a/10", "a0"})
	f.equal("by prefix without a scan", keys(store.RecordQuery{Prefix: "a/"}), []string{})
	f.equal("by many keys", keys(store.RecordQuery{Keys: append(numbered(0, 40_000), "a0")}), []string{"a0"})

	f.apply(&model.Changeset{Records: []model.Record{
		record("a/10", "changed"), {Kind: model.RejectRecord, Key: "a/1"}, {Kind: model.RejectRecord, Key: "absent"},
	}})
	f.equal("after changes", ask(f, f.c.Records, store.RecordQuery{Kind: model.RejectRecord, Scan: true, Prefix: "a/1"}),
		[]model.Record{record("a/10", "changed")})
	f.equal("the other kind", len(ask(f, f.c.Records, store.RecordQuery{Kind: model.CursorRecord, Scan: true})), 1)
	f.equal("stats", f.stats(), store.Stats{Rejects: len(all) - 1})
}

func testRecordsBackward(f *fixture) {
	record := func(key string) model.Record { return model.JSONRecord(model.RejectRecord, key, 1) }
	f.apply(&model.Changeset{Records: each([]string{"a", "b/1", "b/2", "b/3", "c"}, record)})
	for _, test := range []struct {
		prefix, after string
		limit         int
		want          []string
	}{
		{"", "", 0, []string{"c", "b/3", "b/2", "b/1", "a"}},
		{"b/", "", 2, []string{"b/3", "b/2"}},
		{"b/", "b/2", 2, []string{"b/1"}},
		{"b/", "z", 1, []string{"b/3"}},
		{"b/", "a", 0, nil},
	} {
		q := store.RecordQuery{
			Kind: model.RejectRecord, Scan: true, Backward: true, Prefix: test.prefix,
			After: test.after, Limit: test.limit,
		}
		keys := each(ask(f, f.c.Records, q), func(r model.Record) string { return r.Key })
		f.equal("the keys with the prefix "+test.prefix+" before "+test.after, keys, test.want)
	}
}
