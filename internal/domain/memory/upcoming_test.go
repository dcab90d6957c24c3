package memory_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/testkit/embeddertest"
)

var farAhead = time.Date(2999, 3, 20, 0, 0, 0, 0, time.UTC)

func starting(text string, starts time.Time) memory.Input {
	return memory.Input{Text: text, Subject: "Pro plan", Key: "price", Starts: starts}
}

func (f fixture) get(id model.ID) memory.Memory {
	f.t.Helper()
	m, err := f.Get(f.t.Context(), admin, id.String(), nil)
	f.must(err)
	return m
}

func (f fixture) expectStatus(id model.ID, want memory.Status) {
	f.t.Helper()
	if m := f.get(id); m.Status != want {
		f.t.Fatalf("%q is %s, want %s", m.Text, m.Status, want)
	}
}

// The bubble's clock starts on 1 January 2000, and sleeping in it takes no time.
func TestAFactStartsWithNoWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, sqlite(t), nil)
		const week = 7 * 24 * time.Hour
		began := time.Now()
		old := f.remember(admin, starting("$299", time.Time{}))
		time.Sleep(time.Hour)
		rise := f.remember(admin, starting("$349", began.Add(week)))
		if rise.Status != memory.Upcoming || len(rise.Supersedes) > 0 {
			t.Errorf("the receipt is %+v", rise)
		}
		for _, text := range []string{"", "299", "349"} {
			found, err := f.Recall(t.Context(), admin, memory.Query{Text: text, Limit: 5})
			f.must(err)
			m := found.Memories
			if len(m) != 1 || m[0].ID != old.ID || len(m[0].Upcoming) != 1 || m[0].Upcoming[0].Text != "$349" {
				t.Errorf("%q recalls %+v", text, m)
			}
		}
		f.expect(admin, memory.Query{AsOf: began.Add(week)}, "$349")
		f.expectCount(admin, 1)

		time.Sleep(week)
		f.expect(admin, memory.Query{Text: "299", Limit: 5}, "$349")
		f.expect(admin, memory.Query{AsOf: began.Add(week / 2)}, "$299")
		f.expectStatus(old.ID, memory.Superseded)
		f.expectCount(admin, 1)
		if got, want := f.periods(admin, old.ID), "$299 from 1, $349 from 8"; got != want {
			t.Errorf("the periods are %q, want %q", got, want)
		}
		f.c.Shape()
		f.remember(admin, starting("$399", time.Time{}))
		f.expectCount(admin, 1)
		f.c.Shape()
	})
}

func TestAStartThatMeetsAStrongerValueGoesToReview(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, sqlite(t), nil)
		rise := f.remember(agent("bot"), starting("$349", time.Now().Add(time.Hour)))
		approved := starting("$299", time.Time{})
		approved.Authority = model.Approved
		f.remember(admin, approved)
		time.Sleep(2 * time.Hour)
		waiting, err := f.Waiting(t.Context(), admin)
		f.must(err)
		if len(waiting) != 1 || waiting[0].ID != rise.ID {
			t.Errorf("waiting are %+v", waiting)
		}
		f.expectCount(admin, 1)
		_, err = f.Release(t.Context(), admin, []model.ID{rise.ID})
		f.must(err)
		f.expect(admin, memory.Query{}, "$349")
		f.c.Shape()
	})
}

func TestAnAnnouncementCanBeCorrectedOrCancelled(t *testing.T) {
	f := newFixture(t, sqlite(t), nil)
	first := f.remember(admin, starting("$349", farAhead))
	f.expect(admin, memory.Query{}, "$349") // Nothing is current, so it comes by itself.
	f.remember(admin, fact("$299", 1))
	second := f.remember(admin, starting("$359", farAhead))
	f.expectStatus(first.ID, memory.Superseded)
	f.expect(admin, memory.Query{AsOf: farAhead}, "$359")

	stays := starting("$299", time.Time{})
	stays.Supersedes = []string{second.ID.String()}
	f.remember(admin, stays)
	f.expect(admin, memory.Query{AsOf: farAhead}, "$299")

	never := starting("$1", farAhead)
	never.Expires = day(1)
	_, err := f.Remember(t.Context(), admin, never, lookup.Stored)
	refused(t, usererr.Invalid, err)
}

func TestTheValueThatAStartWillReplaceIsNotOfferedAsSimilar(t *testing.T) {
	f := newFixture(t, sqlite(t), embeddertest.Default(t))
	f.remember(admin, fact("The Pro plan costs $299.", 1))
	loose := f.remember(admin, memory.Input{Text: "The Pro plan's price is $299."})
	similar := f.remember(admin, starting("The Pro plan costs $349.", farAhead)).Similar
	if len(similar) != 1 || similar[0].ID != loose.ID {
		t.Errorf("similar are %+v, want only the memory without a key", similar)
	}
}
