package brief

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/messagejson"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/service/cursor"
)

// Search returns the related memories, and then the best hit of each result.
func Search(ctx context.Context, s *service.Session, r Request, q search.Query) (*Answer, error) {
	return compose(ctx, s, "search", r, func(reads *service.Session) (*material, error) {
		found, err := reads.Search(ctx, r.Request, q)
		if err != nil {
			return nil, err
		}
		m := &material{items: memoryItems("memory", found.Memories)}
		memories := len(m.items)
		for _, result := range found.Results {
			m.items = append(m.items, resultItem(result))
		}
		m.page = page{minBytes: minPassageBytes, next: func(shown, _ int) string {
			results := shown - memories
			switch {
			case results == len(found.Results), len(found.Results) == 0:
				return found.NextCursor
			case results <= 0:
				return found.StartCursor
			}
			return found.Results[results-1].Cursor
		}}
		m.addSearchState(found)
		return m, nil
	})
}

// Message returns a whole message, quotes included, a page of its text at a time.
func Message(ctx context.Context, s *service.Session, r Request, id string) (*Answer, error) {
	return compose(ctx, s, "get message", r, func(reads *service.Session) (*material, error) {
		m, err := reads.Message(ctx, r.Request, id)
		if err != nil {
			return nil, err
		}
		offset, err := cursor.Offset(r.Cursor)
		if err != nil {
			return nil, err
		}
		text := wholeText(m.Message)
		item := messageItem(m.Collection, m.Message)
		item.body = strings.ToValidUTF8(text[min(offset, len(text)):], "")
		next := func(_, bytes int) string { return cursor.At(offset+cutAt(item.body, bytes), offset+len(item.body)) }
		return &material{items: []fullItem{item}, page: page{next: next}, collection: m.Collection}, nil
	})
}

// wholeText has a message's recipients and attachments too, so that they are paged with its text.
// There may be hundreds of them.
func wholeText(m messagejson.Message) string {
	var text strings.Builder
	for _, a := range m.To {
		text.WriteString("To: " + nameOf(a) + "\n")
	}
	for _, a := range m.Cc {
		text.WriteString("Cc: " + nameOf(a) + "\n")
	}
	for _, a := range m.ReplyTo {
		text.WriteString("Reply-To: " + nameOf(a) + "\n")
	}
	for i, a := range m.Attachments {
		size := fmt.Sprintf(", %d bytes", a.Size)
		if a.Size == 0 { // The source may not have said.
			size = ""
		}
		fmt.Fprintf(&text, "Attached: %s (file %d%s)\n", strings.TrimSuffix(cmp.Or(a.Name, a.Type)+"; "+a.Note, "; "), i+1, size)
	}
	text.WriteString("\n" + m.Text)
	for _, a := range m.Attachments {
		if a.Text != "" {
			text.WriteString("\n\nText of " + cmp.Or(a.Name, a.Type) + ":\n" + a.Text)
		}
	}
	return text.String()
}

// messageItem shows a message's own text.
func messageItem(collection string, m messagejson.Message) fullItem {
	item := newItem(collection, m.ID, m.Date)
	item.setReplyIDs(m.MessageID, messagejson.ProviderIDs(m.Sightings))
	item.heading = []string{nameOf(m.From), cmp.Or(m.Subject, m.Conversation)}
	item.body = strings.TrimSpace(cmp.Or(m.OwnText, m.Text))
	details := model.Details{Sightings: m.Sightings}
	item.Source = origin(m.Kind, details.Sources())
	item.addWarnings(m.Flags, m.Notes)
	return item
}

// openingItem shows how a message begins.
func openingItem(collection string, m *model.Message) fullItem {
	item := messageItem(collection, messagejson.MessageOf(m))
	item.body = search.Opening(m)
	return item
}

// resultItem shows the passage of a result's best hit.
func resultItem(r search.Result) fullItem {
	hit := r.Hits[0]
	item := newItem(r.Collection, hit.ID, hit.Date)
	item.setReplyIDs(hit.MessageID, hit.ProviderIDs)
	item.ThreadSize = r.MessageCount
	item.Source = origin(cmp.Or(hit.Service, hit.Kind), hit.Sources)
	item.heading = []string{nameOf(hit.From), r.Subject}
	item.body = hit.Passage
	item.alsoShows = hit.Shown()[1:]
	item.addWarnings(hit.Flags, hit.Notes)
	if hit.Matched != search.FiltersAlone {
		item.Matched = string(hit.Matched)
	}
	if hit.Quoted {
		item.Why = "the match is in what it quotes"
	} else if hit.Attachment != "" {
		item.Why = "the match is in an attachment"
		item.heading = append(item.heading, hit.Attachment)
	}
	if later := hit.Correction; later != nil {
		item.Why = strings.TrimPrefix(item.Why+"; may be corrected later", "; ")
		item.body += "\n(later) " + later.Text
		item.addWarnings(later.Flags, later.Notes)
	}
	// The chat lines around a hit come last in its body, so that they are cut first.
	item.addLines("before", hit.Before)
	item.addLines("after", hit.After)
	return item
}

func (f *fullItem) addLines(when string, lines []search.Line) {
	for _, line := range lines {
		f.body += "\n(" + when + ") " + cmp.Or(line.From.Name, line.From.Address) + ": " + line.Text
		f.addWarnings(line.Flags, line.Notes)
	}
}

// origin says what a message is and where it came from, as in "email work".
func origin(kind string, sources []string) string {
	return strings.Join(append([]string{kind}, sources...), " ")
}
