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
// tell it from one that has much to do. So a transaction that lasts shows signs of life, and
// a writer that is kept waiting ends those that have shown none.
const (
	pulseInterval = time.Second
	// A transaction has stalled once it is unchanged in so many looks, a pulse apart. Within a
	// statement it gets more, since the server may be planning that.
	idleLooks, busyLooks = 5, 25
)

// A pulse accompanies one transaction.
type pulse struct {
	// mu is held while a statement is under way, and for good after the last.
	mu    sync.Mutex
	query querier
	// err is that of a beat, after which the transaction is lost.
	err error
}

// lively runs work in a writing transaction with a pulse. It starts again if another
// process has taken it for stalled.
func (b *backend) lively(ctx context.Context, work func(querier) error) (err error) {
	for range 3 {
		err = b.transact(ctx, neo4j.AccessModeWrite, func(query querier) error {
			p := &pulse{query: query}
			ended := make(chan struct{})
			go p.keep(ctx, b, ended)
			err := work(p.run)
			close(ended)
			p.mu.Lock()
			return cmp.Or(p.err, err) // What work has read may be from after the lock was lost.
		}, neo4j.WithTxMetadata(fields{"skein": b.process}))
		if code := errorCode(err); code != "Terminated" && code != "LockClientStopped" {
			break
		}
	}
	return err
}

func (p *pulse) run(ctx context.Context, cypher string, params fields) ([]row, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err != nil {
		return nil, p.err
	}
	return p.query(ctx, cypher, params)
}

// keep beats between statements. During one, which may be waiting for a lock, it looks at the others.
func (p *pulse) keep(ctx context.Context, b *backend, ended <-chan struct{}) {
	for beat, ticks := 1, time.Tick(pulseInterval); ; beat++ {
		select {
		case <-ended:
			return
		case <-ticks:
		}
		if !p.mu.TryLock() {
			b.endStalled(ctx)
			continue
		}
		if p.err == nil {
			_, p.err = p.query(ctx, `CALL tx.setMetaData({skein: $process, beat: $beat})`, fields{"process": b.process, "beat": beat})
		}
		p.mu.Unlock()
	}
}

// A watch is what a process has seen of the others' transactions.
type watch struct {
	mu     sync.Mutex
	looked time.Time
	// unchanged counts the looks in which a transaction was found in a state.
	unchanged map[progress]int
}

type progress struct {
	transaction, statement string
	beat, pages            int
}

const showWriters = `SHOW TRANSACTIONS YIELD transactionId, currentQueryId, metaData, pageHits, pageFaults, status, database
	WHERE database = $database AND metaData.skein <> $process
	RETURN transactionId, currentQueryId, metaData.beat, pageHits + pageFaults, metaData.skein, status = 'Running'`

// endStalled takes one look. It ends all transactions of a process that has a stalled one,
// since those that wait for the same lock would each stall in turn. If it fails, the
// transaction timeout is left.
func (b *backend) endStalled(ctx context.Context) {
	w := &b.watch
	query := b.alone(neo4j.AccessModeWrite)
	if !w.mu.TryLock() {
		return
	}
	defer w.mu.Unlock()
	if time.Since(w.looked) < pulseInterval*9/10 {
		return
	}
	w.looked = time.Now()
	rows, err := query(ctx, showWriters, fields{"database": b.database, "process": b.process})
	if err != nil {
		return
	}
	stalled := w.stalled(rows)
	if rows = slices.DeleteFunc(rows, func(r row) bool { return !stalled[r.text(4)] }); len(rows) > 0 {
		_, _ = query(ctx, `TERMINATE TRANSACTIONS $ids`, fields{"ids": each(rows, func(r row) string { return r.text(0) })})
	}
}

// stalled adds a look to the earlier ones, and returns the processes that have stalled.
func (w *watch) stalled(rows []row) map[string]bool {
	processes := map[string]bool{}
	unchanged := map[progress]int{}
	for _, r := range rows {
		if !r.flag(5) { // It waits for a lock, or is committing.
			continue
		}
		state := progress{r.text(0), r.text(1), r.number(2), r.number(3)}
		patience := idleLooks
		if state.statement != "" {
			patience = busyLooks
		}
		unchanged[state] = w.unchanged[state] + 1
		if unchanged[state] > patience {
			processes[r.text(4)] = true
		}
	}
	w.unchanged = unchanged
	return processes
}
