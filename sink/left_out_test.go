package sink_test

import (
	"context"
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/sink"
)

func TestSummaryCountsWhatWasLeftOut(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		summary, err := s.NewCollection(t).Sync(connectors.Func(func(ctx context.Context, _ connectors.CursorFunc, emit connectors.EmitFunc) error {
			if err := emit(ctx, connectors.Batch{LeftOut: 2}); err != nil {
				return err
			}
			return emit(ctx, connectors.Batch{LeftOut: 1, Messages: []connectors.Message{mail("a", "Hello.")}})
		}))
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "summary", summary, sink.Summary{New: 1, LeftOut: 3})
	})
}
