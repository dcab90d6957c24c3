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
	// liveShare keeps 1/liveShare of the budget for new mail.
	liveShare = 10
	unlimited = math.MaxInt64
)

// budgetStream keeps the bytes downloaded in each hour of the last day. A calendar
// day would allow twice the budget around midnight.
var budgetStream = connectors.Stream{Name: "*budget"}

// A budget is the lock on budgetStream's cursor, which all folders share.
type budget struct{ sync.Mutex }

// allowance is how many bytes may be downloaded in a day.
func (p *pass) allowance(live bool) int64 {
	daily := p.options.DailyBytes
	if daily == 0 && p.box.isGmail() {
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

// spend calls take with the number of bytes that are left, and charges the number that it returns.
// The charge is committed before the download, so that it counts even after a crash.
func (p *pass) spend(ctx context.Context, live bool, take func(left int64) int64) error {
	left := p.allowance(live)
	if left == unlimited {
		take(left)
		return nil
	}
	p.budget.Lock()
	defer p.budget.Unlock()
	spent, err := checkpoint.LoadJSON[map[int64]int64](ctx, p.cursors, budgetStream)
	if err != nil {
		return err
	}
	now := p.now().Unix() / 3600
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
	return p.cursors.Commit(ctx, connectors.Batch{Stream: budgetStream, Cursor: checkpoint.JSON(after)})
}

// chargeExtra charges for mail that was larger than the server had said.
func (p *pass) chargeExtra(ctx context.Context, bytes int64) error {
	return p.spend(ctx, true, func(int64) int64 { return bytes })
}

func (p *pass) budgetNotice(live bool) string {
	waiting := "older mail"
	if live {
		waiting = "new mail"
	}
	return fmt.Sprintf("%s waits for the budget of %g MB in 24 hours; daily_megabytes sets it", waiting, float64(p.allowance(true))/1e6)
}
