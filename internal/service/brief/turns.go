package brief

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/service"
)

// citedTurns is how many of a request's last turns the answer names. A whole history would not fit.
const citedTurns = 4

// StoreTurns adds turns to a session, and answers with the ids of the last few, which a memory can cite.
func StoreTurns(ctx context.Context, s *service.Session, collection string, in service.Turns) (*Answer, error) {
	receipt, err := s.StoreTurns(ctx, collection, in)
	if err != nil {
		return nil, err
	}
	var items []fullItem
	for i, turn := range receipt.Turns {
		if turn.ID == model.None {
			continue
		}
		item := newItem(receipt.Collection, turn.ID, in.Turns[i].Date)
		item.heading = []string{in.Turns[i].Role}
		item.body = shorten(in.Turns[i].Content, minPassageBytes)
		items = append(items, item)
	}
	answer := singlePage(last(items, citedTurns))
	answer.Notice = receipt.Describe()
	return answer, nil
}
