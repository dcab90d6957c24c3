package runner

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/sources/journal"
)

// A part is a unit of scheduling.
type part struct {
	connectors.Stream
	// listed is false for a part that is known only from the journal, which gets no turn.
	listed, due, running bool
	// queued orders the parts that are due. News takes the zero time, and goes first.
	queued    time.Time
	notBefore time.Time
	retry     Retry
	// failures counts the failed turns since the last progress, and hurried the waits that users ended.
	failures, hurried int
	// lastRun is the id of the run in which it last had a turn.
	lastRun string
	// marks are those of the batches since the last success. Only a turn under way adds to them.
	marks map[string]bool
	// restarted holds the streams whose cursors a pass from the start has replaced.
	restarted sync.Map

	state, saved journal.Part
}

func (s *scheduler) newPart(name string) *part {
	return &part{Stream: connectors.Stream{Name: name}, marks: map[string]bool{}, state: journal.Part{Source: s.Name, Name: name}}
}

func (p *part) ready(now time.Time) bool { return p.due && !p.running && !now.Before(p.notBefore) }

// request asks for a turn, at the back of the queue.
func (s *scheduler) request(p *part, trigger string) {
	if !p.due {
		p.due = true
		p.queued = time.Now()
	}
	if s.run == nil {
		s.trigger = cmp.Or(s.trigger, trigger)
	}
}

// hear puts the parts with news at the front of the queue.
func (s *scheduler) hear(news []string) {
	for _, word := range news {
		name, asked := strings.CutPrefix(word, askedMark)
		p := s.parts[max(0, s.indexOf(name))] // An unknown part calls for a new listing.
		switch {
		case !asked && p.state.Permanent && name != "":
			p.notBefore = time.Time{} // The news may be the fix, such as a path that now exists.
		case asked && !s.waitUntil(p).IsZero():
			continue
		case asked && time.Now().Before(p.notBefore):
			p.notBefore = time.Time{}
			p.hurried = p.hurried + 1
		}
		s.request(p, "news")
		p.queued = time.Time{}
	}
}

// waitUntil returns the end of a wait that users cannot cut short, or zero if there is none.
func (s *scheduler) waitUntil(p *part) time.Time {
	if !p.listed {
		p = s.parts[0] // A request for it goes to the root.
	}
	until := s.quietUntil
	if p.hurried >= maxHurried && p.notBefore.After(until) {
		until = p.notBefore
	}
	if !until.After(time.Now()) {
		return time.Time{}
	}
	return stamp(until)
}

func (s *scheduler) indexOf(name string) int {
	return slices.IndexFunc(s.parts, func(p *part) bool { return p.listed && p.Name == name })
}

// adopt makes the parts those of a listing, and asks for a turn for each.
func (s *scheduler) adopt(listed []connectors.Stream) error {
	known := map[string]*part{}
	for _, p := range s.parts[1:] {
		known[p.Name] = p
	}
	s.parts = s.parts[:1]
	for _, stream := range listed {
		p := known[stream.Name]
		delete(known, stream.Name)
		if p == nil {
			p = s.newPart(stream.Name)
		}
		p.Stream = stream
		p.listed = true
		p.state.Collection = cmp.Or(stream.Collection, s.Collection)
		s.parts = append(s.parts, p)
		s.gone = slices.DeleteFunc(s.gone, func(g journal.Part) bool { return g.Name == stream.Name })
	}
	for _, p := range known {
		s.gone = append(s.gone, p.state)
		s.deletions.formerCollections = append(s.deletions.formerCollections, p.state.Collection)
	}
	if s.pass != nil {
		for _, name := range s.pass.Only {
			if !slices.ContainsFunc(listed, func(stream connectors.Stream) bool { return stream.Name == name }) {
				return errNoSuchPart(name, listed)
			}
		}
	}
	for _, p := range s.chosen()[1:] {
		s.request(p, "")
	}
	return nil
}

// chosen returns the root and the parts that this runner is to sync.
func (s *scheduler) chosen() []*part {
	if s.pass == nil || len(s.pass.Only) == 0 {
		return s.parts
	}
	return slices.DeleteFunc(slices.Clone(s.parts), func(p *part) bool { return p.Name != "" && !slices.Contains(s.pass.Only, p.Name) })
}
