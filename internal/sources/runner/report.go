package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/sources/journal"
)

// journalTime returns t as the journal keeps it.
func journalTime(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

func (s *scheduler) beginRun(now time.Time) {
	s.run = &journal.Run{
		ID:      uuid.Must(uuid.NewV7()).String(),
		Source:  s.Name,
		Trigger: cmp.Or(s.trigger, "retry"),
		Started: journalTime(now),
		Saved:   journalTime(now),
	}
	s.trigger = ""
}

func (s *scheduler) finishRun(ctx context.Context) {
	run := s.run
	run.Finished = journalTime(time.Now())
	if run.Error == "" {
		run.Error = s.failures()
		failedNow := slices.ContainsFunc(s.chosen(), func(p *part) bool { return p.state.Error != "" && p.lastRun == run.ID })
		run.Untried = run.Error != "" && !failedNow
	}
	s.save(ctx)
	s.run = nil
	s.lastRun = run
	if s.pass == nil && run.New+run.Updated+run.Rejected+run.Removed > 0 {
		s.Log.Info("synced", "new", run.New, "updated", run.Updated, "rejected", run.Rejected, "removed", run.Removed)
	}
}

// failures describes the parts that are failing. Every run repeats them, also one
// that only served a healthy part, so that the latest run never looks better than the source is.
func (s *scheduler) failures() string {
	var failing []*part
	for _, p := range s.chosen() {
		if p.state.Error != "" {
			failing = append(failing, p)
		}
	}
	if len(failing) == 0 {
		return ""
	}
	name := failing[0].Name
	cause := failing[0].state.Error
	switch {
	case name == "":
		return cause
	case len(failing) == 1:
		return name + ": " + strings.TrimPrefix(cause, name+": ")
	}
	return fmt.Sprintf("%d parts fail, first %s: %s", len(failing), name, cause)
}

// save writes the run, and the parts whose state has changed. A journal that
// cannot be written does not stop the work; the next save makes up for it.
func (s *scheduler) save(ctx context.Context) {
	if s.run != nil {
		s.run.Saved = journalTime(time.Now())
		s.run.Collection = s.Collection
		if slices.ContainsFunc(s.parts, func(p *part) bool { return p.state.Collection != s.Collection }) {
			s.run.Collection = ""
		}
	}
	entry := journal.Entry{Run: s.run, GoneParts: s.gone}
	for _, p := range s.parts {
		// A single pass leaves the plans of a daemon as they are.
		if s.pass == nil {
			p.state.NextRun = s.nextRun(p)
			p.state.Config = s.Config
		}
		p.state.WaitUntil = s.waitUntil(p)
		if p.state != p.saved {
			entry.Parts = append(entry.Parts, p.state)
		}
	}
	if err := journal.Save(ctx, s.lease.Fence(s.handle().System()), entry); err != nil {
		s.Log.Warn("cannot record the run", "error", err)
		return
	}
	s.gone = nil
	for _, p := range s.parts {
		p.saved = p.state
	}
}

func (s *scheduler) nextRun(p *part) time.Time {
	if root := s.root(); root.failures > 0 && !p.due {
		p = root // No part is synced before the source answers again.
	}
	if p.due && p.failures > 0 {
		return journalTime(p.notBefore)
	}
	return journalTime(s.nextTick)
}
