package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/service/brief"
)

// rawForm is the value of the argument "file" that asks for the message itself.
const rawForm = "raw"

type messageArguments struct {
	ID   string   `json:"id" jsonschema:"An item's id, or a Message-ID"`
	File fileName `json:"file,omitempty" jsonschema:"Get a file instead, up to 3 MiB: an attachment's number or name, or raw for the mail as sent"`
	paging
}

// A fileName is a string, though a model may well send a number.
type fileName string

func (f *fileName) UnmarshalJSON(raw []byte) error {
	var number json.Number
	if json.Unmarshal(raw, &number) == nil {
		*f = fileName(number)
		return nil
	}
	return json.Unmarshal(raw, (*string)(f))
}

func getMessage(ctx context.Context, session *service.Session, in messageArguments) (*brief.Answer, error) {
	switch in.File {
	case "":
		return brief.Message(ctx, session, in.request(0), in.ID)
	case rawForm:
		return brief.File(ctx, session, in.request(0), service.Download{ID: in.ID})
	}
	return brief.File(ctx, session, in.request(0), service.Download{ID: in.ID, Attachment: string(in.File)})
}

// imageTypes are those that models look at. The bytes decide, since a host refuses an image of another type than stated.
var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// inertType matches the claimed types that are passed on. A host might render HTML, SVG or XML.
var inertType = regexp.MustCompile(`^(application/(pdf|zip|json|msword|vnd\.(ms-|openxmlformats-|oasis\.)[a-z.-]{1,60})|` +
	`text/(plain|csv|calendar)|message/rfc822|(audio|video)/[a-z0-9.-]{1,20})$`)

// filesIn returns the content that goes with an answer's JSON.
func filesIn(answer any) []mcp.Content {
	a, ok := answer.(*brief.Answer)
	if !ok || a.File == nil || len(a.File.Content) == 0 {
		return nil
	}
	file := a.File
	if found := http.DetectContentType(file.Content); slices.Contains(imageTypes, found) {
		return []mcp.Content{&mcp.ImageContent{Data: file.Content, MIMEType: found}}
	}
	resource := &mcp.ResourceContents{
		URI:      fmt.Sprintf("skein://messages/%s/attachments/%d", file.Message, file.Attachment),
		MIMEType: "application/octet-stream",
		Blob:     file.Content,
	}
	if file.Attachment == 0 {
		resource.URI = fmt.Sprintf("skein://messages/%s/raw", file.Message)
	}
	if inertType.MatchString(file.Type) {
		resource.MIMEType = file.Type
	}
	return []mcp.Content{&mcp.EmbeddedResource{Resource: resource}}
}
