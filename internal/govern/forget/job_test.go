package forget_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// A watcher is a back end that lets a test see, and interrupt, what happens to one collection.
type watcher struct {
	*store.Handle
	// site goes through the watcher.
	site site
	// writing is called before each write, with the number of those before it.
	writing        func(before int) error
	writes, scrubs int
	tombstonesRead int
	diskFull       bool
}

func watch(s site) *watcher {
	w := &watcher{Handle: s.handle, site: s, writing: func(int) error { return nil }}
	w.site.handle = store.NewHandle(w)
	w.site.Store = (*graph.Store)(w.site.handle)
	w.site.Collection.Collection = watched{s.Collection.Collection, w}
	return w
}

func (w *watcher) Identity(context.Context) (string, error) { return "", nil }

func (w *watcher) Collection(name string) store.Collection {
	if name == w.site.Name() {
		return w.site.Collection.Collection
	}
	return w.System()
}

func (w *watcher) CheckScrubRoom(context.Context) error {
	if w.diskFull {
		return store.ErrNoRoom
	}
	return nil
}

func (w *watcher) Scrub(ctx context.Context) error {
	if err := w.CheckScrubRoom(ctx); err != nil {
		return err
	}
	w.scrubs++
	return w.Handle.Scrub(ctx)
}

type watched struct {
	store.Collection
	w *watcher
}

func (c watched) Update(ctx context.Context, plan store.Plan) error {
	if err := c.w.writing(c.w.writes); err != nil {
		return err
	}
	c.w.writes++
	return c.Collection.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		return plan(ctx, watchedReader{r, c.w})
	})
}

type watchedReader struct {
	store.Reader
	w *watcher
}

func (r watchedReader) Records(ctx context.Context, q store.RecordQuery) ([]model.Record, error) {
	records, err := r.Reader.Records(ctx, q)
	if q.Kind == model.TombstoneRecord {
		r.w.tombstonesRead += len(records)
	}
	return records, err
}

func withSecret(t *testing.T, store graphtest.Store) site {
	theirs := letter("theirs", 1, "ada", secret)
	s := newSite(t, store)
	s.sync("in", "", theirs, letter("reply", 2, "ben", "Oh dear.", theirs))
	return s
}

var theSecret = forget.Target{Type: "message", ID: "theirs"}

func (s site) resume() []forget.Report {
	s.t.Helper()
	reports, err := forget.Resume(s.t.Context(), s.handle, s)
	s.must(err)
	return reports
}

func TestAnInterruptedJobIsFinished(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		for allowed := 1; allowed <= 3; allowed++ {
			s := withSecret(t, store)
			w := watch(s)
			w.writing = func(before int) error {
				if before == allowed {
					return errors.New("killed")
				}
				return nil
			}
			if _, err := w.site.prepare(theSecret).Run(t.Context()); err == nil {
				t.Fatal("the job was not interrupted")
			}
			reports := s.resume()
			if len(reports) != 1 || *reports[0].Observed != (forget.Effect{Messages: 1, Redacted: 1}) {
				t.Errorf("after %d writes: %+v", allowed, reports)
			}
			s.lacks("quokkapox")
			equal(t, "jobs left", len(s.resume()), 0)
		}
	})
}

func TestOthersLeaveARunningJobAlone(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := withSecret(t, store)
		w := watch(s)
		w.writing = func(before int) error {
			revision := s.Now().Revision
			equal(t, fmt.Sprintf("jobs resumed after %d writes", before), len(s.resume()), 0)
			equal(t, "revision", s.Now().Revision, revision)
			return nil
		}
		w.site.run(w.site.prepare(theSecret), nil)
		equal(t, "writes", w.writes, 4)
	})
}

func TestAFullDisk(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, st graphtest.Store) {
		w := watch(withSecret(t, st))
		s := w.site
		w.diskFull = true
		_, err := s.prepare(theSecret).Run(t.Context())
		equal(t, "refused for want of room", errors.Is(err, store.ErrNoRoom), true)
		equal(t, "writes", w.writes, 0)

		// Retention goes on, and only its scrub waits.
		s.setRetention(1)
		_, err = forget.Expired(t.Context(), s.handle, s, admin)
		equal(t, "the scrub has no room", errors.Is(err, store.ErrNoRoom), true)
		equal(t, "messages", s.Now().Messages, 0)
		unfinished, err := forget.Unfinished(t.Context(), s)
		s.must(err)
		equal(t, "a backup would have to wait", unfinished, false)

		w.diskFull = false
		equal(t, "jobs resumed", len(s.resume()), 1)
		equal(t, "scrubs", w.scrubs, 1)
	})
}
