package brief

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/service/cursor"
)

// listedRecipients is how many recipients the item of a thread names.
const listedRecipients = 3

// Thread returns a thread's messages, oldest first, without their quotes.
func Thread(ctx context.Context, s *service.Session, r Request, id string) (*Answer, error) {
	return compose(ctx, s, "get thread", r, func(reads *service.Session) (*material, error) {
		t, err := reads.Thread(ctx, r.upTo(service.All), id)
		if err != nil {
			return nil, err
		}
		slices.SortStableFunc(t.Messages, func(a, b lookup.Reply) int { return a.Date.Compare(b.Date) })
		m, err := fromCursor(threadItems(t), r.Cursor, service.MaxLimit, minMessageBytes)
		if err != nil {
			return nil, err
		}
		m.describeThread(t)
		return m, nil
	})
}

// ThreadFromEnd is [Thread] with the newest message first.
func ThreadFromEnd(ctx context.Context, s *service.Session, r Request, id string) (*Answer, error) {
	return compose(ctx, s, "get thread", r, func(reads *service.Session) (*material, error) {
		request := r.Request
		request.Limit = service.MaxLimit
		t, err := reads.ThreadFromEnd(ctx, request, id)
		if err != nil {
			return nil, err
		}
		next := func(shown, _ int) string {
			if shown == 0 || shown == len(t.Messages) {
				return t.NextCursor
			}
			lastShown := t.Messages[shown-1]
			return cursor.After(lastShown.Date, lastShown.ID)
		}
		m := &material{items: threadItems(t), page: page{minBytes: minMessageBytes, next: next}}
		m.describeThread(t)
		return m, nil
	})
}

func threadItems(t *service.Thread) []fullItem {
	items := make([]fullItem, len(t.Messages))
	for i, reply := range t.Messages {
		items[i] = messageItem(t.Collection, reply.Message)
	}
	return items
}

func (m *material) describeThread(t *service.Thread) {
	if len(m.items) > 0 {
		m.items[0].ThreadSize = t.MessageCount
	}
	m.Notice = t.Notice
	m.collection = t.Collection
}

// Threads returns the latest message of each recent thread.
func Threads(ctx context.Context, s *service.Session, r Request, query string) (*Answer, error) {
	return compose(ctx, s, "list threads", r, func(reads *service.Session) (*material, error) {
		list, err := reads.Threads(ctx, r.Request, query)
		if err != nil {
			return nil, err
		}
		items, err := summaryItems(ctx, reads, r.Collection, list.Threads)
		if err != nil {
			return nil, err
		}
		next := func(shown, _ int) string {
			if shown == 0 || shown == len(items) {
				return list.NextCursor
			}
			return list.Threads[shown-1].Cursor
		}
		m := &material{items: items, page: page{minBytes: minPassageBytes, next: next}}
		m.Notice = list.Notice
		return m, nil
	})
}

// summaryItems returns an item for each thread. It shows the message that gives the thread its state, if
// there is one, since an agent has to answer a customer's question and not the automatic receipt for it.
func summaryItems(
	ctx context.Context, reads *service.Session, collection string, threads []service.ThreadSummary,
) ([]fullItem, error) {
	var earlier []model.ID
	for _, t := range threads {
		if t.State != "" && t.StateID != t.LatestID {
			earlier = append(earlier, t.StateID)
		}
	}
	loaded, err := reads.MessagesByID(ctx, collection, earlier)
	if err != nil {
		return nil, err
	}
	items := make([]fullItem, len(threads))
	for i, t := range threads {
		m := cmp.Or(loaded[t.StateID], t.Latest)
		item := openingItem(t.Collection, m)
		item.ThreadSize = t.MessageCount
		item.To = someAddresses(slices.Concat(m.To, m.Cc))
		item.State = string(t.State)
		item.HasAttachments = t.HasAttachments
		if m != t.Latest {
			item.Why = "last to ask or answer; the thread's latest message does neither"
		}
		items[i] = item
	}
	return items, nil
}

// someAddresses returns the first few addresses, and then how many are left out.
func someAddresses(recipients []model.Address) []string {
	listed := first(plainAddresses(recipients), listedRecipients)
	if left := len(recipients) - len(listed); left > 0 {
		return append(listed, fmt.Sprintf("%d more", left))
	}
	return listed
}

// plainAddresses returns the addresses that may stand outside the delimiters. Names never may.
func plainAddresses(recipients []model.Address) (addresses []string) {
	for _, a := range recipients {
		if isPlainAddress(a.Address) {
			addresses = append(addresses, a.Address)
		}
	}
	return addresses
}
