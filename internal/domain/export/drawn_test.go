package export_test

import (
	"testing"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/testkit/governtest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestADrawnMemoryComesBackWithTheIDsOfItsNewCollection(t *testing.T) {
	s := openSQLite(t)
	original := governtest.NewCollection(t, s)
	original.Add(graphtest.Mail("offer", "Desks will cost 900."))
	drawn := memory.Drawn{
		Text: "Desks cost 900.", User: "ben", Starts: time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC),
		Quotes:   []memory.Quote{{Message: original.All()[0].ID, Text: "will cost 900"}},
		Entities: []model.Entity{model.NamespaceOf(original.Name()).Entity(model.Topic, "desks")},
	}
	drawing := memory.Drawing{Model: "small", Memories: []memory.Drawn{drawn}}
	results, err := original.MemoryStore().RememberDrawn(t.Context(), governtest.Admin, drawing)
	if err != nil {
		t.Fatal(err)
	}

	c := governtest.NewCollection(t, s)
	importInto(t, c, fileOf(t, exportOf(t, original)))
	want := results[0].Receipt.Memory
	want.Collection = c.Name()
	want.Sources[0].ID = c.All()[0].ID
	want.Entities = []model.Entity{model.NamespaceOf(c.Name()).Entity(model.Topic, "desks")}
	same(t, "the memory", c.AllMemories()[want.ID], want)
}
