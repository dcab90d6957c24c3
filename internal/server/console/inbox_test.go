package console

import (
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/govern/keys"
)

func TestChromiumShowsWhoseTurnItIsAndWhereToReply(t *testing.T) {
	t.Parallel()
	s := onSQLite(t)
	question := letter("question", "ada@example.com", "shop@example.org", "Where is my order?")
	question.ReplyTo = []connectors.Address{{Address: "desk@example.com"}}
	question.Attachments = []connectors.Attachment{{Name: "receipt.png", Type: "image/png", Size: 812}}
	batch := connectors.Batch{Account: "shop@example.org", Messages: []connectors.Message{question}}
	s.sync("shop", "shop", connectors.Only(batch))
	_, secret := s.key(keys.Terms{}, keys.Read, "shop")
	b := s.browse()
	b.open(200, root+"shop/search")
	b.enter(200, "key", secret)
	b.shows(".row", "unanswered")
	b.inspect("latest-unanswered")
	b.open(200, root+"shop/message?id="+idOf("shop", "question"))
	b.shows("main", "desk@example.com")
}
