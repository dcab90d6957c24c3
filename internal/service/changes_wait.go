package service

import (
	"context"
	"sync"
	"time"

	"github.com/skein/skein/internal/followers/changes"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/store"
)

// feedPollInterval is how often a waiting request looks for changes, which any process may have made.
const feedPollInterval = 200 * time.Millisecond

// awaitChanges reads until there are changes to show, the wait ends or the daemon stops. A change that
// the key may not see does not end the wait, so the answer's timing does not tell of it.
func (s *Session) awaitChanges(
	ctx context.Context, reader changes.Reader, at changes.Position, limit int, waitEnds time.Time,
) (*changes.Page, error) {
	page, err := reader.Read(ctx, at, limit)
	if err != nil || !time.Now().Before(waitEnds) {
		return page, err
	}
	timeout := time.After(time.Until(waitEnds))
	ticks := time.Tick(feedPollInterval)
	for waiting := true; waiting && len(page.Changes) == 0 && !page.More; {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-s.service.Stopping:
			waiting = false
		case <-timeout:
			waiting = false
		case <-ticks:
			page, err = s.readIfBehind(ctx, reader, page, limit)
			if err != nil {
				return nil, err
			}
		}
	}
	if err := s.checkKeyIsLive(ctx); err != nil {
		return nil, err
	}
	return page, nil
}

// readIfBehind returns the page after an empty one, or the same page if no feed has grown.
func (s *Session) readIfBehind(
	ctx context.Context, reader changes.Reader, empty *changes.Page, limit int,
) (*changes.Page, error) {
	for i, v := range reader.Views {
		latest := s.service.feedEnds.get(v.Collection.Name(), func() *feedEnd { return &feedEnd{} })
		end, err := latest.load(ctx, v.Collection)
		if err != nil {
			return nil, err
		}
		if !empty.End[i].IsAt(end) {
			return reader.Read(ctx, empty.End, limit)
		}
	}
	return empty, nil
}

// checkKeyIsLive refuses a key that has ended since its session was opened.
func (s *Session) checkKeyIsLive(ctx context.Context) error {
	if s.key.ID == "" { // The command line and `skein mcp` need no key.
		return nil
	}
	key, err := keys.Get(ctx, s.handle().System(), s.key.ID)
	if err != nil {
		return err
	}
	if key == nil || !key.Live(time.Now()) {
		return keys.ErrUnknown
	}
	return nil
}

// A feedEnd holds the latest read of a feed's end, so that many waiting requests cost the store no more than two.
type feedEnd struct {
	mu     sync.Mutex
	readAt time.Time
	end    store.FeedPosition
}

func (f *feedEnd) load(ctx context.Context, c store.Collection) (store.FeedPosition, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.readAt) >= feedPollInterval/2 {
		end, err := store.FeedEnd(ctx, c)
		if err != nil {
			return store.FeedPosition{}, err
		}
		f.end = end
		f.readAt = time.Now()
	}
	return f.end, nil
}
