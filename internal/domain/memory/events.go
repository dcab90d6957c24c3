package memory

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
)

// An event is an assertion that counts.
type event struct {
	*assertion
	of *record
	// effective is when it takes effect, which is no earlier than it was observed.
	effective time.Time
	// origin is [assertion.origin]. rank orders the origins of one moment, and a stated fact comes last.
	origin string
	rank   int
	phase  phase
}

// An assertion that was observed before its memory starts is two events, and any other is one.
type phase int

const (
	immediate phase = iota
	announcement
	start
)

// events returns, in order, the assertions that count and were observed by a moment, of the
// memories that an agent sees. It has the starts of the memories that pass a test.
func (snap *snapshot) events(agent string, asOf time.Time, started func(*record) bool) []event {
	var events []event
	for _, r := range snap.all {
		if !snap.usable[r.ID] || r.Private && r.Owner != agent {
			continue
		}
		for i, a := range r.Assertions {
			if snap.counts(a) {
				e := event{assertion: &r.Assertions[i], of: r, effective: a.Observed, origin: a.origin(), rank: math.MaxInt}
				events = append(events, e)
			}
		}
	}
	rankSenders(events)
	if !asOf.IsZero() {
		events = slices.DeleteFunc(events, func(e event) bool { return e.effective.After(asOf) })
	}
	return withStarts(inEffectOrder(events), started)
}

// inEffectOrder orders events as they were observed, but none before what it names as superseded.
func inEffectOrder(events []event) []event {
	slices.SortStableFunc(events, func(x, y event) int { return x.Time.Compare(y.Time) })
	lastEffective := map[model.ID]time.Time{}
	users := map[model.ID]string{}
	for i := range events {
		e := &events[i]
		for _, id := range e.Supersedes {
			if users[id] == e.of.User {
				e.effective = later(e.effective, lastEffective[id])
			}
		}
		lastEffective[e.of.ID] = later(lastEffective[e.of.ID], e.effective)
		users[e.of.ID] = e.of.User
	}
	slices.SortStableFunc(events, func(x, y event) int {
		order := cmp.Or(x.effective.Compare(y.effective), cmp.Compare(x.rank, y.rank))
		if order == 0 && x.origin != "" {
			order = x.Observed.Compare(y.Observed)
		}
		return cmp.Or(order, x.Time.Compare(y.Time), model.CompareIDs(x.of.ID, y.of.ID))
	})
	return events
}

// withStarts turns the ordered events that precede their memory's start into announcements, and adds the starts.
func withStarts(events []event, started func(*record) bool) []event {
	var starts []event
	for i, e := range events {
		if !e.of.Starts.After(e.effective) {
			continue
		}
		events[i].phase = announcement
		if started(e.of) {
			e.phase = start
			e.effective = e.of.Starts
			starts = append(starts, e)
		}
	}
	if len(starts) == 0 {
		return events
	}
	events = append(starts, events...) // What is observed at the moment of a start was said after its announcement.
	slices.SortStableFunc(events, func(x, y event) int { return x.effective.Compare(y.effective) })
	return events
}

const (
	// Messages that one run brings within backfillSpan came in no telling order.
	backfillSpan = time.Hour
	// A message that is seen within liveDelay of its date shows that its source had caught up.
	liveDelay = 15 * time.Minute
)

// rankSenders keeps a sender from taking a fact over with a false date. It ranks the senders of each
// fact in the order in which Skein first saw their messages, and lets no sender's word take
// effect before the first word of a sender who ranks higher.
func rankSenders(events []event) {
	byFact := map[string][]*event{}
	for i := range events {
		e := &events[i]
		if e.origin != "" {
			fact := e.of.factOrID()
			byFact[fact] = append(byFact[fact], e)
		}
	}
	for _, drawn := range byFact {
		sortByArrival(drawn)
		ranks := map[string]int{}
		floors := []time.Time{{}}
		for _, e := range drawn {
			rank, known := ranks[e.origin]
			if !known {
				rank = len(ranks)
				ranks[e.origin] = rank
				floors = append(floors, later(floors[rank], e.Observed))
			}
			e.rank = rank
			e.effective = later(e.Observed, floors[rank])
		}
	}
}

// sortByArrival orders drawn events as their messages arrived, and those of one backfill by date.
func sortByArrival(drawn []*event) {
	slices.SortFunc(drawn, func(x, y *event) int {
		return cmp.Or(x.Drawn.Seen.Compare(y.Drawn.Seen), x.Observed.Compare(y.Observed), cmp.Compare(x.origin, y.origin))
	})
	for len(drawn) > 0 {
		first := drawn[0].Drawn
		n := 1
		for n < len(drawn) && first.SeenIn != "" && drawn[n].Drawn.SeenIn == first.SeenIn {
			previous := drawn[n-1]
			wasLive := previous.Drawn.Seen.Sub(previous.Observed) < liveDelay && previous.Observed.Before(previous.Drawn.Seen)
			if wasLive || drawn[n].Drawn.Seen.Sub(first.Seen) > backfillSpan {
				break
			}
			n++
		}
		slices.SortFunc(drawn[:n], func(x, y *event) int {
			return cmp.Or(x.Observed.Compare(y.Observed), cmp.Compare(x.origin, y.origin))
		})
		drawn = drawn[n:]
	}
}
