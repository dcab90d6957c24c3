package api

import (
	"context"
	"fmt"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skein/skein/internal/server/web"
	"github.com/skein/skein/internal/service"
)

type attachmentInput struct {
	ID         string `path:"id" doc:"An id, or a message_id."`
	Attachment string `path:"attachment" doc:"Its place in the message's attachments, from 1, or its name."`
	Scope
	ForUsers
}

func (s *server) addDownloads() {
	download(s, get("/v1/messages/{id}/raw", "get-raw-message", "Download a mail as it was sent, or a document's file"),
		func(in *messageInput) (Scope, service.Download) { return in.Scope, service.Download{ID: in.ID} })
	download(s, get("/v1/messages/{id}/attachments/{attachment}", "get-attachment", "Download an attachment"),
		func(in *attachmentInput) (Scope, service.Download) {
			return in.Scope, service.Download{ID: in.ID, Attachment: in.Attachment}
		})
}

// download adds an operation whose answer is a file.
func download[In any](s *server, op huma.Operation, asked func(*In) (Scope, service.Download)) {
	op.Description = fmt.Sprintf("It is fetched from where the message was seen, and may have up to %d MiB. "+
		"409 means that no source has it any more, and 403 that it has words which were forgotten, masked or withheld.",
		service.MaxDownload>>20)
	op = withProblems(op)
	op.Responses["200"] = &huma.Response{
		Description: "The file, with its name in Content-Disposition",
		Content:     map[string]*huma.MediaType{web.DownloadType: {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}},
	}
	huma.Register(s.API, op, func(ctx context.Context, in *In) (*huma.StreamResponse, error) {
		session, err := sessionFor(ctx, in)
		if err != nil {
			return nil, s.problem(err)
		}
		scope, wanted := asked(in)
		file, err := session.Download(ctx, service.Request{Collection: scope.Collection}, wanted)
		if err != nil {
			return nil, s.problem(err)
		}
		return &huma.StreamResponse{Body: func(c huma.Context) { web.SendFile(c.SetHeader, c.BodyWriter(), file) }}, nil
	})
}
