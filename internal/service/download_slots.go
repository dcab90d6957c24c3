package service

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/skein/skein/internal/base/usererr"
)

// A download is in memory until it has been sent, so only so many run at once. One key gets
// only some of the slots, so that its slow client does not hold up the others.
const (
	maxDownloads      = 6
	maxDownloadsOfKey = 2
)

// downloadSlots is for the whole process, whose memory it bounds.
var downloadSlots = semaphore.NewWeighted(maxDownloads)

// awaitDownloadSlot waits until the session may begin a download.
func (s *Session) awaitDownloadSlot(ctx context.Context) (release func(), _ error) {
	own := s.service.downloads.get(s.key.ID, func() *semaphore.Weighted { return semaphore.NewWeighted(maxDownloadsOfKey) })
	if own.Acquire(ctx, 1) != nil {
		return nil, usererr.Errorf(usererr.TooFast, "the key may run %d downloads at once; wait for the others", maxDownloadsOfKey)
	}
	if downloadSlots.Acquire(ctx, 1) != nil {
		own.Release(1)
		return nil, usererr.New(usererr.TooSlow, "the server is busy with other downloads; try again")
	}
	return sync.OnceFunc(func() {
		downloadSlots.Release(1)
		own.Release(1)
	}), nil
}
