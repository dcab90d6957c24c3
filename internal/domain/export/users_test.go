package export_test

import (
	"strings"
	"testing"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/testkit/governtest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestWhatIsAUsersOwnIsNotInTheFirstFormat(t *testing.T) {
	s := openSQLite(t)
	original := governtest.NewCollection(t, s)
	turn := graphtest.Line("turn", 1, "A SECRET.")
	turn.User = "ada"
	turn.Role = "user"
	original.Add(turn, graphtest.Line("line", 2, "For all."))
	original.Remember(memory.Input{Text: "Another SECRET.", User: "ada"})

	exported := exportOf(t, original)
	same(t, "the lines", strings.Count(exported, "\n"), 3)
	for line := range strings.Lines(exported) {
		same(t, "the first format in "+line, strings.Contains(line, `"format":1`), !strings.Contains(line, "SECRET"))
	}
	c := governtest.NewCollection(t, s)
	importInto(t, c, fileOf(t, exported))
	same(t, "the imported turn's user", c.All()[0].User, "ada")
}
