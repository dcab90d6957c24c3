package imap

import (
	"context"
	"fmt"
	"maps"
	"math"
	"sync"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/checkpoint"
)

const (
	// gmailDailyBytes leaves some of Gmail's 2,500 MB to the protocol and the user's other clients.
	gmailDailyBytes = 2000e6
	// liveShare says that one part in so many of the budget is kept for new mail.
	liveShare = 10
	unlimited = math.MaxInt64
)

// budgetStream keeps the bytes downloaded in each hour of the last day. A calendar
// day would allow twice the budget around midnight.
var budgetStream = connectors.Stream{Name: "*budget"}

// A budget lets one turn at a time move budgetStream's cursor.
type budget struct{ sync.Mutex }

// allowance is how many bytes may be downloaded in a day.
func (t *turn) allowance(live bool) int64 {
	daily := t.options.DailyBytes
	if daily == 0 && t.box.isGmail() {
		daily = gmailDailyBytes
	}
	switch {
	case daily <= 0:
		return unlimited
	case live:
		return daily
	}
	return daily - daily/liveShare
}

// spend tells take how many bytes are left, and charges what it returns. That is
// committed before the download, so no crash or failure can get around it.
func (t *turn) spend(ctx context.Context, live bool, take func(left int64) int64) error {
	left := t.allowance(live)
	if left == unlimited {
		take(left)
		return nil
	}
	t.budget.Lock()
	defer t.budget.Unlock()
	spent, err := checkpoint.LoadJSON[map[int64]int64](ctx, t.store, budgetStream)
	if err != nil {
		return err
	}
	now := t.now().Unix() / 3600
	maps.DeleteFunc(spent, func(hour, _ int64) bool { return hour < now-24 })
	for _, bytes := range spent {
		left -= bytes
	}
	cost := take(left)
	if cost == 0 {
		return nil
	}
	after := map[int64]int64{}
	maps.Copy(after, spent)
	after[now] += cost
	return t.store.Commit(ctx, connectors.Batch{Stream: budgetStream, Cursor: checkpoint.JSON(after)})
}

// overdraw charges for mail that was larger than the server had said.
func (t *turn) overdraw(ctx context.Context, bytes int64) error {
	return t.spend(ctx, true, func(int64) int64 { return bytes })
}

func (t *turn) budgetNotice(live bool) string {
	waiting := "older mail"
	if live {
		waiting = "new mail"
	}
	return fmt.Sprintf("%s waits for the budget of %g MB in 24 hours; daily_megabytes sets it", waiting, float64(t.allowance(true))/1e6)
}
