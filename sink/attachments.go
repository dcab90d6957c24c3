package sink

import (
	"context"
	"fmt"
	"strings"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/extract"
	"github.com/skein/skein/internal/model"
)

// attach gives m its attachments, with the text of those that can be read. What
// cannot is noted, and never fails the message.
func attach(ctx context.Context, m *model.Message, attachments []connectors.Attachment) {
	for _, in := range attachments {
		a := model.Attachment{Name: clean(in.Name), Type: clean(in.Type), Size: in.Size}
		switch {
		case in.Content == nil && (a.Size == 0 || isMedia(a.Type)):
		case !extract.Supported(a.Name, a.Type):
			a.Note = "its format is not read"
		case in.Content != nil:
			text, err := extract.Text(ctx, a.Name, a.Type, in.Content)
			if err != nil {
				a.Note = clean(err.Error())
			}
			a.Digest = m.Attach(text)
		case in.Size > extract.MaxBytes:
			a.Note = fmt.Sprintf("larger than %d MiB", extract.MaxBytes>>20)
		default:
			a.Note = "the source gave its name only"
		}
		m.Attachments = append(m.Attachments, a)
	}
}

func isMedia(mediaType string) bool {
	family, _, _ := strings.Cut(mediaType, "/")
	return family == "image" || family == "audio" || family == "video"
}
