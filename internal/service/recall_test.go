package service

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestPagesOfALargeRecallShowEachMemoryOnce(t *testing.T) {
	const count = 300
	words := strings.Fields("glaze kiln cobalt oxide")
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		session := sessionWith(newService(s), keys.Terms{Rate: 1 << 30}, s.NewCollection(t).Name()+"=write")
		random := rand.New(rand.NewPCG(1, 2))
		inputs := make([]memory.Input, count)
		for i := range inputs {
			inputs[i].Text = fmt.Sprint("glaze ", words[random.IntN(len(words))], " ", i)
		}
		written, err := session.RememberAll(t.Context(), "", inputs)
		if err != nil {
			t.Fatal(err)
		}
		// The index knows nothing of feedback, so these rank high only once a recall is deep enough to score them.
		for _, result := range written.Results[:30] {
			if _, err := session.Feedback(t.Context(), "", result.Memory.ID.String(), true); err != nil {
				t.Fatal(err)
			}
		}

		shown := map[model.ID]bool{}
		for r := (Request{Limit: 20}); ; {
			page, err := session.Recall(t.Context(), r, memory.Query{Text: strings.Join(words, " ")})
			if err != nil {
				t.Fatal(err)
			}
			for _, m := range page.Memories {
				if shown[m.ID] {
					t.Fatalf("%q is on two pages", m.Text)
				}
				shown[m.ID] = true
			}
			if page.NextCursor == "" {
				break
			}
			r.Cursor = page.NextCursor
		}
		if len(shown) != count {
			t.Errorf("the pages show %d of %d memories", len(shown), count)
		}
	})
}
