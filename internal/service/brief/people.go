package brief

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/service/cursor"
)

// People returns those whom query fits. If that is one person, their recent threads and contacts follow.
func People(ctx context.Context, s *service.Session, r Request, query string) (*Answer, error) {
	return compose(ctx, s, "people", r, func(reads *service.Session) (*material, error) {
		offset, err := cursor.Offset(r.Cursor)
		if err != nil {
			return nil, err
		}
		list, overview, err := reads.WhoIs(ctx, r.upTo(offset+service.MaxLimit+1), query)
		if err != nil {
			return nil, err
		}
		var items []fullItem
		for _, p := range list.People {
			items = append(items, personItem(p.Collection, "person", p.Person))
		}
		if overview != nil {
			threads, err := threadTitleItems(ctx, reads, overview.Collection, overview.Threads)
			if err != nil {
				return nil, err
			}
			items = slices.Concat(items, threads, relatedPeopleItems(overview))
		}
		return fromCursor(items, r.Cursor, service.MaxLimit, minMessageBytes)
	})
}

func personItem(collection, why string, p *people.Person) fullItem {
	var handles []string
	for _, h := range p.Handles {
		handles = append(handles, cmp.Or(h.Address, h.Name))
	}
	item := newItem(collection, p.ID, time.Time{})
	item.Why = fmt.Sprintf("%s; messages: %d", why, p.Messages)
	item.heading = []string{p.Name}
	item.body = strings.Join(handles, ", ")
	return item
}

// threadTitleItems shows the title of each thread, with the warnings
// of the messages that the title is made from.
func threadTitleItems(
	ctx context.Context, reads *service.Session, collection string, threads []people.Thread,
) ([]fullItem, error) {
	openings, err := reads.Openings(ctx, collection, people.ThreadIDs(threads))
	if err != nil {
		return nil, err
	}
	var ids []model.ID
	for _, t := range threads {
		ids = append(ids, t.LatestID, openings[t.ThreadID].ID)
	}
	messages, err := reads.MessagesByID(ctx, collection, ids)
	if err != nil {
		return nil, err
	}
	items := make([]fullItem, len(threads))
	for i, t := range threads {
		item := newItem(collection, t.LatestID, t.Date)
		item.Why = "recent thread"
		item.body = openings.Title(t.ThreadID, t.Subject)
		if latest := messages[t.LatestID]; latest != nil {
			item.addWarnings(latest.Flags, latest.Notes)
		}
		if opener := messages[openings[t.ThreadID].ID]; opener != nil {
			item.addWarnings(opener.Flags, opener.Notes)
			item.alsoShows = []model.ID{opener.ID}
		}
		items[i] = item
	}
	return items, nil
}

func contactItems(collection string, contacts []people.Contact) (items []fullItem) {
	for _, contact := range contacts {
		item := newItem(collection, contact.ID, time.Time{})
		item.Why = fmt.Sprintf("contact; shared recent threads: %d", contact.Threads)
		item.body = nameOf(contact.Address)
		items = append(items, item)
	}
	return items
}

// relatedPeopleItems shows a person's contacts, and the others with the same name.
func relatedPeopleItems(p *service.PersonOverview) []fullItem {
	items := contactItems(p.Collection, p.Contacts)
	for _, other := range p.Namesakes {
		items = append(items, personItem(p.Collection, "same name, not known to be the same person", other))
	}
	return items
}
