package console

import (
	"net/http"
	"strings"
	"testing"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/service"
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

func TestAUsersOwnShowOnlyWhenTheUserIsNamed(t *testing.T) {
	s := onSQLite(t)
	c := s.NewCollection(s).Name()
	fact := s.remember(c, memory.Input{Text: "Prefers MARKER.", User: "u1"})
	turns := service.Turns{User: "u1", Session: "trip", Turns: []service.Turn{{Role: "user", Content: "Book the MARKER ferry."}}}
	_, err := s.service.OpenLocal(c).StoreTurns(s.Context(), "", turns)
	s.must(err)
	turn := s.Named(s, c).All()[0].ID.String()
	plain := s.token(keys.Terms{}, keys.Read, c)
	another := s.token(keys.Terms{User: "u2"}, keys.Read, c)
	for _, tc := range []struct {
		page, query string
		shows       bool
	}{
		{"memories", "", false},
		{"memories", "user=u1", true},
		{"memory", "id=" + fact, true},
		{"search", "q=ferry&mode=keyword", false},
		{"search", "q=ferry&mode=keyword&user=u1", true},
		{"thread", "id=" + turn, true},
	} {
		shows := func(token string) bool {
			return strings.Contains(s.send(token, http.MethodGet, addressOf(c)+tc.page+"?"+tc.query, nil).Body.String(), "MARKER")
		}
		if shows(plain) != tc.shows || shows(another) {
			t.Errorf("%s?%s shows it to a plain key: %v; to another user's: %v", tc.page, tc.query, shows(plain), shows(another))
		}
	}
}
