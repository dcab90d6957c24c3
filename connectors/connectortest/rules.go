package connectortest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// rules lists the parts of the contract that need a scenario. A run checks the
// rest at every call.
var rules = []struct {
	name  string
	check func(context.Context, Source) error
}{
	{"EmitsEveryMessage", emitsEveryMessage},
	{"IDsAreStable", idsAreStable},
	{"SecondSyncIsIdle", secondSyncIsIdle},
	{"ResumesAfterEachFailure", resumesAfterEachFailure},
	{"StopsOnCursorError", stopsOnCursorError},
	{"StopsOnCancel", stopsOnCancel},
	{"PicksUpAdditions", picksUpAdditions},
	{"PicksUpChanges", picksUpChanges},
	{"RetrievesWhatItEmitted", retrievesWhatItEmitted},
}

var errInjected = errors.New("connectortest: injected error")

// catchUp syncs into a store, which must then have just what the source has.
func catchUp(ctx context.Context, source Source, into *store) (*run, error) {
	r := &run{store: into}
	if err := r.sync(ctx, source, nil); err != nil {
		return nil, err
	}
	if err := into.check(source.Want); err != nil {
		return nil, err
	}
	return r, nil
}

func emitsEveryMessage(ctx context.Context, source Source) error {
	_, err := catchUp(ctx, source, newStore())
	return err
}

func idsAreStable(ctx context.Context, source Source) error {
	first := newStore()
	second := newStore()
	for _, s := range []*store{first, second} {
		if _, err := catchUp(ctx, source, s); err != nil {
			return err
		}
	}
	if a, b := first.names(), second.names(); !slices.Equal(a, b) {
		return fmt.Errorf("streams or sightings are named differently in each run:\n%q\n%q", a, b)
	}
	return nil
}

func secondSyncIsIdle(ctx context.Context, source Source) error {
	s := newStore()
	if _, err := catchUp(ctx, source, s); err != nil {
		return err
	}
	before := maps.Clone(s.cursors)
	second, err := catchUp(ctx, source, s)
	switch {
	case err != nil:
		return fmt.Errorf("second Sync: %w", err)
	case second.resumable > 0:
		return fmt.Errorf("second Sync emitted %d messages again", second.resumable)
	case !maps.Equal(before, s.cursors):
		return fmt.Errorf("second Sync moved a cursor: from %q to %q", before, s.cursors)
	}
	return nil
}

func resumesAfterEachFailure(ctx context.Context, source Source) error {
	whole, err := catchUp(ctx, source, newStore())
	if err != nil {
		return err
	}
	for n := 1; n <= whole.emits; n++ {
		s := newStore()
		failing := &run{store: s, failAt: n}
		err := failing.sync(ctx, source, errInjected)
		if err == nil {
			_, err = catchUp(ctx, source, s)
		}
		if err != nil {
			return fmt.Errorf("after emit %d failed: %w", n, err)
		}
	}
	return nil
}

func stopsOnCursorError(ctx context.Context, source Source) error {
	r := &run{store: newStore(), failCursor: true}
	return r.sync(ctx, source, errInjected)
}

func stopsOnCancel(ctx context.Context, source Source) error {
	whole, err := catchUp(ctx, source, newStore())
	if err != nil {
		return err
	}
	// After the last emit there is nothing left to stop.
	for n := range whole.emits {
		if err := cancelAfter(ctx, source, n); err != nil {
			return fmt.Errorf("cancelled after %d emits: %w", n, err)
		}
	}
	return nil
}

func cancelAfter(ctx context.Context, source Source, emits int) error {
	short, cancel := context.WithCancel(ctx)
	defer cancel()
	if emits == 0 {
		cancel()
	}
	r := &run{store: newStore(), cancelAt: emits, cancel: cancel, stopped: emits == 0}
	if err := r.sync(short, source, context.Canceled); err != nil {
		return err
	}
	_, err := catchUp(ctx, source, r.store)
	return err
}

func picksUpAdditions(ctx context.Context, source Source) error {
	s := newStore()
	if _, err := catchUp(ctx, source, s); err != nil || source.Add == nil {
		return err
	}
	source.Want = slices.Concat(source.Want, source.Add())
	if _, err := catchUp(ctx, source, s); err != nil {
		return fmt.Errorf("after Add: %w", err)
	}
	return nil
}

func picksUpChanges(ctx context.Context, source Source) error {
	if source.Change == nil {
		return nil
	}
	s := newStore()
	if _, err := catchUp(ctx, source, s); err != nil {
		return err
	}
	source.Want = source.Change()
	if _, err := catchUp(ctx, source, s); err != nil {
		return fmt.Errorf("after Change: %w", err)
	}
	return nil
}
