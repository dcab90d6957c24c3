package console

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/messagejson"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service"
)

// A messagePage shows one message whole, with the text of its attachments.
type messagePage struct {
	*service.Message
	Body  *body
	Files []file
}

type file struct {
	messagejson.Attachment
	// Number counts from 1.
	Number int
	Body   *body
}

func download(ctx context.Context, v *visit) (any, error) {
	asked := service.Download{ID: v.field("id"), Attachment: v.field("attachment")}
	file, err := v.Download(ctx, service.Request{Collection: v.collection}, asked)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func showMessage(ctx context.Context, v *visit) (any, error) {
	m, err := v.Message(ctx, service.Request{Collection: v.collection}, v.field("id"))
	if err != nil {
		return nil, err
	}
	return v.messagePage(m), nil
}

func (v *visit) messagePage(m *service.Message) messagePage {
	terms := highlighterOf(v.field("q"))
	place := v.place()
	page := messagePage{Message: m, Body: bodyOf(m.Text, terms, model.Span{}, 0)}
	for i, a := range m.Attachments {
		var passage model.Span
		if i == place.Attachment {
			passage = spanIn(place, search.InAttachment)
		}
		page.Files = append(page.Files, file{Attachment: a, Number: i + 1, Body: bodyOf(a.Text, terms, passage, 0)})
	}
	return page
}
