package extract

import (
	"maps"
	"slices"
	"testing"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/testkit/governtest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestARolledBackRunIsDrawnAgainOnlyOnRequest(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, st graphtest.Store) {
		s := newSite(t, st, facts...)
		s.Add(mail("a", 2, fee), mail("b", 1, term))
		first := s.run(1)
		same(t, "the stop", first.Stopped, AtLimit)
		s.run(0)
		plan, err := forget.Rollback(t.Context(), s.Handle(), s, governtest.Admin, forget.Undo{Run: first.Run})
		s.must(err)
		_, err = plan.Run(t.Context())
		s.must(err)
		s.Add(mail("a2", 3, "Agreed, and the keys follow.", "a"))
		s.sends("Agreed, and the keys follow.")
		s.remembers("current : "+term, "held : "+fee)

		_, err = Again(t.Context(), s, first.Run)
		s.must(err)
		s.sends(fee)
		isBack := func(m memory.Memory) bool { return m.Text == fee && m.Status == memory.Current }
		same(t, "the fact is back", slices.ContainsFunc(slices.Collect(maps.Values(s.AllMemories())), isBack), true)
	})
}
