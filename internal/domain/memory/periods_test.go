package memory_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestAValueThatReturnsHasAPeriodForEachTime(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, on graphtest.Store) {
		f := newFixture(t, on, nil)
		sale := fact("$199", 7)
		sale.Expires = day(8)
		rumour := fact("free", 4)
		rumour.Authority = model.Casual
		texts := map[model.ID]string{}
		var last model.ID
		for _, d := range []memory.Input{
			fact("$299", 5), fact("$349", 3), fact("$299", 2),
			fact("$299", 1), rumour, sale, fact("$299", 9),
		} {
			last = f.remember(admin, d).ID
			texts[last] = d.Text
		}
		history, err := f.History(t.Context(), admin, last.String(), nil)
		f.must(err)
		var got []string
		for _, p := range history.Periods {
			period := fmt.Sprint(texts[p.ID], " from ", p.From.Day())
			if !p.Until.IsZero() {
				period += fmt.Sprint(" to ", p.Until.Day())
			}
			got = append(got, period)
		}
		want := []string{"$299 from 1 to 3", "$349 from 3 to 5", "$299 from 5 to 7", "$199 from 7 to 8", "$299 from 9"}
		if !slices.Equal(got, want) {
			t.Errorf("periods = %q, want %q", got, want)
		}
	})
}

func TestAPeriodResumesWhenAUsersOtherFactStopsShadowingIt(t *testing.T) {
	f := newFixture(t, sqlite(t), nil)
	shared := f.remember(admin, fact("$299", 1)).ID
	f.remember(admin, memory.Input{Text: "Free", User: "bob", Observed: day(2), Expires: day(4), Supersedes: []string{shared.String()}})
	history, err := f.History(t.Context(), boundTo("bob"), shared.String(), nil)
	f.must(err)
	if p := history.Periods; len(p) != 2 || !p[0].Until.Equal(day(2)) || !p[1].From.Equal(day(4)) {
		t.Errorf("periods = %+v", p)
	}
}

func TestPastMemoriesAreRecalledOnRequest(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, on graphtest.Store) {
		f := newFixture(t, on, nil)
		f.remember(admin, fact("$299", 1))
		f.remember(admin, fact("$349", 2))
		f.remember(admin, memory.Input{Text: "Sale", Observed: day(3), Expires: day(4)})
		f.remember(agent("other"), memory.Input{Text: "Private sale", Observed: day(3), Expires: day(4), Visibility: "agent"})
		f.expect(admin, memory.Query{}, "$349")
		if got, withheld := f.recall(admin, memory.Query{Past: true}); got != "Sale | $349 | $299" || withheld != 0 {
			t.Errorf("recalled %q, and withheld %d", got, withheld)
		}
	})
}
