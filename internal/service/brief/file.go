package brief

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/service/cursor"
)

// MaxFile is the size of the largest file in an answer. In base64 it is still an image that models take.
const MaxFile = 3 << 20

// File returns a message's raw form or one of its attachments, beside an item that describes it.
// A file of plain text is also the item's text, a page at a time. Only the first page has the file itself.
func File(ctx context.Context, s *service.Session, r Request, asked service.Download) (*Answer, error) {
	asked.MaxBytes = MaxFile
	var file *service.File
	answer, err := compose(ctx, s, "get file", r, func(reads *service.Session) (*material, error) {
		offset, err := cursor.Offset(r.Cursor)
		if err != nil {
			return nil, err
		}
		file, err = reads.Download(ctx, r.Request, asked)
		if err != nil {
			return nil, err
		}
		file.Close() // It is small.
		item := newItem(file.Collection, file.Message, time.Time{})
		item.Source = fmt.Sprintf("file of %d bytes", len(file.Content))
		item.heading = []string{file.Name, file.Type}
		if file.IsText() {
			item.body = strings.ToValidUTF8(string(file.Content[min(offset, len(file.Content)):]), "")
		}
		next := func(_, bytes int) string { return cursor.At(offset+cutAt(item.body, bytes), offset+len(item.body)) }
		return &material{items: []fullItem{item}, page: page{next: next}, collection: file.Collection}, nil
	})
	if err != nil {
		return nil, err
	}
	if r.Cursor == "" {
		answer.File = file
	}
	return answer, nil
}
