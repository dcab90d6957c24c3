package console

import (
	"testing"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/keys"
)

func TestTasksAndBriefsInChromium(t *testing.T) {
	t.Parallel()
	s := onSQLite(t)
	const c = "pottery"
	s.add(c,
		letter("ask", "ben@cafe.example", us, "Could you send me invoice 2041 by Friday?"),
		letter("other", us, "cleo@glazes.example", "Could you check the glaze for invoice 2041? See https://glazes.example/blue"),
		letter("markup", "eve@elsewhere.example", us, "Could you send me "+markup+" for invoice 2041?"),
	)
	s.remember(c, memory.Input{Text: "Invoice 2041 is for 200 mugs."})
	b := s.browse()
	_, secret := s.key(keys.Terms{}, keys.Write, c)
	b.open(200, root+"sign-in")
	b.enter(200, "key", secret)

	b.follow("nav [href$=tasks]")
	b.shows("main", "by Friday?", "ben@cafe.example", "due")
	b.inspect("tasks")
	open := len(b.texts(".task"))
	b.follow(".task button")
	b.shows("main", "The task is closed.")
	b.counts(".task", open-1)
	b.follow(".sentence")
	b.shows(".message:target", "invoice 2041")

	b.follow("nav [href$=entities]")
	b.inspect("entities")
	b.enter(200, "q", "2041")
	b.follow("a.row")
	b.shows("main", "200 mugs", "Open tasks in its threads", "check the glaze")
	b.shows(".fan", "cafe.example", "glazes.example")
	b.inspect("brief")
	b.follow(".fan .is-organization[href]")
	b.shows("main", "This organization is in")

	b.open(200, root+c+"/brief?id=example")
	b.shows("h1", "Which one?")
	b.inspect("choices")
}
