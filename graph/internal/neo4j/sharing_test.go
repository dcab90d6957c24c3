package neo4j

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/storetest"
)

func note(key string) model.Record {
	return model.Record{Kind: model.RejectRecord, Key: key, Value: []byte("1")}
}

func notes(t *testing.T, c store.Collection) []string {
	records, err := c.Records(t.Context(), store.RecordQuery{Kind: model.RejectRecord, Scan: true})
	check(t, err)
	return each(records, func(r model.Record) string { return r.Key })
}

// A freezer is a driver whose transactions, like those of a paused process, send nothing while it is frozen.
type freezer struct {
	neo4j.DriverWithContext
	frozen, thawed chan struct{}
}

func (f freezer) NewSession(ctx context.Context, c neo4j.SessionConfig) neo4j.SessionWithContext {
	return frozenSession{f.DriverWithContext.NewSession(ctx, c), f}
}

type frozenSession struct {
	neo4j.SessionWithContext
	freezer
}

func (s frozenSession) ExecuteWrite(
	ctx context.Context, work neo4j.ManagedTransactionWork, c ...func(*neo4j.TransactionConfig),
) (any, error) {
	return s.SessionWithContext.ExecuteWrite(ctx, func(tx neo4j.ManagedTransaction) (any, error) {
		return work(frozenTx{tx, s.freezer})
	}, c...)
}

type frozenTx struct {
	neo4j.ManagedTransaction
	freezer
}

func (tx frozenTx) Run(ctx context.Context, cypher string, params fields) (neo4j.ResultWithContext, error) {
	select {
	case <-tx.frozen:
		<-tx.thawed
	default:
	}
	return tx.ManagedTransaction.Run(ctx, cypher, params)
}

func TestAPausedWriterLosesItsLockAndStartsAgain(t *testing.T) {
	t.Parallel()
	paused := open(t)
	name := storetest.RandomName()
	other := open(t).Collection(name)
	check(t, store.Put(t.Context(), other, note("first")))
	f := freezer{paused.driver, make(chan struct{}), make(chan struct{})}
	paused.driver = f

	var writer errgroup.Group
	var seen []int
	writer.Go(func() error {
		return paused.Collection(name).Update(t.Context(), func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
			records, err := r.Records(ctx, store.RecordQuery{Kind: model.RejectRecord, Scan: true})
			seen = append(seen, len(records))
			if len(seen) == 1 {
				close(f.frozen)
			}
			return &model.Changeset{Records: []model.Record{note("paused")}}, err
		})
	})
	<-f.frozen
	ctx, cancel := context.WithTimeout(t.Context(), transactionTimeout/5)
	defer cancel()
	err := store.Put(ctx, other, note("other"))
	close(f.thawed)
	check(t, err)
	check(t, writer.Wait())
	equal(t, "records that each run of the plan saw", seen, []int{1, 2})
	equal(t, "records", notes(t, other), []string{"first", "other", "paused"})
}

// leaveTerminated opens a transaction and has the server terminate it, as becomes of a paused process's.
func leaveTerminated(t *testing.T, b *backend) {
	ctx := context.WithoutCancel(t.Context())
	session := b.session(ctx, neo4j.AccessModeWrite)
	t.Cleanup(func() { _ = session.Close(ctx) })
	mark := fields{"mark": rand.Text()}
	tx, err := session.BeginTransaction(ctx, neo4j.WithTxMetadata(mark))
	check(t, err)
	result, err := tx.Run(ctx, `RETURN 1`, nil)
	_, err = rowsOf(ctx, result, err)
	check(t, err)
	found := run(t, b, `SHOW TRANSACTIONS YIELD transactionId, metaData WHERE metaData.mark = $mark RETURN transactionId`, mark)
	equal(t, "transactions with the mark", len(found), 1)
	run(t, b, `TERMINATE TRANSACTIONS $id`, fields{"id": found[0].text(0)})
}

func TestASlowWriterKeepsItsLock(t *testing.T) {
	t.Parallel()
	slow := open(t)
	waiting := open(t)
	for range 8 { // What has become of other transactions must not matter.
		leaveTerminated(t, waiting)
	}
	name := storetest.RandomName()
	runs := 0
	written := make(chan error, 1)
	check(t, slow.Collection(name).Update(t.Context(), func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		runs++
		if runs == 1 {
			go func() { written <- store.Put(ctx, waiting.Collection(name), note("other")) }()
		}
		// The plan lasts until the other has looked at it more often than a stalled one would bear.
		looks := map[time.Time]bool{}
		for ticks := time.Tick(heartbeatInterval / 4); runs == 1 && len(looks) < idleChecks+3; <-ticks {
			if len(written) > 0 {
				_, err := r.Records(ctx, store.RecordQuery{Kind: model.RejectRecord, Scan: true})
				t.Fatalf("after %d looks, the other writer ended with %v, and this one reads with %v", len(looks), <-written, err)
			}
			waiting.watch.mu.Lock()
			looks[waiting.watch.checked] = true
			waiting.watch.mu.Unlock()
		}
		return &model.Changeset{Records: []model.Record{note("slow")}}, nil
	}))
	check(t, <-written)
	equal(t, "runs of the plan", runs, 1)
}

// One server cannot lag behind itself, so this checks what a cluster would be sent.
func TestCheckingAKeyCatchesUpWithOtherProcesses(t *testing.T) {
	o := testOptions(t)
	o.URL = strings.Replace(o.URL, "bolt", "neo4j", 1)
	routed := func() *backend {
		b, err := connect(t.Context(), o)
		check(t, err)
		t.Cleanup(func() { b.Close() })
		return b
	}
	open(t)
	writer := routed()
	reader := routed()
	name := storetest.RandomName()
	bookmarks := func(b *backend) []string {
		marks, err := b.driver.ExecuteQueryBookmarkManager().GetBookmarks(t.Context())
		check(t, err)
		return marks
	}
	atStart := bookmarks(reader)
	check(t, store.Put(t.Context(), writer.Collection(name), note("written")))
	equal(t, "the writer's records", notes(t, writer.Collection(name)), []string{"written"})

	statements := record(reader)
	_, err := reader.Collection(storetest.RandomName()).Records(t.Context(),
		store.RecordQuery{Kind: model.KeyRecord, Keys: []string{"id"}})
	check(t, err)
	if len(statements.writes) != 1 {
		t.Errorf("a key was read with %q in the leader's mode, want one statement", statements.writes)
	}
	if now := bookmarks(reader); len(atStart) == 0 || len(now) == 0 || slices.Equal(now, atStart) {
		t.Errorf("the reader's bookmarks went from %q to %q, want them to move on", atStart, now)
	}
	equal(t, "the reader's records", notes(t, reader.Collection(name)), []string{"written"})
}

func TestANewModelDropsVectorsInPages(t *testing.T) {
	b := open(t)
	box := newMailbox(b)
	check(t, box.Update(t.Context(), box.nextBatch(20)))
	box.embedAll(t)
	statements := record(b)
	c := newCollection(b, box.Name())
	c.resetBatch = 7
	before, err := c.head(t.Context())
	check(t, err)

	if update(t.Context(), c,
		&model.Changeset{Embedding: &model.Embedding{Model: "wide", Dimensions: maxDimensions + 1}}) == nil {
		t.Fatal("a model that is too wide was taken")
	}
	refused, err := c.State(t.Context())
	check(t, err)
	equal(t, "the state after a refusal", refused, before.state())

	next := model.Embedding{Model: "next", Dimensions: 2}
	check(t, update(t.Context(), c, &model.Changeset{Embedding: &next}))
	statements.checkPlans(t, b)
	after, err := c.State(t.Context())
	check(t, err)
	if after.Embedding != next || after.Pending != before.chunks.total ||
		int(after.Revision-before.revision) <= before.chunks.total/c.resetBatch {
		t.Errorf("from %+v to %+v, want all chunks pending after a transaction for each page", before, after)
	}
	faults, err := c.Inspect(t.Context())
	check(t, err)
	equal(t, "faults", strings.Join(faults, "; "), "")
}

// A reader can see a record's node without its value while another process commits its deletion.
func TestARecordThatIsHalfCommittedIsReadAgain(t *testing.T) {
	c := newCollection(open(t), "test-"+rand.Text())
	check(t, update(t.Context(), c, &model.Changeset{Records: []model.Record{note("kept")}}))
	whole := c.query
	c.query = func(ctx context.Context, cypher string, params fields) ([]row, error) {
		rows, err := whole(ctx, cypher, params)
		return append(rows, row{recordID(model.MemoryRecord, "going"), nil}), err
	}
	found, err := c.Records(t.Context(), store.RecordQuery{Kind: model.MemoryRecord, Keys: []string{"going"}})
	check(t, err)
	equal(t, "records", len(found), 0)
}
