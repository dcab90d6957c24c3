package neo4j

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
)

// A process that is paused or cut off in a transaction keeps its locks, and a timeout cannot
// tell it from one that has much to do. So a long transaction sends a heartbeat, and a writer
// that is kept waiting terminates the transactions that have made no progress.
const (
	heartbeatInterval = time.Second
	// A transaction has stalled once it is unchanged in idleChecks checks, a heartbeat apart.
	idleChecks = 5
	// busyChecks applies within a statement, since the server may be planning that.
	busyChecks = 25
)

// A heartbeat shows that one transaction is alive.
type heartbeat struct {
	// mu is held while a statement is under way, and for good after the last.
	mu    sync.Mutex
	query querier
	// err is that of a beat, after which the transaction is lost.
	err error
}

// withHeartbeat runs work in a writing transaction. It starts again if another process has
// terminated that as stalled.
func (b *backend) withHeartbeat(ctx context.Context, work func(querier) error) (err error) {
	for range 3 {
		err = b.transact(ctx, neo4j.AccessModeWrite, func(query querier) error {
			h := &heartbeat{query: query}
			ended := make(chan struct{})
			go h.beat(ctx, b, ended)
			err := work(h.run)
			close(ended)
			h.mu.Lock()
			return cmp.Or(h.err, err) // What work has read may be from after the lock was lost.
		}, neo4j.WithTxMetadata(fields{"skein": b.process}))
		if code := errorCode(err); code != "Terminated" && code != "LockClientStopped" {
			break
		}
	}
	return err
}

func (h *heartbeat) run(ctx context.Context, cypher string, params fields) ([]row, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.err != nil {
		return nil, h.err
	}
	return h.query(ctx, cypher, params)
}

// signOfLife reads an index, which adds to the pages that the server counts for the transaction.
// tx.setMetaData would not do: it fails while any other transaction on the server is terminated or closing.
var signOfLife = seek("s", "SkeinStore", "$id") + `RETURN s.format`

// beat sends heartbeats between statements. During one, which may be waiting for a lock, it checks
// the other processes' transactions.
func (h *heartbeat) beat(ctx context.Context, b *backend, ended <-chan struct{}) {
	ticks := time.Tick(heartbeatInterval)
	for {
		select {
		case <-ended:
			return
		case <-ticks:
		}
		if !h.mu.TryLock() {
			b.endStalled(ctx)
			continue
		}
		if h.err == nil {
			_, h.err = h.query(ctx, signOfLife, fields{"collection": "", "id": storeID})
		}
		h.mu.Unlock()
	}
}

// A watch is what a process has seen of the others' transactions.
type watch struct {
	mu      sync.Mutex
	checked time.Time
	// unchanged counts the checks in which a transaction was found in a state.
	unchanged map[progress]int
}

type progress struct {
	transaction, statement string
	pages                  int
}

const showWriters = `SHOW TRANSACTIONS YIELD transactionId, currentQueryId, metaData, pageHits, pageFaults, status, database
	WHERE database = $database AND metaData.skein <> $process
	RETURN transactionId, currentQueryId, pageHits + pageFaults, metaData.skein, status = 'Running'`

// endStalled makes one check. It ends all transactions of a process that has a stalled one,
// since those that wait for the same lock would each stall in turn. If it fails, the
// transaction timeout is left.
func (b *backend) endStalled(ctx context.Context) {
	w := &b.watch
	query := b.perStatement(neo4j.AccessModeWrite)
	if !w.mu.TryLock() {
		return
	}
	defer w.mu.Unlock()
	if time.Since(w.checked) < heartbeatInterval*9/10 {
		return
	}
	w.checked = time.Now()
	rows, err := query(ctx, showWriters, fields{"database": b.database, "process": b.process})
	if err != nil {
		return
	}
	stalled := w.stalled(rows)
	rows = slices.DeleteFunc(rows, func(r row) bool { return !stalled[r.text(3)] })
	if len(rows) > 0 {
		_, _ = query(ctx, `TERMINATE TRANSACTIONS $ids`, fields{"ids": each(rows, func(r row) string { return r.text(0) })})
	}
}

// stalled adds a check to the earlier ones, and returns the processes that have stalled.
func (w *watch) stalled(rows []row) map[string]bool {
	processes := map[string]bool{}
	unchanged := map[progress]int{}
	for _, r := range rows {
		if !r.flag(4) { // It waits for a lock, or is committing.
			continue
		}
		state := progress{r.text(0), r.text(1), r.number(2)}
		patience := idleChecks
		if state.statement != "" {
			patience = busyChecks
		}
		unchanged[state] = w.unchanged[state] + 1
		if unchanged[state] > patience {
			processes[r.text(3)] = true
		}
	}
	w.unchanged = unchanged
	return processes
}
