package memory_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestAStatedMemoryNamesTheEntitiesInItsText(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, db graphtest.Store) {
		f := newFixture(t, db, nil)
		m := f.remember(admin, memory.Input{Text: "Invoice INV-20931 is paid."})
		if len(m.Entities) != 1 || m.Entities[0].Kind != model.Reference {
			t.Fatalf("the entities are %+v", m.Entities)
		}
		naming := memory.Query{Entity: m.Entities[0].ID, Limit: 5}
		f.expect(admin, naming, m.Text)
		_, err := f.Update(t.Context(), admin, m.ID.String(), memory.Change{Text: "Invoice INV-20932 is paid."})
		f.must(err)
		f.expect(admin, naming, "")
		f.c.Shape()

		f.edit(func(e *memory.Edit) {
			e.Redact(admin, m.ID, func(text string) string { return strings.ReplaceAll(text, "INV-20932", "[forgotten]") })
		})
		keeper := admin
		keeper.Vault = true
		secret := f.remember(keeper, memory.Input{Text: "Reset it at https://example.com/reset/4711", Type: memory.Vault})
		if left := slices.Concat(f.get(m.ID).Entities, secret.Entities); len(left) > 0 {
			t.Errorf("a redacted memory and a secret name %+v", left)
		}
	})
}
