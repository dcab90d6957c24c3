package imap

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/connectors"
)

// letterSize is the size on the server of a letter with a name of one byte.
var letterSize = int64(len(letter("a")) + strings.Count(letter("a"), "\n"))

func TestBudgetPausesBackfillAndLeavesRoomForNewMail(t *testing.T) {
	f := setup(t)
	f.options.DailyBytes = 10 * letterSize
	f.fill(inbox, "a b c d e f")
	f.fill("Work", "g h i j k l")
	f.sync()
	equal(t, "messages", len(f.sightings), 9)

	f.restart()
	f.fill("Work", "x")
	if notice := f.turn("Work").Paused; !strings.HasPrefix(notice, "older mail waits") {
		t.Errorf("notice is %q", notice)
	}
	f.emitted("live x")

	f.fill("Work", "y")
	f.clock = f.clock.Add(23 * time.Hour) // past midnight
	if notice := f.turn("Work").Paused; !strings.HasPrefix(notice, "new mail waits") {
		t.Errorf("notice is %q", notice)
	}
	f.emitted()

	f.clock = f.clock.Add(2 * time.Hour)
	f.sync()
	f.has("a b c d e f g h i j k l x y")
}

func TestConcurrentPassesShareTheBudget(t *testing.T) {
	f := setup(t)
	f.options.DailyBytes = 20 * letterSize
	c := f.connector()
	var turns errgroup.Group
	for i := range maxIdle {
		f.fill(fmt.Sprint("F", i), "a b c d e f")
	}
	for i := range maxIdle {
		turns.Go(func() (err error) {
			for turn := (connectors.Turn{More: true}); turn.More && err == nil; {
				turn, err = c.SyncPart(t.Context(), connectors.Stream{Name: fmt.Sprint("F", i)}, f.cursor, f.emit)
			}
			return err
		})
	}
	equal(t, "error", turns.Wait(), nil)
	equal(t, "messages", len(f.sightings), 18)
}

func TestBudgetCountsDownloadsThatWereNotCommitted(t *testing.T) {
	f := setup(t)
	f.options.DailyBytes = 3 * letterSize
	f.fill(inbox, "a b")
	err := f.connector().Sync(t.Context(), f.cursor, func(ctx context.Context, b connectors.Batch) error {
		if len(b.Messages) > 0 {
			return context.DeadlineExceeded
		}
		return f.emit(ctx, b)
	})
	wantError(t, err, false, "deadline")
	f.sync()
	f.has("")
}

func TestBudgetCountsMoreThanTheServerAdmits(t *testing.T) {
	f := setup(t)
	f.options.DailyBytes = 2 * letterSize
	f.fill(inbox, "a b c d")
	f.edit(always, `RFC822.SIZE \d+`, "RFC822.SIZE 1")
	f.sync()
	f.has("c d")
}

func TestMailLargerThanTheBudgetIsCut(t *testing.T) {
	f := setup(t)
	f.options.DailyBytes = 1000
	f.Deliver(inbox, letter("big")+strings.Repeat("More text.\n", 500))
	f.sync()
	f.has("big")
}

func TestDefaultBudget(t *testing.T) {
	for _, test := range []struct {
		capability  imap.Cap
		daily, want int64
	}{{"X-GM-EXT-1", 0, 2000e6}, {"X-GM-EXT-1", -1, unlimited}, {"IDLE", 0, unlimited}} {
		box := &mailbox{conn: &conn{caps: imap.CapSet{test.capability: {}}}}
		turn := pass{Connector: &Connector{options: Options{DailyBytes: test.daily}}, box: box}
		equal(t, "allowance", turn.allowance(true), test.want)
	}
}
