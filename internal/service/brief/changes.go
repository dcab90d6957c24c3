package brief

import (
	"cmp"
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/service"
)

// defaultChanges is more than the default budget holds, so that the budget decides the size of a page.
const defaultChanges = 30

// Changes returns what is new, with the sender, subject and opening of each message.
func Changes(ctx context.Context, s *service.Session, r Request, q service.ChangeQuery) (*Answer, error) {
	r.Limit = min(cmp.Or(r.Limit, defaultChanges), service.MaxLimit)
	return compose(ctx, s, "list changes", r, func(reads *service.Session) (*material, error) {
		list, err := reads.Changes(ctx, r.Request, q)
		if err != nil {
			return nil, err
		}
		var ids []model.ID
		for _, c := range list.Changes {
			if c.HasMessage() {
				ids = append(ids, c.ID)
			}
		}
		messages, err := reads.MessagesByID(ctx, r.Collection, ids)
		if err != nil {
			return nil, err
		}
		m := &material{page: page{minBytes: minPassageBytes, more: list.More}}
		for _, c := range list.Changes {
			m.items = append(m.items, changeItem(c, messages[c.ID]))
		}
		// Each cursor is made once. Another for the same place could cost more tokens than the one that was measured.
		cursors := map[int]string{}
		m.page.next = func(shown, _ int) string {
			if cursors[shown] == "" {
				cursors[shown] = list.CursorAfter(shown)
			}
			return cursors[shown]
		}
		m.Notice = list.Notice
		return m, nil
	})
}

// changeItem shows how a change's message or memory begins, if it has one to show.
func changeItem(c service.Change, message *model.Message) fullItem {
	why := string(c.Type)
	switch {
	case c.HasMessage() && message != nil:
		item := openingItem(c.Collection, message)
		item.Why = why
		return item
	case c.Memory != nil && c.Memory.Status != memory.Held && c.Memory.Status != memory.InReview:
		return memoryItem(why, *c.Memory)
	}
	item := newItem(c.Collection, c.ID, c.Time)
	item.Why = why
	if c.Status != "" {
		item.Why += "; " + c.Status
	}
	return item
}
