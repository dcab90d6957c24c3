package check_test

import (
	"context"
	"strings"
	"testing"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/ops/check"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestFindsDamage(t *testing.T) {
	// a is alone, b answers the absent x, and c answers b.
	cases := map[string]func(a, b, c *model.Message) model.Changeset{
		"its reply edge": func(_, _, c *model.Message) model.Changeset {
			return model.Changeset{Moves: []model.Move{{ID: c.ID, Placement: model.Placement{Thread: c.Thread}}}}
		},
		"its claims give": func(a, _, c *model.Message) model.Changeset {
			c.Thread = a.Thread
			return model.Changeset{Moves: []model.Move{{ID: c.ID, Placement: c.Placement}}}
		},
		"count or date": func(a, _, _ *model.Message) model.Changeset {
			return model.Changeset{Threads: []model.Thread{{ID: a.Thread, Count: 9}}}
		},
		"would not find it": func(_, b, _ *model.Message) model.Changeset {
			return model.Changeset{Records: []model.Record{{Kind: model.AnchorRecord, Key: b.Parent.String()}}}
		},
		"its key gives": func(a, _, _ *model.Message) model.Changeset {
			a.Variant = "v"
			return model.Changeset{Writes: []model.Write{{Message: a}}}
		},
		"placeholder": func(a, _, _ *model.Message) model.Changeset {
			return model.Changeset{Placeholders: []model.Placeholder{{ID: model.ChunkID(a.ID, ""), MessageID: "stray"}}}
		},
	}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		for want, damage := range cases {
			t.Run(want, func(t *testing.T) {
				c := s.NewCollection(t)
				c.Add(graphtest.Mail("a", "a"), graphtest.Mail("b", "b", "x"), graphtest.Mail("c", "c", "b"))
				all := c.All()
				changes := damage(all[0], all[1], all[2])
				if err := c.Update(t.Context(),
					func(context.Context, store.Reader) (*model.Changeset, error) { return &changes, nil }); err != nil {
					t.Fatal(err)
				}
				faults, err := check.Collection(t.Context(), c, func(int) {})
				if err != nil || !strings.Contains(strings.ToLower(strings.Join(faults, "\n")), want) {
					t.Errorf("faults = %q, %v; want one with %q", faults, err, want)
				}
			})
		}
	})
}
