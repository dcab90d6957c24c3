package sink_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/domain/export"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestNotesAreStoredExportedAndRestored(t *testing.T) {
	const note = "the end of the text was left out"
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		original := s.NewCollection(t)
		noted := graphtest.Mail("a", "The rent is")
		noted.Notes = []string{note}
		original.Add(noted)
		equal(t, "stored notes", strings.Join(original.All()[0].Notes, "|"), note)

		var exported bytes.Buffer
		if err := export.Write(t.Context(), original, &exported, func(int) {}); err != nil {
			t.Fatal(err)
		}
		restored := s.NewCollection(t)
		restored.Add(connectors.Message{Kind: connectors.Email, ID: "a", Export: exported.Bytes()})
		equal(t, "restored notes", strings.Join(restored.All()[0].Notes, "|"), note)
	})
}

func TestANoteAloneEditsAMessage(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		line := graphtest.Line("a", 0, "The rent is")
		c.Add(line)
		line.Notes = []string{"the end of the text was left out"}
		equal(t, "updated", c.Add(line).Updated, 1)
	})
}
