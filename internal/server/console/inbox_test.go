package console

import (
	"net/http"
	"strings"
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/govern/keys"
)

func TestThePagesSayWhoseTurnItIsAndWhereToReply(t *testing.T) {
	s := onSQLite(t)
	collection := s.NewCollection(t).Name()
	question := letter("question", "ada@example.com", "shop@example.org", "Where is my order?")
	question.ReplyTo = []connectors.Address{{Address: "desk@example.com"}}
	s.sync(collection, "shop", connectors.Only(connectors.Batch{Account: "shop@example.org", Messages: []connectors.Message{question}}))
	token := s.token(keys.Terms{}, keys.Read, collection)
	for page, want := range map[string]string{
		"search": ">unanswered<", "message?id=" + idOf(collection, "question"): "desk@example.com",
	} {
		if body := s.send(token, http.MethodGet, addressOf(collection)+page, nil).Body.String(); !strings.Contains(body, want) {
			t.Errorf("%s lacks %s:\n%s", page, want, body)
		}
	}
}
