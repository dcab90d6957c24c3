package memory_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/graphtest"
)

var errKilled = errors.New("killed")

// A doomed collection commits once. Its process then dies within the next transaction.
type doomed struct {
	store.Collection
	committed bool
}

func (d *doomed) Update(ctx context.Context, plan store.Plan) error {
	if !d.committed {
		d.committed = true
		return d.Collection.Update(ctx, plan)
	}
	return d.Collection.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		changes, err := plan(ctx, r)
		if changes == nil {
			return nil, err
		}
		return nil, errKilled
	})
}

func TestAKilledUpgradeCarriesOn(t *testing.T) {
	source := newFixture(t, sqlite(t), nil)
	// Ids are random, so the values of a fact and the memories that name them fall on different pages.
	first := source.rememberAll(admin, many(600, func(n int) memory.Input {
		return memory.Input{Text: fmt.Sprint("old ", n), Key: fmt.Sprint(n / 3)}
	}))
	source.rememberAll(admin, many(450, func(n int) memory.Input {
		return memory.Input{
			Text: fmt.Sprint("new ", n), Sources: []string{first[n].ID.String()},
			Supersedes: []string{first[n+100].ID.String()},
		}
	}))
	_, err := source.Hold(t.Context(), admin, []model.ID{first[0].ID, first[4].ID}, &model.Hold{Level: model.Review})
	source.must(err)

	graphtest.EachStore(t, func(t *testing.T, db graphtest.Store) {
		f := newFixture(t, db, nil)
		f.apply(inFormat1(source))
		feedBefore, err := store.FeedEnd(t.Context(), f.c)
		f.must(err)
		kills := 0
		for {
			err := memory.UpgradeCollection(t.Context(), &doomed{Collection: f.c})
			if !errors.Is(err, errKilled) {
				f.must(err)
				break
			}
			kills++
			if kills > 3 {
				t.Fatal("the upgrade of three pages does not carry on where it stopped")
			}
		}
		// On a shared Neo4j, any other test that opens the store takes part in the upgrade.
		if kills != 3 && t.Name() == "TestAKilledUpgradeCarriesOn/sqlite" {
			t.Errorf("it was killed %d times, want once after each page", kills)
		}
		f.expectIndexOfFullReplay()
		f.c.Shape()
		if state := f.c.Now(); state.Memories != 1050 || state.Pending != 0 || state.Embedding.Model != "former" {
			t.Errorf("the state is %+v; want all memories with their vectors", state)
		}
		if feed, err := store.FeedEnd(t.Context(), f.c); feed != feedBefore || err != nil {
			t.Errorf("the feed has moved to %+v, with the error %v", feed, err)
		}
	})
}

// inFormat1 returns a collection's memories as format 1 stored them: each with its vector, and without an index.
func inFormat1(f fixture) *model.Changeset {
	changes := &model.Changeset{Records: []model.Record{{
		Kind: model.ReindexRecord, Key: "memories",
		Value: []byte(`{"count":1,"keys":[]}`),
	}}}
	for stored, err := range store.EachRecord(f.t.Context(), f.c, model.MemoryRecord, "") {
		f.must(err)
		var fields map[string]any
		f.must(json.Unmarshal(stored.Value, &fields))
		fields["vector"] = map[string]any{"model": "former", "bytes": []byte(stored.Key[:8])}
		changes.Records = append(changes.Records, model.JSONRecord(model.MemoryRecord, stored.Key, fields))
	}
	return changes
}
