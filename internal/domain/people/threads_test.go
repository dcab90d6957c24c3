package people_test

import (
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestAChatSenderIsFoundWhateverTheirName(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		names := []string{"🦊", "Jo.B", "Tom @ Work", "Kim <3", "R2:D2", "+49 151 5550100", "~ 李雷"}
		for day, name := range names {
			line := graphtest.Line(name, day*24*60, "Hello.")
			line.From = connectors.Address{Name: name}
			c.Add(line)
		}
		list, err := people.LoadList(t.Context(), c)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range names {
			p, _, err := list.One(name)
			if err != nil {
				t.Error(err)
				continue
			}
			overview, err := list.Overview(t.Context(), p)
			if err != nil || len(overview.Threads) != 1 {
				t.Errorf("the overview of %s is %+v, %v", name, overview, err)
			}
			threads, err := list.Threads(t.Context(), p, 10)
			if err != nil || len(threads) != 1 {
				t.Errorf("the threads of %s are %+v, %v", name, threads, err)
			}
		}
	})
}
